# Delete it and apply it again to continue the study. For your own recordings, add --data s3://wavesweep/FOLDER.
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: study}
spec:
  entrypoint: python -m platform.study sfc_curves --out s3://wavesweep/runs --promote
  clusterSelector: {ray.io/cluster: studies}
  submitterPodTemplate:
    metadata: {labels: {app: ray}}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      containers:
        - name: submitter
          image: wavesweep
          env:
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: ray-token, key: auth_token}}}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
