"""The Firwin front end: blocks of learnable band-pass filters, and a compressor over time.

docs/firwin.md names the paper, and says where this corrects its equations and its code.
"""

from typing import Self

import torch
from torch import Tensor, nn

from wavesweep.core.encoder import Encoder, Signal
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.registry import register_encoder
from wavesweep.core.tensors import in_bfloat16, in_parts
from wavesweep.encoders.firwin_filtering import Exact, Filtering, Strided, decimate
from wavesweep.encoders.firwin_settings import FirwinConfig, for_block
from wavesweep.encoders.firwin_taps import FilterBank
from wavesweep.encoders.text_signals import ClassTfidf, ReleasedEncoding

SOUND_GAIN = 100.0
KERNEL_SECONDS, GROUP_SECONDS = 0.032, 0.01
OTHER_KERNEL, OTHER_GROUP, LONGEST_KERNEL = 15, 2, 2047


class Block(nn.Module):
    """(batch, inputs, steps) → (batch, filters, groups): filter, rectify, decimate, compress and normalise."""

    def __init__(self, config: FirwinConfig, number: int, inputs: int, steps: int, rate: float, is_sound: bool) -> None:
        super().__init__()
        kernel = min(max(round(KERNEL_SECONDS * rate) - 1, 3), LONGEST_KERNEL) if is_sound else OTHER_KERNEL
        group = max(round(GROUP_SECONDS * rate), 1) if is_sound else OTHER_GROUP
        kernel, self.group = (
            for_block(config.kernel or kernel, number) | 1,
            for_block(config.decimation or group, number),
        )
        self.outputs, self.groups = for_block(config.filters, number), -(-steps // self.group)
        self.gain = (config.gain if number == 0 else 1) or (SOUND_GAIN if is_sound and config.norm == "batch" else 1)

        self.bank = FilterBank(inputs, self.outputs, kernel, for_block(config.terms, number), rate)
        self.bank.band_changes.requires_grad = config.learn_bands
        self.bank.window_terms.requires_grad = config.learn_windows
        self.filtering: Filtering = Exact(steps, kernel, self.group)
        if config.mode == "strided":
            self.filtering = Strided(steps, kernel, self.group, config.probes)
        self.norm = nn.BatchNorm1d(self.outputs, affine=False) if config.norm == "batch" else nn.LocalResponseNorm(2)
        self._fixed: tuple[Tensor, Tensor] | None = None
        self.register_load_state_dict_post_hook(Block._forget)

    def _forget(self, *_: object) -> None:
        self._fixed = None

    def train(self, mode: bool = True) -> Self:
        self._forget()
        return super().train(mode)

    def _filters(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """Taps and frequency responses. For inference they are computed once."""
        is_inference = not (self.training or torch.is_grad_enabled())
        if is_inference and self._fixed and self._fixed[0].device == device:
            return self._fixed
        taps = self.bank.half_taps(self.filtering.quadrature)
        filters = taps, self.filtering.responses(taps)
        self._fixed = filters if is_inference else None
        return filters

    def forward(self, signal: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            # Once inference has computed the taps, a graph holds those and not the far larger mesh behind them.
            taps = self._fixed[0] if self._fixed else self.bank.half_taps(self.filtering.quadrature)
            level = self.filtering.direct(signal, taps)
        else:
            level = self.filtering.fast(signal, *self._filters(signal.device))
        return self.norm((self.gain * level).log1p())


@register_encoder("firwin")
class FirwinEncoder(Encoder):
    """(batch, samples) → (batch, 1, channels, steps), which a network can read as it reads a spectrogram."""

    Config = FirwinConfig
    inputs = ("sound", "text")

    def __init__(self, config: FirwinConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        inputs, steps, rate = 1, signal.samples, float(signal.sample_rate)
        if signal.input == "text":
            is_tfidf = config.text == "tfidf"
            self.prepare = ClassTfidf(signal, config.vocabulary) if is_tfidf else ReleasedEncoding()
            inputs, steps = self.prepare.shape
        self.config, self.blocks, channels = config, nn.ModuleList(), inputs
        for number in range(1 if isinstance(config.filters, int) else len(config.filters)):
            block = Block(config, number, inputs, steps, rate, is_sound=signal.input == "sound" and number == 0)
            self.blocks.append(block)
            inputs, steps, rate = block.outputs, block.groups, rate / block.group
            channels = config.residual * channels + inputs
        if config.chunks and config.chunks > steps:
            raise IncompatibleError(
                f"{config.chunks} chunks do not fit the {steps} steps that are left. Lower chunks or decimation."
            )
        self.code_shape = (1, channels, config.chunks or steps)

    def learned(self, features: Tensor) -> Tensor:
        # Bfloat16 would put a floor 50 dB under the loudest band.
        with in_bfloat16(features, enabled=False):
            new = whole = features[:, None] if features.dim() == 2 else features
            for block in self.blocks:
                assert isinstance(block, Block)
                new = block(new)
                whole = torch.cat([decimate(whole, block.group), new], 1) if self.config.residual else new
            return self._compressed(whole)[:, None]

    def _compressed(self, code: Tensor) -> Tensor:
        if not (count := self.config.chunks):
            return code
        chunks = in_parts(code, count)
        return torch.stack([chunk.amax(2) if self.config.compressor == "max" else chunk.mean(2) for chunk in chunks], 2)
