"""The `training` section of a study file."""

from typing import Literal

from pydantic import Field

from wavesweep.core.settings import Settings


class TrainingSettings(Settings):
    epochs: int = Field(12, ge=1, le=10_000)
    """Passes over the training data. The one with the best validation score is kept."""
    batch_size: int = Field(32, ge=2)
    """Windows a step."""
    learning_rate: float = Field(0.005, gt=0)
    """The peak of AdamW's one-cycle schedule."""
    warmup: float = Field(0.2, ge=0, lt=1)
    """The share of training in which the learning rate rises."""
    weight_decay: float = Field(0.05, ge=0)
    """AdamW's decoupled weight decay."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """The share of each target that is spread over all classes."""
    shift: float = Field(0.125, ge=0, le=0.5)
    """The largest random shift, as a share of the window. The curve paper uses 0.25."""
    mixup: float = Field(0.0, ge=0)
    """Both parameters of the Beta distribution that mixup draws from; 0 turns it off. The curve paper uses 0.2."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of training steps; scoring is always float32. `auto` takes bfloat16 where it is faster."""
