"""Where a version's halves run: as two Ray Serve applications, or fused into this process."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from wavesweep.cluster.embedded import embedded_ray, environment
from wavesweep.cluster.machine import Machine
from wavesweep.core.errors import RunError
from wavesweep.serving.batcher import Run
from wavesweep.serving.halves import HALVES
from wavesweep.serving.release import Release
from wavesweep.serving.settings import ServingSettings

PREFIX = "wavesweep-model-"
MOST_START_SECONDS = 300
# Each saves a change of thread, or a trip through the object store, on every hop.
FAST_HOPS = {
    "RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0",
    "RAY_SERVE_RUN_SYNC_IN_THREADPOOL": "0",
    "RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP": "0",
    "RAY_SERVE_USE_GRPC_BY_DEFAULT": "1",
    "RAY_SERVE_FREEZE_GC_ON_STARTUP": "1",
    "RAY_SERVE_LOG_TO_STDERR": "0",
}


class Host(Protocol):
    def start(self, release: Release) -> dict[str, Run]:
        """Blocks until both halves are loaded."""

    def stop(self, release: Release) -> None: ...


class Fused:
    """Each replica is a thread."""

    def __init__(self, settings: ServingSettings) -> None:
        self.settings = settings

    def start(self, release: Release) -> dict[str, Run]:
        return {
            name: partial(_in_thread, ThreadPoolExecutor(each.most), HALVES[name](release, each))
            for name, each in self.settings.halves.items()
        }

    def stop(self, release: Release) -> None:
        """Threads end when their pool is dropped."""


async def _in_thread(pool: ThreadPoolExecutor, half: Callable[[Any], list[Any]], batch: list[Any]) -> list[Any]:
    return await asyncio.get_running_loop().run_in_executor(pool, half, batch)


def _bound_halves(release: Release, settings: ServingSettings) -> dict[str, Any]:
    from ray import serve

    return {
        name: serve.deployment(HALVES[name], name=f"{release.name}-{name}", **each.deployment_options()).bind(
            release, each
        )
        for name, each in settings.halves.items()
    }


class Split:
    """Ray's own HTTP proxy is off: it would cost a hop, and show Ray's routes to whoever can reach the port."""

    def __init__(self, settings: ServingSettings) -> None:
        self.settings = settings

    @classmethod
    @contextmanager
    def on_embedded_ray(cls, settings: ServingSettings, machine: Machine) -> Iterator[Split]:
        # Twice the CPUs, since an old version runs until the new one answers.
        with environment(FAST_HOPS), embedded_ray(Machine(2 * machine.cpus, machine.gpus)):
            from ray import serve

            logging.getLogger("ray.serve").disabled = True
            serve.start(proxy_location="Disabled", logging_config={"enable_access_log": False})
            yield cls(settings)

    def start(self, release: Release) -> dict[str, Run]:
        from ray import serve

        names = _applications(release)
        targets = [
            serve.RunTarget(app, names[half], None) for half, app in _bound_halves(release, self.settings).items()
        ]
        handles = serve.run_many(targets, wait_for_applications_running=False)
        deadline = time.monotonic() + MOST_START_SECONDS
        while waiting := [
            app for name in names.values() if (app := serve.status().applications[name]).status != "RUNNING"
        ]:
            if any(app.status != "DEPLOYING" for app in waiting) or time.monotonic() > deadline:
                self.stop(release)
                said = [each.message for app in waiting for each in app.deployments.values() if each.message]
                cause = said[0].strip().splitlines()[-1] if said else "its replicas found no room in time"
                raise RunError(f"Version {release.version} of {release.name} could not be started: {cause}")
            time.sleep(0.2)
        return {half: handle.remote for half, handle in zip(names, handles, strict=True)}

    def stop(self, release: Release) -> None:
        from ray import serve

        for name in _applications(release).values():
            serve.delete(name)

    def stop_all_but(self, releases: Iterable[Release]) -> None:
        """A gateway that died may have left old versions running."""
        from ray import serve

        wanted = {name for release in releases for name in _applications(release).values()}
        for name in serve.status().applications.keys() - wanted:
            if name.startswith(PREFIX):
                serve.delete(name)


def _applications(release: Release) -> dict[str, str]:
    return {half: f"{PREFIX}{release.name}-{half}-v{release.version}" for half in HALVES}
