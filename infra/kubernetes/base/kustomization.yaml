apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [postgres.yaml, bucket.yaml, mlflow.yaml, cluster.yaml, job.yaml, service.yaml, network.yaml]
configMapGenerator:
  - name: addresses
    options: {disableNameSuffixHash: true} # Kustomize cannot follow a new name into Ray's resources
    literals:
      - AWS_ENDPOINT_URL=http://bucket:8333
      - AWS_DEFAULT_REGION=us-east-1
      - AWS_EC2_METADATA_DISABLED=true
      - MLFLOW_TRACKING_URI=http://mlflow:5000
