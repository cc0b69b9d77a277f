"""The `training` section of a study file."""

from typing import Literal

from pydantic import Field

from wavesweep.core.settings import Settings


class TrainingSettings(Settings):
    epochs: int = Field(12, ge=1, le=10_000)
    """Each ends with a validation score, and the best one is kept."""
    passes: float = Field(1.0, gt=0, le=10_000)
    """Over the training data in each epoch; may be a fraction. With few recordings, more save time on validation."""
    patience: int | None = Field(None, ge=1)
    """End training after this many epochs without a lower validation loss."""
    batch_size: int = Field(32, ge=2)
    """Windows a step."""
    optimizer: Literal["adamw", "radam", "sgd"] = "adamw"
    """The curve paper uses plain `sgd` at a constant rate of 0.5, and the Firwin paper `radam` with `one_cycle`."""
    learning_rate: float = Field(0.005, gt=0)
    """The schedule's peak."""
    schedule: Literal["one_cycle", "cosine", "constant"] = "one_cycle"
    """`one_cycle` rises through the warm-up and then falls as `cosine` does from the start."""
    warmup: float = Field(0.2, ge=0, lt=1)
    """The share of training in which `one_cycle` rises."""
    weight_decay: float | None = Field(None, ge=0)
    """By default 0.05 for AdamW, and otherwise none. It is decoupled, except in SGD."""
    momentum: float = Field(0.0, ge=0, lt=1)
    """SGD's."""
    nesterov: bool = False
    """Whether SGD's momentum is Nesterov's."""
    clip_norm: float | None = Field(None, gt=0)
    """The largest norm of a step's gradient."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """The share of each target that is spread over all classes."""
    shift: float = Field(0.125, ge=0, le=0.5)
    """The largest random shift, as a share of the window. The curve paper uses 0.25."""
    mixup: float = Field(0.0, ge=0)
    """Both parameters of the Beta distribution that mixup draws from; 0 turns it off. The curve paper uses 0.2."""
    speed: float = Field(0.0, ge=0, le=0.5)
    """The largest random change of speed and pitch, as a share."""
    gain_db: float = Field(0.0, ge=0, le=60)
    """The largest random change of loudness."""
    noise: float = Field(0.0, ge=0, le=1)
    """The share of windows that get background noise: the data's `_background_noise_`, or else generated noise."""
    noise_snr_db: float = Field(10.0, ge=-20, le=100)
    """The lowest signal-to-noise ratio. Each window's is drawn from the 30 dB above it."""
    stretch: float = Field(0.0, ge=0, le=0.5)
    """The largest random change of tempo in a spectrogram, as a share. It costs far less than `speed`."""
    warp: float = Field(0.0, ge=0, le=0.5)
    """The same along a spectrogram's bands, as another voice or a larger source would give."""
    colour: float = Field(0.0, ge=0, le=10)
    """The deviation of a smooth random curve that is added across the bands, as another microphone would give."""
    time_masks: int = Field(0, ge=0, le=100)
    """SpecAugment's masks along the code's last axis."""
    frequency_masks: int = Field(0, ge=0, le=100)
    """SpecAugment's masks along the axis before it."""
    mask_share: float = Field(0.15, ge=0, le=1)
    """The most of its axis that one mask covers."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of training steps; scoring is always float32. `auto` takes bfloat16 where it is faster."""
