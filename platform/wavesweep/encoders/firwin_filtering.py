"""Filter, rectify and decimate: (batch, inputs, steps) → (batch, outputs, groups), exactly or by strides.

Each way has a `direct` form, which defines it and can be exported, and a fast one by overlap-save. The filters are
symmetric, so their frequency responses are real and mixing channels is a real matrix product.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from wavesweep.encoders.firwin_taps import mirrored

LEAST_HOP = 48
VALUES_IN_CACHE = 2**19
VALUES_ON_A_GPU = 2**26
MEAN_OF_RECTIFIED_SINE = 2 / math.pi
LEAST_POWER = 1e-12  # keeps the envelope's gradient finite in silence


def decimate(signal: Tensor, group: int) -> Tensor:
    """The means of disjoint groups of steps, a last partial one included."""
    if group == 1:
        return signal
    whole, rest = signal.split([signal.shape[2] // group * group, signal.shape[2] % group], 2)
    means = whole.unflatten(2, (whole.shape[2] // group, group)).mean(3)
    return torch.cat([means, rest.mean(2, keepdim=True)], 2) if rest.shape[2] else means


class Filtering:
    """Cuts a signal into overlapping segments. Of each one's `size` outputs, `hop` from `lead` on are free of wrap."""

    quadrature = False

    def __init__(self, steps: int, kernel: int, unit: int) -> None:
        self.steps, self.reach, self.unit = steps, kernel // 2, unit
        self.lead = math.ceil(self.reach / unit) * unit
        wanted = self.lead + self.reach + max(min(steps, max(3 * kernel, LEAST_HOP)), unit)
        self.size = unit * 2 ** (math.ceil(wanted / unit) - 1).bit_length()
        self.hop = (self.size - self.lead - self.reach) // unit * unit

    def direct(self, signal: Tensor, half_taps: Tensor) -> Tensor:
        raise NotImplementedError

    def responses(self, half_taps: Tensor) -> Tensor:
        """All that `fast` needs of the filters which does not depend on the signal."""
        raise NotImplementedError

    def fast(self, signal: Tensor, half_taps: Tensor, responses: Tensor) -> Tensor:
        raise NotImplementedError

    def _segments(self, signal: Tensor, first: int = 0) -> Tensor:
        """(inputs, batch × segments, size), whose outputs start at step `first`."""
        count = math.ceil(self.steps / self.hop)
        before = self.lead - first
        padded = functional.pad(signal, (0, (count - 1) * self.hop + self.size - self.steps - before))
        return functional.pad(padded, (before, 0)).unfold(2, self.size, self.hop).transpose(0, 1).flatten(1, 2)

    def _joined(self, outputs: Tensor, batch: int) -> Tensor:
        """(outputs, batch × segments, units) → (batch, outputs, segments × units)."""
        return outputs.view(len(outputs), batch, -1).transpose(0, 1)

    def _responses_at(self, bins: Tensor, half_taps: Tensor) -> Tensor:
        """(bins, inputs, outputs). A product with sinusoids gives this layout at once, as no FFT does."""
        _, outputs, inputs, lags = half_taps.shape
        lag = torch.arange(lags, device=half_taps.device)
        phases = (bins[:, None] * lag % self.size).to(half_taps.dtype) * (2 * math.pi / self.size)
        waves = [wave(phases) * (2 - (lag == 0).int()) for wave in (torch.cos, torch.sin)[: len(half_taps)]]
        by_pair = half_taps.permute(2, 1, 0, 3).reshape(inputs * outputs, -1)
        return (torch.cat(waves, 1) @ by_pair.T).view(-1, inputs, outputs)


def _at_once(values_each: int, responses: Tensor) -> int:
    """Segments that stay in cache, yet enough to be worth reading all the responses for."""
    return max(1, max(VALUES_ON_A_GPU if responses.is_cuda else VALUES_IN_CACHE, responses.numel()) // values_each)


class Exact(Filtering):
    """The mean magnitude of every group of filtered samples. A group is the `unit`."""

    def direct(self, signal: Tensor, half_taps: Tensor) -> Tensor:
        return decimate(functional.conv1d(signal, mirrored(half_taps[0]), padding=self.reach).abs(), self.unit)

    def responses(self, half_taps: Tensor) -> Tensor:
        responses = self._responses_at(torch.arange(self.size // 2 + 1, device=half_taps.device), half_taps)
        # One input needs no mixing, only a product along each row of bins.
        return responses[:, 0].T.contiguous().T[:, None] if responses.shape[1] == 1 else responses

    def fast(self, signal: Tensor, half_taps: Tensor, responses: Tensor) -> Tensor:
        groups, rest = divmod(self.steps, self.unit)
        sums = _RectifiedSums.apply(self._segments(signal), responses, self)
        means = self._joined(sums, len(signal))[..., :groups] / self.unit
        if not rest:
            return means
        tail = functional.pad(signal, (self.reach, self.reach))[..., groups * self.unit :]
        return torch.cat([means, functional.conv1d(tail, mirrored(half_taps[0])).abs().mean(2, keepdim=True)], 2)

    def grouped(self, filtered: Tensor) -> Tensor:
        """A view of the outputs that are free of wrap: (outputs, segments, groups, unit)."""
        return filtered[..., self.lead : self.lead + self.hop].unflatten(2, (-1, self.unit))


class _Transposed(torch.autograd.Function):
    """A matrix's contiguous transpose, both ways. torch copies in cache-sized tiles only between two axes."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor) -> Tensor:
        return matrix.T.clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> Tensor:
        return of_outputs[0].T.contiguous()


def _by_bin(spectra: Tensor) -> Tensor:
    """(channels, segments, bins) complex → (bins, channels, 2 × segments) real."""
    return torch.view_as_real(_Transposed.apply(spectra.flatten(0, 1))).view(spectra.shape[2], len(spectra), -1)


def _by_channel(rows: Tensor) -> Tensor:
    """Undoes `_by_bin`."""
    return _Transposed.apply(torch.view_as_complex(rows.view(len(rows), -1, 2))).view(rows.shape[1], -1, len(rows))


def _mixed(by_bin: Tensor, responses: Tensor) -> Tensor:
    """Spectra by bin through (bins, inputs, outputs), and back to (outputs, segments, size)."""
    return torch.fft.irfft(_by_channel(responses.transpose(1, 2) @ by_bin))


def _filtered(spectra: Tensor, responses: Tensor) -> Tensor:
    return (
        torch.fft.irfft(spectra * responses.permute(2, 1, 0))
        if len(spectra) == 1
        else _mixed(_by_bin(spectra), responses)
    )


class _RectifiedSums(torch.autograd.Function):
    """Keeps only its input for the backward pass, which filters a few segments at a time again to get their signs."""

    @staticmethod
    def forward(ctx: Any, segments: Tensor, responses: Tensor, plan: Exact) -> Tensor:
        ctx.save_for_backward(segments, responses)
        ctx.plan, ctx.count = plan, _at_once(responses.shape[2] * plan.size, responses)
        filtered = (_filtered(torch.fft.rfft(part), responses) for part in segments.split(ctx.count, 1))
        return torch.cat([plan.grouped(each.abs_()).sum(3) for each in filtered], 1)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (segments, responses), plan = ctx.saved_tensors, ctx.plan
        of_segments, of_responses = [], torch.zeros_like(responses)
        for part, of_sums in zip(segments.split(ctx.count, 1), of_outputs[0].split(ctx.count, 1), strict=True):
            spectra = torch.fft.rfft(part)
            signs = _filtered(spectra, responses).sign_()
            signs[..., : plan.lead] = signs[..., plan.lead + plan.hop :] = 0
            plan.grouped(signs).mul_(of_sums[..., None])
            of_spectra = torch.fft.rfft(signs)
            if len(spectra) == 1 and not ctx.needs_input_grad[0]:
                of_responses[:, 0].T.add_(of_spectra.mul_(spectra.conj().resolve_conj()).sum(1).real)
                continue
            by_bin = _by_bin(of_spectra)
            of_responses.baddbmm_(_by_bin(spectra), by_bin.transpose(1, 2))
            if ctx.needs_input_grad[0]:
                of_segments.append(_mixed(by_bin, responses.transpose(1, 2)))
        of_responses[1:-1] *= 2  # each of these bins stands for its mirror image too
        return torch.cat(of_segments, 1) if of_segments else None, of_responses.div_(plan.size), None


class Strided(Filtering):
    """An approximation: a quadrature pair's envelope at a few evenly spaced probes in each group, averaged.

    Keeping every nth output is the same as folding the spectrum n times, so no other output is ever computed.
    """

    quadrature = True

    def __init__(self, steps: int, kernel: int, group: int, probes: int) -> None:
        self.probes = max(count for count in range(1, probes + 1) if group % count == 0)
        super().__init__(steps, kernel, group // self.probes)
        self.count = math.ceil(steps / self.unit)

    def direct(self, signal: Tensor, half_taps: Tensor) -> Tensor:
        padded = functional.pad(signal, (self.reach, self.reach + self.unit))[..., self.unit // 2 :]
        pair = torch.cat([mirrored(half_taps[0]), mirrored(half_taps[1], -1)])
        return self._averaged(_envelope(*functional.conv1d(padded, pair, stride=self.unit).chunk(2, 1)))

    def responses(self, half_taps: Tensor) -> Tensor:
        """(folded bins, folds × inputs, outputs)."""
        bins = torch.arange(self.size, device=half_taps.device).view(self.unit, -1).T
        return self._responses_at(bins.flatten(), half_taps / self.unit).view(len(bins), -1, half_taps.shape[1])

    def fast(self, signal: Tensor, half_taps: Tensor, responses: Tensor) -> Tensor:
        bins, _, outputs = responses.shape
        kept, envelopes = slice(self.lead // self.unit, (self.lead + self.hop) // self.unit), []
        for part in self._segments(signal, self.unit // 2).split(_at_once(2 * bins * outputs, responses), 1):
            folds = _by_bin(torch.fft.fft(part)).unflatten(0, (self.unit, bins)).transpose(0, 1).flatten(1, 2)
            pairs = torch.fft.ifft(_by_channel(responses.transpose(1, 2) @ folds))
            envelopes.append(_Envelope.apply(pairs[..., kept]))
        return self._averaged(self._joined(torch.cat(envelopes, 1), len(signal)))

    def _averaged(self, envelope: Tensor) -> Tensor:
        return MEAN_OF_RECTIFIED_SINE * decimate(envelope[..., : self.count], self.probes)


def _envelope(even: Tensor, odd: Tensor) -> Tensor:
    return (even * even).addcmul_(odd, odd).add_(LEAST_POWER).sqrt_()


class _Envelope(torch.autograd.Function):
    """As a complex `abs`, at a fraction of its cost."""

    @staticmethod
    def forward(ctx: Any, pairs: Tensor) -> Tensor:
        envelope = _envelope(pairs.real, pairs.imag)
        ctx.save_for_backward(pairs, envelope)
        return envelope

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> Tensor:
        pairs, envelope = ctx.saved_tensors
        return pairs * (of_outputs[0] / envelope)
