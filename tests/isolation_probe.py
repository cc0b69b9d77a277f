"""Run by `test_isolation.py` inside its network namespace. Prints what listens, and Ray's answer to a stranger."""

import json
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import grpc

from helpers import background, command


def answers(url):
    with suppress(OSError):
        return urllib.request.urlopen(url).status == 200


def ports(process):
    return [each.laddr for each in process.net_connections() if each.status == "LISTEN"]


study = command("study", sys.argv[1], "--promote")
assert study.returncode == 0, study.stderr
with background(Path(), "serve") as serve, background(Path(), "ui") as ui:
    serve.wait_for(lambda: answers("http://127.0.0.1:8000/healthz"), "serve")
    ui.wait_for(lambda: answers("http://127.0.0.1:5000/"), "ui")
    family = serve.family() + ui.family()
    (gcs,) = (process for process in family if process.name() == "gcs_server")
    call = grpc.insecure_channel(f"127.0.0.1:{ports(gcs)[0].port}").unary_unary(
        "/ray.rpc.NodeInfoGcsService/GetClusterId"
    )
    try:
        call(b"", timeout=30)
        answer = "OK"
    except grpc.RpcError as error:
        answer = error.code().name
    listening = [(process.cmdline()[0], address.ip) for process in family for address in ports(process)]
print(json.dumps({"listening": listening, "without_token": answer}))
