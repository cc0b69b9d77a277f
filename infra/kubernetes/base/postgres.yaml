# One database for MLflow and one for Optuna, whose tables have names in common.
apiVersion: v1
kind: ConfigMap
metadata: {name: postgres-setup}
data: {optuna.sql: "CREATE DATABASE optuna;"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  serviceName: postgres
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999}
      containers:
        - name: postgres
          image: postgres:18
          env:
            - {name: POSTGRES_USER, value: wavesweep}
            - {name: POSTGRES_DB, value: mlflow}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: database, key: POSTGRES_PASSWORD}}}
          ports: [{containerPort: 5432}]
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1, --username=wavesweep]}}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: setup, mountPath: /docker-entrypoint-initdb.d}
      volumes: [{name: setup, configMap: {name: postgres-setup}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec: {selector: {app: postgres}, ports: [{port: 5432}]}
