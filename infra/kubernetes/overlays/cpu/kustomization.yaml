apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wavesweep
resources: [../../base]
images: [{name: wavesweep, newName: wavesweep, newTag: cpu}] # newName is where you pushed it
