"""Band-pass FIR filters made from a few learnable numbers: a band and a general-cosine window for each channel pair."""

import math

import torch
from torch import Tensor, nn

HAMMING = (0.54, 0.46)
BAND_MARGIN = 0.001
SWITCH_LIMIT = 30.0  # further out a sigmoid's tail soon turns denormal, and that slows a processor a hundredfold


def mel_edges(count: int, sample_rate: float) -> Tensor:
    """Of `count` adjacent bands, as shares of half the rate."""
    top = sample_rate / 2 / 700
    shares = torch.linspace(0, math.log1p(top), count + 1, dtype=torch.float64).expm1() / top
    return BAND_MARGIN + (1 - 2 * BAND_MARGIN) * shares


def mirrored(half: Tensor, sign: int = 1) -> Tensor:
    """A whole kernel from its middle tap and those after it."""
    return torch.cat([sign * half[..., 1:].flip(-1), half], -1)


class FilterBank(nn.Module):
    """Every filter is symmetric, so only the half from the middle tap on is ever computed."""

    first_bands: Tensor
    mesh: Tensor
    waves: Tensor
    cosines: Tensor

    def __init__(self, inputs: int, outputs: int, kernel: int, terms: int, sample_rate: float) -> None:
        super().__init__()
        self.kernel, self.sample_rate = kernel, sample_rate
        edges = mel_edges(outputs, sample_rate)
        first = torch.stack([edges[:-1], edges.diff() / (1 - edges[:-1])]).logit().float()
        self.register_buffer("first_bands", first[..., None], persistent=False)
        # As changes from the start, so that weight decay draws a band home and not to the middle of the spectrum.
        self.band_changes = nn.Parameter(torch.zeros(2, outputs, inputs))
        hamming = torch.tensor([*HAMMING, *[0.0] * terms][:terms])
        scale = torch.randn(outputs, inputs, 1) / math.sqrt(inputs) if inputs > 1 else torch.ones(outputs, 1, 1)
        self.window_terms = nn.Parameter(scale * hamming)

        points = 2 * 2 ** (kernel - 1).bit_length()
        mesh, lags = torch.arange(points + 1, dtype=torch.float64) / points, torch.arange(kernel // 2 + 1)
        weights = torch.where((mesh > 0) & (mesh < 1), 1, 0.5)[:, None] / points
        phases = math.pi * mesh[:, None] * lags
        self.register_buffer("mesh", mesh.float(), persistent=False)
        self.register_buffer("waves", (weights * torch.stack([phases.cos(), phases.sin()])).float(), persistent=False)
        cosines = (2 * math.pi / (kernel - 1) * torch.arange(terms)[:, None] * lags).cos()
        self.register_buffer("cosines", cosines, persistent=False)

    def bands(self) -> tuple[Tensor, Tensor]:
        """Lower and upper edges, each (outputs, inputs), as shares of half the rate."""
        low, share = (self.first_bands + self.band_changes).sigmoid()
        return low, low + (1 - low) * share

    def half_windows(self) -> Tensor:
        return self.window_terms @ self.cosines

    def half_taps(self, quadrature: bool = False) -> Tensor:
        """(1, outputs, inputs, lags). With `quadrature`, a second row holds the odd filters, 90 degrees behind."""
        steepness = 2 * (len(self.mesh) - 1)
        low, high = (steepness * edge[..., None] for edge in self.bands())
        mesh = steepness * self.mesh
        response = _switch(mesh - low) * _switch(high - mesh)
        return torch.stack([response @ wave for wave in self.waves[: 1 + quadrature]]) * self.half_windows()


def _switch(distance: Tensor) -> Tensor:
    return nn.functional.hardtanh(distance, -SWITCH_LIMIT, SWITCH_LIMIT).sigmoid()
