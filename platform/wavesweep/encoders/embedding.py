"""A few numbers for each window, learnt by any network from a log-mel spectrogram."""

from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from torch import Tensor, nn

from wavesweep.core.classifier import Classifier
from wavesweep.core.encoder import Signal
from wavesweep.core.errors import suggest
from wavesweep.core.registry import CLASSIFIERS, register_encoder
from wavesweep.core.settings import Settings
from wavesweep.encoders.logmel import LogMelConfig, LogMelEncoder


class EmbeddingConfig(LogMelConfig):
    bands: int = Field(60, ge=2, le=512)
    """Mel bands, from `low_hz` to `high_hz`."""
    dimensions: int = Field(8, ge=1, le=4096)
    """The code's width. `quantum_svm` takes one qubit more."""
    network: str = "matchboxnet"
    """A classifier's name. Its outputs become the code."""
    width: float | None = None
    """The network's `width`."""
    network_settings: dict[str, Any] = Field(default_factory=dict)
    """Its other settings."""

    @field_validator("network")
    @classmethod
    def is_a_network(cls, kind: str) -> str:
        networks = [name for name, each in CLASSIFIERS.items() if each.loss is Classifier.loss]
        if kind not in networks:
            raise ValueError(f"{kind!r} is not a network. {suggest(kind, networks)[:-1]}")
        return kind

    @model_validator(mode="after")
    def suits_the_network(self) -> Self:
        try:
            self.network_config()
        except ValidationError as error:
            problem = error.errors()[0]
            cause = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
            raise ValueError(f"{self.network}'s {'.'.join(map(str, problem['loc']))}: {cause}") from error
        return self

    def network_config(self) -> Settings:
        width = {} if self.width is None else {"width": self.width}
        return CLASSIFIERS[self.network].Config.parse(self.network_settings | width)


@register_encoder("embedding")
class EmbeddingEncoder(LogMelEncoder):
    """(batch, samples) → (batch, dimensions), each with zero mean and unit variance."""

    Config = EmbeddingConfig

    def __init__(self, config: EmbeddingConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        self.network = CLASSIFIERS[config.network](config.network_config(), self.code_shape, config.dimensions)
        self.norm = nn.BatchNorm1d(config.dimensions, affine=False)
        self.code_shape = (config.dimensions,)

    def learned(self, features: Tensor) -> Tensor:
        return self.norm(self.network(features).float())
