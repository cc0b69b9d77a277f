"""Random changes to a whole batch at once. They draw on the batch's device, whose generator each epoch seeds."""

import torch
from torch import Tensor
from torch.nn import functional

from wavesweep.core.encoder import FramedEncoder
from wavesweep.core.prepare import TINY, translate
from wavesweep.core.tensors import to_device
from wavesweep.evaluation.scoring import Feed
from wavesweep.training.settings import TrainingSettings

GENERATED_NOISE_WINDOWS = 8
NOISE_SPAN_DB = 30
LEAST_FRAMES_SHIFTED = 4
COLOUR_TERMS = 5


def _uniform(low: float, high: float, like: Tensor) -> Tensor:
    """(batch, 1)."""
    return like.new_empty(len(like), 1).uniform_(low, high)


def shift(waveform: Tensor, share: float) -> Tensor:
    reach = int(share * waveform.shape[1])
    if not reach:
        return waveform
    return translate(waveform, torch.randint(-reach, reach + 1, (len(waveform),), device=waveform.device), reach)


def shift_frames(frames: Tensor, reach: int) -> Tensor:
    """The last of the frames is silence. It fills what a shift leaves empty, and is then dropped."""
    batch, count, device = len(frames), frames.shape[-1] - 1, frames.device
    places = torch.arange(count, device=device) - torch.randint(-reach, reach + 1, (batch, 1), device=device)
    places = places.where((places >= 0) & (places < count), count)
    return frames.gather(-1, places.view(batch, *[1] * (frames.dim() - 2), count).expand(*frames.shape[:-1], count))


def change_speed(waveform: Tensor, share: float) -> Tensor:
    """Around the window's middle. One factor serves a batch, which makes it a single interpolation."""
    if not share:
        return waveform
    samples = waveform.shape[1]
    length = max(1, round(samples / float(torch.empty(()).uniform_(1 - share, 1 + share))))
    stretched = functional.interpolate(waveform[None], length, mode="linear")[0]
    lead = (samples - length) // 2
    return functional.pad(stretched, (lead, samples - length - lead))


def change_gain(waveform: Tensor, decibels: float) -> Tensor:
    return waveform * 10 ** (_uniform(-decibels, decibels, waveform) / 20) if decibels else waveform


class Noise:
    """The data's own background recordings where it has some, and otherwise noise from white to brown."""

    def __init__(self, feed: Feed) -> None:
        self.recorded, self.samples = feed.read_background, feed.dataset.window
        if self.recorded is None:
            length = GENERATED_NOISE_WINDOWS * self.samples
            spectrum = torch.fft.rfft(torch.randn(3, length, generator=torch.Generator().manual_seed(0)))
            frequency = torch.arange(spectrum.shape[1]).clamp_min(length / 400)  # no rumble below hearing
            generated = torch.fft.irfft(spectrum / frequency ** torch.tensor([[0], [0.5], [1]]), length)
            self.generated = generated.to(feed.device)

    def draw(self, count: int) -> Tensor:
        if self.recorded is not None:
            return self.recorded(torch.randint(len(self.recorded.dataset.window_owners), (count,)).numpy())
        windows = self.generated.unfold(1, self.samples, 1)
        return windows[tuple(torch.randint(size, (count,), device=windows.device) for size in windows.shape[:2])]

    def add(self, waveform: Tensor, probability: float, least_snr_db: float) -> Tensor:
        noise = self.draw(len(waveform))
        ratio = waveform.norm(dim=1, keepdim=True) / noise.norm(dim=1, keepdim=True).clamp_min(TINY)
        level = 10 ** (-_uniform(least_snr_db, least_snr_db + NOISE_SPAN_DB, waveform) / 20)
        return waveform.addcmul(noise, ratio * level * (_uniform(0, 1, waveform) < probability))


def mask(features: Tensor, axis: int, count: int, share: float) -> Tensor:
    """SpecAugment: zero `count` stretches along an axis, each up to a share of it, anew for every example."""
    if not count or features.dim() <= -axis:
        return features
    size, device = features.shape[axis], features.device
    lengths = torch.randint(int(share * size) + 1, (len(features), count, 1), device=device)
    starts = (torch.rand(lengths.shape, device=device) * (size - lengths + 1)).long()
    position = torch.arange(size, device=device)
    kept = ((position < starts) | (position >= starts + lengths)).all(1)
    shape = [len(features)] + [1] * (features.dim() - 1)
    shape[axis] = size
    return features * kept.view(shape)


def rescale(features: Tensor, axis: int, share: float, anchor: float) -> Tensor:
    """Stretch or squeeze each example along an axis, around a point that lies a share of the way along it."""
    if not share:
        return features
    last, shape = features.shape[axis] - 1, [len(features)] + [1] * (features.dim() - 1)
    shape[axis] = last + 1
    distances = torch.arange(last + 1, device=features.device) - anchor * last
    places = (anchor * last + distances * _uniform(1 - share, 1 + share, features)).clamp_(0, last).view(shape)
    below, above = (features.gather(axis, each.long().expand_as(features)) for each in (places, places.ceil()))
    return below.lerp_(above, places.frac())


def colour(features: Tensor, deviation: float) -> Tensor:
    if not deviation:
        return features
    device = features.device
    angles = torch.arange(COLOUR_TERMS, device=device)[:, None] * torch.linspace(
        0, torch.pi, features.shape[-2], device=device
    )
    curves = (
        torch.randn(len(features), COLOUR_TERMS, device=device) @ angles.cos() * (deviation * (2 / COLOUR_TERMS) ** 0.5)
    )
    return features + curves.view(len(features), *[1] * (features.dim() - 3), -1, 1)


def mixup(features: Tensor, targets: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Blend each example with a random partner. Cross-entropy is linear in the targets, so blending them is exact."""
    if not alpha:
        return features, targets
    weight = float(torch.distributions.Beta(alpha, alpha).sample())
    partners = to_device(torch.randperm(len(features)), features.device)
    return features.lerp(features[partners], weight), targets.lerp(targets[partners], weight)


class Augmentation:
    def __init__(self, settings: TrainingSettings, feed: Feed) -> None:
        self.settings, self.samples = settings, feed.dataset.window
        self.is_sound = feed.dataset.input == "sound"
        self.noise = Noise(feed) if settings.noise and self.is_sound else None

    def reach_in_frames(self, encoder: FramedEncoder) -> int | None:
        """Of the shift, where whole frames can stand in for all that is done to the waveform."""
        settings = self.settings
        reach = round(settings.shift * self.samples / encoder.hop)
        is_fine_enough = reach >= LEAST_FRAMES_SHIFTED or not settings.shift or encoder.is_costly
        return reach if is_fine_enough and not (settings.speed or settings.noise or settings.gain_db) else None

    def of_waveform(self, waveform: Tensor) -> Tensor:
        if not self.is_sound:
            return waveform
        settings = self.settings
        waveform = shift(change_speed(waveform, settings.speed), settings.shift)
        if self.noise:
            waveform = self.noise.add(waveform, settings.noise, settings.noise_snr_db)
        return change_gain(waveform, settings.gain_db)

    def of_features(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        settings = self.settings
        if features.dim() > 2 and self.is_sound:
            features = rescale(rescale(features, -1, settings.stretch, anchor=0.5), -2, settings.warp, anchor=0)
            features = colour(features, settings.colour)
        return mixup(self._masked(features) if features.dim() > 2 else features, targets, settings.mixup)

    def of_code(self, code: Tensor, features: Tensor) -> Tensor:
        """Where the features are still a waveform, bands first appear in the code."""
        return code if features.dim() > 2 else self._masked(code)

    def _masked(self, rows: Tensor) -> Tensor:
        settings = self.settings
        rows = mask(rows, -1, settings.time_masks, settings.mask_share)
        return mask(rows, -2, settings.frequency_masks, settings.mask_share)
