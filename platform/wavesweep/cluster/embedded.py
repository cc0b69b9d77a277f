"""A private Ray for one command: it contacts nothing, listens on loopback, needs a token, and ends with us."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil

from wavesweep.cluster.machine import Machine
from wavesweep.cluster.reaper import kill, ray_processes, reaper
from wavesweep.core.stopping import stop_signals_kept

# By default glibc hands each large tensor's pages back to the kernel, and faults them in again at every step.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
SWITCHES = {
    "RAY_AUTH_MODE": "token",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray's switch for binding to loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # where Ray would report that reporting is off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` uploads the working directory
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "55",  # at its default of 5, a busy machine's proxy is killed as it starts
    "RAY_prestart_worker_first_driver": "0",  # Tune and Serve ask for workers with settings of their own
    "RAY_enable_worker_prestart": "0",
    **KEEP_FREED_MEMORY,
}
OBJECT_STORE_BYTES = 512 * 2**20  # audio is mapped from the cache, so only requests and codes pass through
LONGEST_TEMPORARY_ROOT = 20  # Ray puts sockets some 85 characters below it, and a socket's path holds 107


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


@contextmanager
def embedded_ray(machine: Machine) -> Iterator[Path]:
    """Yields a scratch folder that goes when Ray does."""
    with _scratch() as scratch, environment(SWITCHES | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}):
        import ray

        with reaper(scratch):
            try:
                _start(machine, scratch)
                yield scratch
            finally:
                processes = ray_processes(psutil.Process(), scratch)
                ray.shutdown()
                kill(processes)  # a worker in the middle of an epoch would outlive Ray by seconds


def _start(machine: Machine, scratch: Path) -> None:
    import ray
    from ray import _raylet
    from ray._private import node, ray_constants

    # These three read the environment only once, which may have been before the switches were set.
    ray_constants.ENABLE_RAY_CLUSTER = False
    _raylet.Config.initialize("")  # type: ignore[attr-defined]
    _raylet.AuthenticationTokenLoader.instance().reset_cache()  # type: ignore[attr-defined]

    # ray.init has no switch for these processes. The first asks cloud metadata addresses where it runs, even with the
    # dashboard off. The others scale a cluster and forward logs, and all three take a second each to start.
    unwanted = dict.fromkeys(["start_api_server", "start_monitor", "start_log_monitor"], mock.DEFAULT)
    with mock.patch.multiple(node.Node, **unwanted), stop_signals_kept():
        ray.init(
            address="local",
            num_cpus=machine.cpus,
            num_gpus=machine.gpus,
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.CRITICAL,
            _temp_dir=str(scratch),
        )


@contextmanager
def _scratch() -> Iterator[Path]:
    root = Path(tempfile.gettempdir())
    if len(bytes(root)) > LONGEST_TEMPORARY_ROOT:
        root = Path("/tmp")
    with tempfile.TemporaryDirectory(prefix="wsray-", dir=root, ignore_cleanup_errors=True) as folder:
        yield Path(folder)
