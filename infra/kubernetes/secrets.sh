#!/bin/sh
# Prints the Secrets that the manifests name, with new random values. Run it once, since PostgreSQL keeps its first
# password: sh secrets.sh | kubectl create -f -
set -eu
random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
password=$(random)
cat <<END
apiVersion: v1
kind: Namespace
metadata: {name: wavesweep}
---
apiVersion: v1
kind: Secret
metadata: {name: ray-token, namespace: wavesweep}
stringData: {auth_token: "$(random)"}
---
apiVersion: v1
kind: Secret
metadata: {name: service-token, namespace: wavesweep}
stringData: {WAVESWEEP_TOKEN: "$(random)"}
---
apiVersion: v1
kind: Secret
metadata: {name: bucket, namespace: wavesweep}
stringData: {AWS_ACCESS_KEY_ID: "$(random)", AWS_SECRET_ACCESS_KEY: "$(random)"}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: wavesweep}
stringData:
  POSTGRES_PASSWORD: "$password"
  WAVESWEEP_DATABASE_URL: "postgresql://wavesweep:$password@postgres/optuna"
  MLFLOW_BACKEND_STORE_URI: "postgresql+psycopg://wavesweep:$password@postgres/mlflow"
END
