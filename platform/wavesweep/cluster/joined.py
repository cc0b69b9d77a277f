"""A Ray cluster that someone else runs: join it, see which machines it has, and ask for more."""

import logging
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from wavesweep.cluster.embedded import KEEP_FREED_MEMORY, environment
from wavesweep.cluster.machine import Machine, gpu_memory_here
from wavesweep.core.console import say
from wavesweep.core.errors import InputError, describe
from wavesweep.core.paths import is_url
from wavesweep.core.stopping import stop_signals_kept

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # `ray job submit` sets it for its command
CONNECT_SECONDS = 5
GPU_QUESTION_SECONDS = 60
AUTOSCALER_SECONDS = 20  # it looks at the demand every five


def cluster_address(given: str | None) -> str | None:
    """A job belongs to the cluster that runs it. Anywhere else, a stray RAY_ADDRESS must not send data away."""
    is_started = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return given or ("auto" if is_started or JOB_VARIABLE in os.environ else None)


@contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """A Ray that the caller has started is used as it is."""
    import ray

    if ray.is_initialized():
        yield
        return
    _require_listener(address)
    # Under `ray job submit --runtime-env`, a second value for one of its variables would be refused.
    tuning = {name: value for name, value in KEEP_FREED_MEMORY.items() if name not in os.environ}
    try:
        with environment({"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}), stop_signals_kept():
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, runtime_env={"env_vars": tuning})
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"--address {address}: cannot be joined ({describe(error)}). Run this on one of the cluster's nodes, with "
            "its versions of Ray and Python, and its RAY_AUTH_MODE and RAY_AUTH_TOKEN."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray would try for minutes."""
    if is_url(address):
        raise InputError(
            "--address takes auto, or the head node's HOST:PORT. From outside the cluster, use "
            "ray job submit --address http://HEAD:8265 -- wavesweep study ..."
        )
    if address != "auto":
        try:
            parts = urlsplit(f"//{address}")
            socket.create_connection((parts.hostname or "", parts.port or 0), CONNECT_SECONDS).close()
        except (OSError, ValueError) as error:
            raise InputError(
                f"--address {address}: no Ray answers there ({describe(error)}). Give the head node's HOST:PORT."
            ) from error


def living_machines() -> list[Machine]:
    import ray

    return [_machine(node["Resources"]) for node in ray.nodes() if node["Alive"]]


def summon(bundles: list[dict[str, float]]) -> None:
    """Returns once the cluster has room for these, or once it is clear that no autoscaler is adding any.

    Ray does not tell which nodes its autoscaler could add, so the only way to know is to ask for them.
    """
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_status

    say("No node has room for a trial. Waiting to see whether the cluster adds one.")
    request, last_sign = ray.util.placement_group(bundles), time.monotonic()
    try:
        while not request.wait(1) and time.monotonic() - last_sign < AUTOSCALER_SECONDS:
            status = get_cluster_status(ray.get_runtime_context().gcs_address)
            if status.pending_launches or status.pending_nodes:
                last_sign = time.monotonic()
    finally:
        ray.util.remove_placement_group(request)


def _machine(resources: dict[str, float]) -> Machine:
    return Machine(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)), int(resources.get("memory", 0)))


def gpu_memory() -> int | None:
    """Of one of the cluster's GPUs, in bytes. None while none is free to ask."""
    import ray

    if not ray.available_resources().get("GPU"):
        return None
    answer = ray.remote(num_cpus=0, num_gpus=0.01)(gpu_memory_here).remote()
    if ray.wait([answer], timeout=GPU_QUESTION_SECONDS)[0]:
        return ray.get(answer)
    ray.cancel(answer)
    return None
