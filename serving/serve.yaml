# Every champion in runs/, with one replica of each half: serve run serving/serve.yaml
http_options: {host: 127.0.0.1, port: 8000}
logging_config: {enable_access_log: false}
applications:
  - name: wavesweep
    import_path: wavesweep.serving.application:build
    args: {out: runs}
