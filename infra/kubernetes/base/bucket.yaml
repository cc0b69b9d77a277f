# SeaweedFS, as S3. To use a cloud's own, leave this out and change `addresses` and the Secret `bucket`.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: bucket}
spec:
  serviceName: bucket
  selector: {matchLabels: {app: bucket}}
  template:
    metadata: {labels: {app: bucket}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: seaweedfs
          image: chrislusf/seaweedfs:4.18
          command: [weed, server, -dir=/data, -s3, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0]
          args: [-master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
          envFrom: [{secretRef: {name: bucket}}]
          ports: [{containerPort: 8333}]
          readinessProbe: {tcpSocket: {port: 8333}}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: bucket}
spec: {selector: {app: bucket}, ports: [{port: 8333}]}
