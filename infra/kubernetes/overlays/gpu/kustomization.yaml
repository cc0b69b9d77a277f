# Trials get GPUs. The champions are small, and are still served from CPUs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wavesweep
resources: [../../base]
images: [{name: wavesweep, newName: wavesweep, newTag: cuda}] # newName is where you pushed it
patches:
  - target: {kind: RayCluster, name: studies}
    patch: |
      - op: add
        path: /spec/workerGroupSpecs/0/template/spec/containers/0/resources/limits/nvidia.com~1gpu
        value: "1"
      - op: add
        path: /spec/workerGroupSpecs/0/template/spec/tolerations
        value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
