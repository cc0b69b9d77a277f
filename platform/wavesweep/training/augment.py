"""Random changes to a whole batch at once. They draw from torch's CPU generator, which each epoch seeds."""

import torch
from torch import Tensor

from wavesweep.core.prepare import translate


def shift(waveform: Tensor, share: float) -> Tensor:
    reach = int(share * waveform.shape[1])
    if not reach:
        return waveform
    return translate(waveform, torch.randint(-reach, reach + 1, (len(waveform),)).to(waveform.device), reach)


def mixup(features: Tensor, targets: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Blend each example with a random partner. Cross-entropy is linear in the targets, so blending them is exact."""
    if not alpha:
        return features, targets
    weight = float(torch.distributions.Beta(alpha, alpha).sample())
    partners = torch.randperm(len(features)).to(features.device)
    return features.lerp(features[partners], weight), targets.lerp(targets[partners], weight)
