"""Start models on an embedded Ray, and stay until told to stop."""

import logging
import os
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from wavesweep.bundle.manifest import Manifest
from wavesweep.bundle.store import load_bundle
from wavesweep.cluster.embedded import embedded_ray
from wavesweep.cluster.machine import Machine
from wavesweep.core.console import say
from wavesweep.core.errors import InputError, RunError, describe
from wavesweep.core.folder import Folder
from wavesweep.core.ports import require_free_port
from wavesweep.evaluation.summary import SYNTHETIC_NOTICE
from wavesweep.serving.guard import TOKEN_VARIABLE, is_loopback
from wavesweep.serving.limits import MAX_QUEUED_REQUESTS

# Replicas reserve no CPU, so that any number of models start on a small machine.
REPLICA = {"ray_actor_options": {"num_cpus": 0}, "logging_config": {"enable_access_log": False}}


def serve_forever(bundles: Mapping[str, tuple[int, Folder]], host: str, port: int) -> NoReturn:
    """`bundles` holds each model's version and folder, by name."""
    token = os.environ.get(TOKEN_VARIABLE) or None
    if not token and not is_loopback(host):
        raise InputError(f"--host {host} lets other machines in. Set {TOKEN_VARIABLE} to a secret that clients send.")
    require_free_port(host, port)
    manifests: dict[str, Manifest] = {}
    for name, (_, folder) in bundles.items():
        manifests[name] = load_bundle(folder, trust_code=True)[0]  # a bad bundle fails here, with its own message

    with embedded_ray(Machine.here()):
        from ray import serve
        from ray.exceptions import RayError

        from wavesweep.serving.gateway import Gateway, Served
        from wavesweep.serving.halves import ClassifierHalf, EncoderHalf

        logging.getLogger("ray.serve").disabled = True
        options: dict[str, Any] = REPLICA | {"max_queued_requests": MAX_QUEUED_REQUESTS}
        models = {
            name: Served(
                version,
                manifests[name],
                serve.deployment(EncoderHalf, name=f"{name}-encoder", **options).bind(folder),
                serve.deployment(ClassifierHalf, name=f"{name}-classifier", **options).bind(folder),
            )
            for name, (version, folder) in bundles.items()
        }
        gateway = serve.deployment(Gateway, max_ongoing_requests=2 * MAX_QUEUED_REQUESTS, **options)
        try:
            serve.start(http_options={"host": host, "port": port}, logging_config={"enable_access_log": False})
            serve.run(gateway.bind(models, token), name="wavesweep")
        except (RuntimeError, TimeoutError, RayError) as error:
            raise RunError(f"The models could not be started: {describe(error)}") from error

        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        for name, model in models.items():
            notice = f" {SYNTHETIC_NOTICE}" if model.manifest.origin.get("synthetic") else ""
            say(f"Serving version {model.version} of {name}.{notice}")
            say(f"  curl --data-binary @clip.wav {address}/v1/models/{name}/predict")
        say("Press Ctrl-C to stop.")
        while True:
            time.sleep(3600)
