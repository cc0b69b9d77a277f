# Serves every champion at champions-serve-svc:8000, and takes up promotions. It needs only MLflow.
apiVersion: ray.io/v1
kind: RayService
metadata: {name: champions}
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    logging_config: {enable_access_log: false}
    applications:
      - name: wavesweep
        import_path: wavesweep.serving.application:build
        args:
          encoder: {replicas: [1, 8], cpus: 1}
          classifier: {replicas: [1, 4], cpus: 1}
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token, secretName: ray-token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0"}
      template:
        metadata: {labels: {app: ray, role: serving}}
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: ray
              image: wavesweep
              envFrom: [{configMapRef: {name: addresses}}, {secretRef: {name: service-token}}]
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              resources: {requests: {cpu: "2", memory: 8Gi}, limits: {memory: 8Gi}}
    workerGroupSpecs:
      - groupName: replicas
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        template:
          metadata: {labels: {app: ray, role: serving}}
          spec:
            restartPolicy: Never
            automountServiceAccountToken: false
            securityContext: {runAsNonRoot: true, runAsUser: 1000}
            containers:
              - name: ray
                image: wavesweep
                envFrom: [{configMapRef: {name: addresses}}, {secretRef: {name: service-token}}]
                resources: {requests: {cpu: "4", memory: 8Gi}, limits: {cpu: "4", memory: 8Gi}}
