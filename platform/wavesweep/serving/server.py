"""`wavesweep serve`: start every champion, answer until told to stop, and follow the registry meanwhile."""

import gc
from contextlib import nullcontext

import uvicorn

from wavesweep.cluster.machine import Machine
from wavesweep.core.console import say
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.ports import require_free_port
from wavesweep.serving.fleet import Fleet, releases
from wavesweep.serving.gateway import MODELS, build_api
from wavesweep.serving.guard import token_for
from wavesweep.serving.hosts import Fused, Split
from wavesweep.serving.settings import ServingSettings
from wavesweep.tracking.registry import champions

LAST_REQUESTS_SECONDS = 5


def serve(workspace: Folder, host: str, port: int, settings: ServingSettings, fused: bool) -> None:
    token = token_for(host)
    require_free_port(host, port)
    if not (wanted := champions(workspace)):
        raise InputError(f"{workspace}: no model is promoted. Run wavesweep promote NAME first, or give --out.")
    machine = Machine.here(with_gpus=any(half.gpus for half in settings.halves.values()))
    _require_room(settings, len(wanted), machine)
    say("Preparing the models. Each takes some seconds the first time.")
    prepared = releases(workspace, wanted)

    with nullcontext(Fused(settings)) if fused else Split.on_embedded_ray(settings, machine) as place:
        fleet = Fleet(workspace, place, settings)
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        for release in prepared:
            fleet.take_up(release)
            say(f"  curl --data-binary @clip.wav {address}{MODELS}/{release.name}/predict")
        say(f"Try it at {address}, and press Ctrl-C to stop.")
        api = build_api(fleet.models, token, lambda: fleet.failed)
        gc.freeze()  # or each full collection stalls every request, to walk through MLflow and Ray
        stopped = fleet.follow_in_background()
        try:
            uvicorn.run(
                api,
                host=host,
                port=port,
                log_level="error",
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_graceful_shutdown=LAST_REQUESTS_SECONDS,
            )
        finally:
            stopped.set()


def _require_room(settings: ServingSettings, models: int, machine: Machine) -> None:
    """Ray would wait forever for it."""
    for kind in ("cpus", "gpus"):
        wanted = models * sum(half.least * getattr(half, kind) for half in settings.halves.values())
        if wanted > getattr(machine, kind):
            raise InputError(
                f"--set: the replicas of {models} model(s) reserve {wanted:g} {kind[:3].upper()}(s), and this machine "
                f"has {getattr(machine, kind)}. Lower {kind} or replicas."
            )
