"""A frozen model from the Hugging Face hub or a folder. A bundle holds all of it, and needs neither again."""

from typing import Any, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from wavesweep.core.encoder import EncoderConfig, FramedEncoder, Signal
from wavesweep.core.errors import InputError
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_encoder
from wavesweep.core.tensors import in_parts
from wavesweep.encoders.pretrained_files import architecture_of, weights_of
from wavesweep.encoders.pretrained_networks import network_for


class PretrainedConfig(EncoderConfig):
    model: str = Field("openai/whisper-tiny", min_length=1)
    """A name on the Hugging Face hub, or a folder. It is a Whisper, wav2vec 2.0, HuBERT or WavLM with safetensors."""
    layer: int | None = Field(None, ge=1)
    """The layer whose output is the code; later ones are left out. By default the last."""
    steps: int = Field(8, ge=1, le=1500)
    """The model's frames are averaged in this many parts of time."""
    architecture: dict[str, Any] = Field(default_factory=dict)
    """Filled in from the model's files, so that a bundle can be built without them."""


@register_encoder("pretrained")
class PretrainedEncoder(FramedEncoder):
    """(batch, samples) → (batch, 1, the model's width, steps)."""

    Config = PretrainedConfig
    is_costly = True

    @classmethod
    def completed(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"architecture": architecture_of(settings.get("model", PretrainedConfig().model))}

    def __init__(self, config: PretrainedConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        architecture = config.architecture or architecture_of(config.model)
        rate = architecture["preprocessor"]["sampling_rate"]
        with torch.device("cpu"):
            self.resample = library("torchaudio.transforms").Resample(signal.sample_rate, rate)
        self.resample._non_persistent_buffers_set.add("kernel")
        self.network = network_for(architecture, config.layer, -(-signal.samples * rate // signal.sample_rate))
        self.network.requires_grad_(False).eval()
        self.model, self.steps = config.model, min(config.steps, self.network.frames)
        self.hop, self.frames_key = signal.samples // self.steps, config.model_dump_json(exclude={"architecture"})
        self.code_shape = (1, self.network.width, self.steps)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.eval()  # or its dropout would make codes differ from those that are kept
        return self

    def begin_training(self) -> None:
        try:
            self.network.adopt(weights_of(self.model))
        except KeyError as error:
            raise InputError(f"{self.model}: its files lack the weight {error}. Download the model again.") from error

    def frames(self, waveform: Tensor, then_silence: bool = False) -> Tensor:
        hidden = self.network(self.resample(waveform)).mT
        frames = torch.stack([part.mean(2) for part in in_parts(hidden, self.steps)], 2)[:, None]
        return nn.functional.pad(frames, (0, 1)) if then_silence else frames
