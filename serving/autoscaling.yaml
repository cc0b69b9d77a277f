# For other machines to use, with each half scaled by its own backlog. Ray's nodes need WAVESWEEP_TOKEN in their
# environment, or only their own programs are answered.
http_options: {host: 0.0.0.0, port: 8000}
logging_config: {enable_access_log: false}
applications:
  - name: wavesweep
    import_path: wavesweep.serving.application:build
    args:
      out: runs
      encoder: {replicas: [1, 8], cpus: 1}
      classifier: {replicas: [1, 4], cpus: 1} # or, on a GPU: {replicas: [1, 4], gpus: 0.25}
