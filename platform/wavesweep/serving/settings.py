"""How each half of every model is scaled."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from wavesweep.core.settings import Settings
from wavesweep.serving.limits import MAX_ANSWER_SECONDS

Replicas = Annotated[int, Field(ge=1, le=1000)]
QUICKLY = {"upscale_delay_s": 2, "look_back_period_s": 15, "downscale_delay_s": 60}


class HalfSettings(Settings):
    replicas: Replicas | tuple[Replicas, Replicas] = 1
    """A number, or the least and the most to scale between."""
    cpus: float = Field(0, ge=0)
    """Reserved for each replica, which uses as many threads. With none reserved, any number of models fit a machine."""
    gpus: float = Field(0, ge=0, le=1)
    """Each replica's share of a GPU."""
    batch: int = Field(32, ge=1, le=256)
    """The most requests in a batch."""
    runtime: Literal["auto", "torch"] = "auto"
    """`auto` takes ONNX Runtime where it was measured to be faster."""

    @property
    def least(self) -> int:
        return self.replicas if isinstance(self.replicas, int) else self.replicas[0]

    @property
    def most(self) -> int:
        return self.replicas if isinstance(self.replicas, int) else self.replicas[1]

    @model_validator(mode="after")
    def in_order(self) -> Self:
        if self.least > self.most:
            raise ValueError("replicas should be [least, most]")
        return self

    def deployment_options(self) -> dict[str, Any]:
        scaling = {"min_replicas": self.least, "max_replicas": self.most, "target_ongoing_requests": 1}
        return {
            **({"num_replicas": self.most} if self.least == self.most else {"autoscaling_config": scaling | QUICKLY}),
            "ray_actor_options": {"num_cpus": self.cpus, "num_gpus": self.gpus},
            "max_ongoing_requests": 2,  # batches: one that runs, and the next
            "health_check_period_s": 1,
            "health_check_timeout_s": 2 * MAX_ANSWER_SECONDS,  # a replica answers no check during a batch
            "graceful_shutdown_wait_loop_s": 0.1,
            "logging_config": {"enable_access_log": False},
        }


class ServingSettings(Settings):
    encoder: HalfSettings = HalfSettings()
    classifier: HalfSettings = HalfSettings()

    @property
    def halves(self) -> dict[str, HalfSettings]:
        return {"encoder": self.encoder, "classifier": self.classifier}
