apiVersion: apps/v1
kind: Deployment
metadata: {name: mlflow}
spec:
  selector: {matchLabels: {app: mlflow}}
  template:
    metadata: {labels: {app: mlflow}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      initContainers:
        - name: make-bucket
          image: wavesweep
          command: [python, -c]
          args:
            - |
              import boto3
              s3 = boto3.client("s3")
              if "wavesweep" not in [each["Name"] for each in s3.list_buckets()["Buckets"]]:
                  s3.create_bucket(Bucket="wavesweep")
          envFrom: [{configMapRef: {name: addresses}}, {secretRef: {name: bucket}}]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 512Mi}}
      containers:
        - name: mlflow
          image: wavesweep
          command: [mlflow, server, --artifacts-destination=s3://wavesweep/mlflow, --workers=1]
          args: [--host=0.0.0.0, --port=5000, "--allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*"]
          envFrom: [{configMapRef: {name: addresses}}, {secretRef: {name: bucket}}]
          env:
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
            - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
            - {name: MLFLOW_BACKEND_STORE_URI, valueFrom: {secretKeyRef: {name: database, key: MLFLOW_BACKEND_STORE_URI}}}
          ports: [{containerPort: 5000}]
          startupProbe: {httpGet: {path: /health, port: 5000}, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /health, port: 5000}}
          livenessProbe: {httpGet: {path: /health, port: 5000}, timeoutSeconds: 10, failureThreshold: 6}
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
      enableServiceLinks: false # or Kubernetes sets MLFLOW_PORT to an address, which MLflow reads as its port
---
apiVersion: v1
kind: Service
metadata: {name: mlflow}
spec: {selector: {app: mlflow}, ports: [{port: 5000}]}
