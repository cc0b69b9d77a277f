"""The first step of every encoder: centre the sound in its window and scale it to a peak of one."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FRAME = 100
FRAME_SIGMA = 25.0
ENERGY_THRESHOLD = 1.6  # times the mean energy of a sample
TINY = 1e-20


def translate(waveform: Tensor, offsets: Tensor, reach: int) -> Tensor:
    """Delay each row of (batch, samples) by its own offset, at most `reach` either way, and fill with zeros."""
    batch, samples = waveform.shape
    padded = functional.pad(waveform, (reach, reach))
    starts = reach - offsets
    if torch.compiler.is_exporting():
        # ONNX has no strided view, so `unfold` would make a copy for every possible offset.
        return padded.gather(1, starts[:, None] + torch.arange(samples, device=waveform.device))
    return padded.unfold(1, samples, 1)[torch.arange(batch, device=waveform.device), starts]


def _median(waveform: Tensor) -> Tensor:
    """(batch, 1). torch's own has no ONNX form, and on a CPU takes four times as long as NumPy's."""
    middle = (waveform.shape[1] - 1) // 2
    if waveform.is_cpu and not torch.compiler.is_exporting():
        return torch.from_numpy(np.partition(waveform.detach().numpy(), middle)[:, middle, None])
    return waveform.topk(middle + 1, largest=False, sorted=False).values.amax(1, keepdim=True)


def centring_offsets(waveform: Tensor) -> Tensor:
    """The delay that brings the middle of each row's loud stretch to the middle of the row."""
    samples = waveform.shape[1]
    energy = (waveform - _median(waveform)).square()
    energy = energy / energy.sum(1, keepdim=True).clamp_min(TINY)

    position = torch.arange(FRAME, device=waveform.device) - (FRAME - 1) / 2
    weights = (-0.5 * (position / FRAME_SIGMA).square()).softmax(0)
    frames = functional.pad(energy, (0, -samples % FRAME)).unflatten(1, (-1, FRAME))
    loud = (frames * weights).sum(2) > ENERGY_THRESHOLD / samples

    index = torch.arange(loud.shape[1], device=waveform.device)
    first = torch.where(loud, index, loud.shape[1]).amin(1)
    last = torch.where(loud, index, -1).amax(1)
    return torch.where(last >= 0, samples // 2 - FRAME * ((first + last) // 2), 0)


class Prepare(nn.Module):
    """(batch, samples) → (batch, samples).

    Measuring is the slow half and gives two numbers a window, so training keeps those and never a second copy of the
    audio.
    """

    def __init__(self, centre: bool, normalise: bool) -> None:
        super().__init__()
        self.centre = centre
        self.normalise = normalise

    def measure(self, waveform: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's offset and gain."""
        gains = 1 / waveform.abs().amax(1).clamp_min(TINY)
        offsets = centring_offsets(waveform * gains[:, None]) if self.centre else torch.zeros_like(gains).long()
        return offsets, gains

    def place(self, waveform: Tensor, offsets: Tensor, gains: Tensor) -> Tensor:
        if self.centre:
            waveform = translate(waveform, offsets, reach=waveform.shape[1] // 2)
        return waveform * gains[:, None] if self.normalise else waveform

    def forward(self, waveform: Tensor) -> Tensor:
        return self.place(waveform, *self.measure(waveform))
