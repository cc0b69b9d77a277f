"""What one would write with Ray Serve alone: `plain_serve.py [BUNDLE] PORT`. With no bundle, an app that does nothing.

The encoder's deployment takes the HTTP request itself, so there is no more than one hop after Ray's proxy.
"""

import signal
import sys
import time
from contextlib import suppress
from typing import Any

from ray import serve
from ray.serve.handle import DeploymentHandle
from starlette.requests import Request

from wavesweep.cluster.embedded import embedded_ray
from wavesweep.cluster.machine import Machine
from wavesweep.core.stopping import raise_stopped

QUIET = {"enable_access_log": False}
deployment = serve.deployment(ray_actor_options={"num_cpus": 0}, max_ongoing_requests=64, logging_config=QUIET)


def load(bundle: str) -> Any:
    import torch

    import wavesweep

    torch.set_num_threads(1)
    return wavesweep.load_model(bundle)


@deployment
class Empty:
    async def __call__(self, request: Request) -> dict[str, int]:
        return {"bytes": len(await request.body())}


@deployment
class Classifier:
    def __init__(self, bundle: str) -> None:
        self.model = load(bundle)

    async def __call__(self, code: Any) -> dict[str, Any]:
        return self.model.prediction(self.model.classifier(code)).model_dump()


@deployment
class Encoder:
    def __init__(self, bundle: str, classifier: DeploymentHandle) -> None:
        self.model, self.classifier = load(bundle), classifier

    async def __call__(self, request: Request) -> dict[str, Any]:
        from wavesweep.serving.limits import AUDIO

        return await self.classifier.remote(self.model.encode(self.model.decode(await request.body(), "body", AUDIO)))


if __name__ == "__main__":
    *bundle, port = sys.argv[1:]
    signal.signal(signal.SIGTERM, raise_stopped)
    with suppress(KeyboardInterrupt), embedded_ray(Machine.here(with_gpus=False)):
        serve.start(http_options={"port": int(port)}, logging_config=QUIET)
        serve.run(Encoder.bind(*bundle, Classifier.bind(*bundle)) if bundle else Empty.bind())
        time.sleep(3600)
