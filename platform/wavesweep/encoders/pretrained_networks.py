"""The kinds of pretrained model, each cut to its first layers and to the length of a window."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wavesweep.core.errors import IncompatibleError
from wavesweep.core.libraries import library
from wavesweep.encoders.pretrained_files import transformers

WHISPER_FLOOR, WHISPER_DECADES = 1e-10, 8.0
LEAST_VARIANCE = 1e-7


class Network(nn.Module):
    """(batch, samples) at the model's rate → (batch, frames, width)."""

    body: Any
    frames: int
    width: int
    prefix = ""
    """Of the body's weights, among those of the whole model."""

    def adopt(self, weights: dict[str, Tensor]) -> None:
        """Of a table of positions, the first rows."""
        own = self.body.state_dict()
        self.body.load_state_dict({name: weights[self.prefix + name][: len(own[name])] for name in own})


class Whisper(Network):
    """It was trained on 30 seconds. A window is not padded to that, which would cost up to 30 times as much."""

    prefix = "encoder."

    def __init__(self, config: Any, preprocessor: dict[str, Any], samples: int) -> None:
        super().__init__()
        hop, fft, rate = preprocessor["hop_length"], preprocessor["n_fft"], preprocessor["sampling_rate"]
        self.frames, self.width = -(-samples // (2 * hop)), config.d_model
        if self.frames > config.max_source_positions:
            most = 2 * hop * config.max_source_positions / rate
            raise IncompatibleError(f"This pretrained model reads at most {most:g} seconds. Lower data.seconds.")
        config.max_source_positions, self.padding = self.frames, max(2 * hop * self.frames, fft) - samples
        self.body = library("transformers.models.whisper.modeling_whisper").WhisperEncoder(config)
        with torch.device("cpu"):
            self.mel = library("torchaudio.transforms").MelSpectrogram(
                rate, fft, hop_length=hop, n_mels=config.num_mel_bins, norm="slaney", mel_scale="slaney"
            )

    def forward(self, waveform: Tensor) -> Tensor:
        power = self.mel(functional.pad(waveform, (0, self.padding)))[..., : 2 * self.frames]
        decades = power.clamp_min(WHISPER_FLOOR).log10()
        decades = decades.maximum(decades.amax((1, 2), keepdim=True) - WHISPER_DECADES)
        return self.body((decades + 4) / 4).last_hidden_state


class Wav2Vec(Network):
    def __init__(self, config: Any, preprocessor: dict[str, Any], samples: int) -> None:
        super().__init__()
        config.mask_time_prob = config.mask_feature_prob = 0.0  # or it has a weight for masks, which files may lack
        self.body, self.standardise = transformers().AutoModel.from_config(config), preprocessor.get("do_normalize")
        self.frames, self.width = samples, config.hidden_size
        for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            self.frames = (self.frames - kernel) // stride + 1
        if self.frames < 2:
            raise IncompatibleError("A window is too short for this pretrained model. Raise data.seconds.")

    def forward(self, waveform: Tensor) -> Tensor:
        if self.standardise:
            waveform = functional.layer_norm(waveform, waveform.shape[1:], eps=LEAST_VARIANCE)
        return self.body(waveform).last_hidden_state


NETWORKS = {"whisper": Whisper, "wav2vec2": Wav2Vec, "hubert": Wav2Vec, "wavlm": Wav2Vec}


def network_for(architecture: dict[str, Any], layer: int | None, samples: int) -> Network:
    if (kind := architecture["network"]["model_type"]) not in NETWORKS:
        raise IncompatibleError(f"The pretrained encoder cannot use a {kind} model. Use one of: {', '.join(NETWORKS)}.")
    config = transformers().AutoConfig.for_model(**architecture["network"] | {"dtype": "float32"})
    if layer and layer > config.num_hidden_layers:
        raise IncompatibleError(f"This pretrained model has {config.num_hidden_layers} layers. Lower encoder.layer.")
    config.num_hidden_layers = layer or config.num_hidden_layers
    return NETWORKS[kind](config, architecture["preprocessor"], samples)
