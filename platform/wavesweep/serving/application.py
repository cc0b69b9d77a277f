"""The service as one Ray Serve application, for `serve run` and for a cluster's Serve config.

Serve owns such an application, so it holds the champions of the moment that it is built. Deploy it again for others.
"""

import os
from typing import Any

from fastapi import FastAPI
from pydantic import ValidationError
from ray import serve

from wavesweep.core.errors import InputError
from wavesweep.core.workspace import DEFAULT_WORKSPACE, open_workspace
from wavesweep.serving.fleet import promoted, releases
from wavesweep.serving.gateway import build_api
from wavesweep.serving.guard import TOKEN_VARIABLE
from wavesweep.serving.hosts import bound_halves
from wavesweep.serving.limits import MAX_WAITING
from wavesweep.serving.release import Release
from wavesweep.serving.served import Served
from wavesweep.serving.settings import ServingSettings


@serve.ingress()
class Gateway:
    def __init__(self, models: list[tuple[Release, dict[str, Any]]], settings: ServingSettings) -> None:
        served = {
            release.name: Served(release, {half: handle.remote for half, handle in handles.items()}, settings)
            for release, handles in models
        }
        self.api = build_api(served, os.environ.get(TOKEN_VARIABLE) or None)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self.api


def build(arguments: dict[str, Any]) -> serve.Application:
    """`arguments` are `out`, and the `encoder` and `classifier` settings."""
    workspace = open_workspace(arguments.get("out", DEFAULT_WORKSPACE))
    try:
        settings = ServingSettings.parse({key: value for key, value in arguments.items() if key != "out"})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"args: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    models = [(each, bound_halves(each, settings)) for each in releases(workspace, promoted(workspace))]
    options: dict[str, Any] = {"ray_actor_options": {"num_cpus": 0}, "max_ongoing_requests": 4 * MAX_WAITING}
    return serve.deployment(Gateway, **options).bind(models, settings)
