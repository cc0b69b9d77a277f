"""Several Workers that train one model together, with DDP through Ray Train. To Tune, a Team is one Worker."""

import tempfile
import threading
import uuid
from contextlib import suppress
from typing import Any

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig, get_context
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.util.queue import Empty, Queue

from wavesweep.core.errors import describe
from wavesweep.study.job import Job, Progress
from wavesweep.study.resources import Share

LOOK_EVERY_SECONDS = 1


class Team:
    """Its ranks stay warm from job to job. Each step is one order to every rank, and one reply from each."""

    def __init__(self, problem: ray.ObjectRef, share: Share) -> None:
        self.problem, self.share = problem, share
        self._trainer: threading.Thread | None = None
        self._error: Exception | None = None

    def begin(self, job: Job) -> None:
        self._new_job: Job | None = job

    def step(self) -> Progress:
        trainer = self._trainer = self._trainer or self._launch()
        for orders in self._orders:
            orders.put(self._new_job)
        self._new_job = None
        replies: list[Progress | None] = []
        while len(replies) < self.share.workers:
            was_alive = trainer.is_alive()
            with suppress(Empty):
                replies.append(reply := self._replies.get(timeout=LOOK_EVERY_SECONDS))
                if reply and reply.fields.get("status") == "failed":
                    trainer.join()  # the other ranks wait for this one's gradients, so Ray Train ends them all
                    self._trainer = None
                    return reply
                continue
            if not was_alive:
                raise self._error or RuntimeError("Ray Train ended.")
        return next(reply for reply in replies if reply)

    def _launch(self) -> threading.Thread:
        share = self.share
        self._replies, *self._orders = (Queue(actor_options={"num_cpus": 0}) for _ in range(share.workers + 1))
        trainer = TorchTrainer(
            _serve_orders,
            train_loop_config={"problem": self.problem, "share": share, "orders": self._orders, "out": self._replies},
            # NCCL refuses two ranks on one GPU.
            torch_config=TorchConfig(backend="nccl" if share.gpus >= 1 else "gloo"),
            scaling_config=ScalingConfig(
                num_workers=share.workers,
                use_gpu=share.gpus > 0,
                resources_per_worker={"CPU": share.cpus} | ({"GPU": share.gpus} if share.gpus else {}),
            ),
            # The coordinator tries again, from the job's own checkpoint.
            run_config=RunConfig(uuid.uuid4().hex, tempfile.gettempdir(), failure_config=FailureConfig(max_failures=0)),
        )

        def fit() -> None:
            try:
                trainer.fit()
            except Exception as error:
                self._error = error

        thread = threading.Thread(target=fit, daemon=True)
        thread.start()
        return thread


def _serve_orders(config: dict[str, Any]) -> None:
    import torch

    from wavesweep.study.worker import Worker

    rank = get_context().get_world_rank()
    if config["share"].gpus:
        torch.cuda.set_device(get_device())
    worker = Worker(ray.get(config["problem"]), config["share"])
    while True:
        if job := config["orders"][rank].get():
            worker.begin(job)
        try:
            reply = worker.follow() if rank else worker.step()  # type: ignore[func-returns-value]
        except Exception as error:
            reply = Progress(0, [], {"status": "failed", "error": describe(error)})
        if reply and reply.fields.get("status") == "failed" and _lost_a_rank(str(reply.fields["error"])):
            raise ConnectionError(reply.fields["error"])
        config["out"].put(reply)
        if reply and reply.fields.get("status") == "failed":
            raise RuntimeError(reply.fields["error"])


def _lost_a_rank(error: str) -> bool:
    """Then the job is tried again, where any other error fails it."""
    return any(word in error for word in ("gloo", "NCCL", "DistBackendError", "DistNetworkError"))
