"""The service as a Ray Serve application, for `serve run` and for a RayService. It too follows the registry."""

import asyncio
import os
from typing import Any

from fastapi import FastAPI
from ray import serve

from wavesweep.core.console import say
from wavesweep.core.document import Document
from wavesweep.core.errors import RunError
from wavesweep.core.folder import Folder
from wavesweep.core.validation import validated
from wavesweep.core.workspace import DEFAULT_WORKSPACE, open_workspace
from wavesweep.serving.fleet import POLL_SECONDS, Fleet, releases
from wavesweep.serving.gateway import build_api
from wavesweep.serving.guard import TOKEN_VARIABLE
from wavesweep.serving.hosts import Split
from wavesweep.serving.limits import MAX_WAITING
from wavesweep.serving.settings import ServingSettings
from wavesweep.tracking.registry import champions


@serve.ingress()
class Gateway:
    """It starts each champion's halves as applications of their own. With no champion, it is healthy and waits."""

    async def __init__(self, workspace: Folder, settings: ServingSettings) -> None:  # type: ignore[misc]
        host = Split(settings)
        fleet = Fleet(workspace, host, settings)
        while True:
            try:
                wanted = await asyncio.to_thread(champions, workspace)
                break
            except RunError as error:  # on a cluster, MLflow may start after Ray does
                say(str(error))
                await asyncio.sleep(POLL_SECONDS)
        prepared = await asyncio.to_thread(releases, workspace, wanted)
        await asyncio.to_thread(host.stop_all_but, prepared)
        for release in prepared:
            await asyncio.to_thread(fleet.take_up, release)
        fleet.follow_in_background()
        self.api = build_api(fleet.models, os.environ.get(TOKEN_VARIABLE) or None, lambda: fleet.failed)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self.api


def build(arguments: dict[str, Any]) -> serve.Application:
    """`arguments` are `out`, and the `encoder` and `classifier` settings."""
    document = Document.of({key: value for key, value in arguments.items() if key != "out"}, "args")
    settings = validated(ServingSettings, document.values, document, ())
    workspace = open_workspace(arguments.get("out", DEFAULT_WORKSPACE))
    options: dict[str, Any] = {"ray_actor_options": {"num_cpus": 0}, "max_ongoing_requests": 4 * MAX_WAITING}
    return serve.deployment(Gateway, **options).bind(workspace, settings)
