"""The settings of the `firwin` encoder, and the paper's four presets."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from wavesweep.core.encoder import EncoderConfig

MAX_BLOCKS = 4
PRESETS: dict[str, dict[str, Any]] = {
    "commands": {"filters": [128, 128], "kernel": [511, 127], "terms": [2, 3], "decimation": [16, 4], "chunks": 1},
    "emotion": {"filters": [129, 30], "kernel": [127, 63], "terms": [9, 9], "decimation": [2, 8], "chunks": 8},
    "heart": {"filters": [64, 64], "kernel": [511, 127], "terms": [2, 9], "decimation": [4, 4], "chunks": 1}
    | {"compressor": "max"},
    "text": {"filters": [128, 128], "kernel": [511, 127], "terms": [2, 9], "decimation": [2, 8], "text": "released"},
}

Filters = Annotated[int, Field(ge=1, le=512)]
Kernel = Annotated[int, Field(ge=3, le=2047)]
Terms = Annotated[int, Field(ge=1, le=32)]
Decimation = Annotated[int, Field(ge=1, le=8192)]
EACH_BLOCK = Field(min_length=1, max_length=MAX_BLOCKS)


class FirwinConfig(EncoderConfig):
    preset: Literal["commands", "emotion", "heart", "text"] | None = None
    """One of the paper's front ends. It fills in the settings that are not given."""
    filters: Filters | Annotated[list[Filters], EACH_BLOCK] = 40
    """For each block; a single number makes one block. In the next three settings, a list's last value repeats."""
    kernel: Kernel | Annotated[list[Kernel], EACH_BLOCK] | None = None
    """Taps; an even number gets one more. By default 32 ms of sound in the first block, and otherwise 15."""
    terms: Terms | Annotated[list[Terms], EACH_BLOCK] = 2
    """Cosines in each window."""
    decimation: Decimation | Annotated[list[Decimation], EACH_BLOCK] | None = None
    """Steps that are averaged into one. By default 10 ms of sound in the first block, and otherwise 2."""
    chunks: int | None = Field(None, ge=1, le=1024)
    """The compressor cuts time into this many parts. With none, the code keeps every step."""
    compressor: Literal["mean", "max"] = "mean"
    """What is kept of each channel in a chunk."""
    mode: Literal["exact", "strided"] = "exact"
    """`strided` is a faster approximation: it takes each band's envelope at a few steps, not its magnitude at all."""
    probes: int = Field(1, ge=1, le=64)
    """The most steps that `strided` takes in each group. The number taken divides `decimation`."""
    norm: Literal["batch", "paper"] = "batch"
    """The paper's is local response normalisation, with no gain before the logarithm."""
    gain: float | None = Field(None, gt=0)
    """Before the first block's logarithm. By default 100 for sound with batch normalisation, and otherwise 1."""
    residual: bool = True
    """Put each block's decimated input in front of its new channels."""
    learn_bands: bool = True
    """False freezes the bands."""
    learn_windows: bool = True
    """False freezes the windows."""
    text: Literal["tfidf", "released"] = "tfidf"
    """How text becomes a signal: class-wise TF-IDF as the paper describes, or as its released code does."""
    vocabulary: int = Field(8000, ge=1, le=1_000_000)
    """The commonest training words that `tfidf` keeps."""

    @model_validator(mode="before")
    @classmethod
    def fill_from_preset(cls, values: Any) -> Any:
        return PRESETS.get(str(values.get("preset")), {}) | values if isinstance(values, dict) else values


def for_block(setting: int | list[int], block: int) -> int:
    return setting if isinstance(setting, int) else setting[min(block, len(setting) - 1)]
