# Trials run here. Workers come when trials wait for them, and go when idle. KubeRay adds each Ray pod's probes.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: studies}
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token, secretName: ray-token}
  enableInTreeAutoscaling: true
  autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams: {num-cpus: "0"} # the driver has it to itself
    template:
      metadata: {labels: {app: ray}}
      spec:
        restartPolicy: Never
        securityContext: {runAsNonRoot: true, runAsUser: 1000}
        containers:
          - name: ray
            image: wavesweep
            # Only the driver reaches storage, so workers hold none of these.
            envFrom: [{configMapRef: {name: addresses}}, {secretRef: {name: bucket}}]
            env:
              - {name: WAVESWEEP_DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: WAVESWEEP_DATABASE_URL}}}
            resources: {requests: {cpu: "2", memory: 16Gi}, limits: {memory: 16Gi}}
  workerGroupSpecs:
    - groupName: trials
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      template:
        metadata: {labels: {app: ray}}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: ray
              image: wavesweep
              resources: {requests: {cpu: "8", memory: 24Gi}, limits: {cpu: "8", memory: 24Gi}}
