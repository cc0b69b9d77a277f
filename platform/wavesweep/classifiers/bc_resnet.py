"""BC-ResNet (Kim et al. 2021): cheap convolutions along time, broadcast back over frequency. `width` is its τ."""

from torch import Tensor, nn

from wavesweep.classifiers.shapes import DepthwiseAlongTime, WidthConfig, along_time, image_channels, mean_over, scaled
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier

BASE_CHANNELS = 8
# (blocks, channels as a multiple of the base, stride over frequency, dilation over time)
STAGES = ((2, 1, 1, 1), (2, 1.5, 2, 2), (4, 2, 2, 4), (4, 2.5, 1, 8))
SUB_BANDS = 5


class SubSpectralNorm(nn.Module):
    """Batch normalisation with its own statistics for each of up to five equal stretches of frequency."""

    def __init__(self, channels: int, bands: int) -> None:
        super().__init__()
        self.parts = max(parts for parts in range(1, SUB_BANDS + 1) if bands % parts == 0)
        self.norm = nn.BatchNorm2d(channels * self.parts)

    def forward(self, hidden: Tensor) -> Tensor:
        # Channels stay last in memory throughout, since every step that mixes two layouts is several times slower.
        stacked = hidden.permute(0, 2, 3, 1).unflatten(1, (self.parts, -1)).permute(0, 2, 3, 1, 4).flatten(3)
        normalised = self.norm(stacked.contiguous().permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return (
            normalised.unflatten(3, (self.parts, -1))
            .permute(0, 3, 1, 2, 4)
            .flatten(1, 2)
            .contiguous()
            .permute(0, 3, 1, 2)
        )


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(along_time(inputs, outputs, 1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Block(nn.Module):
    def __init__(self, inputs: int, channels: int, bands: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.keeps_shape = inputs == channels and stride == 1
        self.over_frequency = nn.Sequential(
            *(pointwise(inputs, channels) if inputs != channels else ()),
            nn.Conv2d(channels, channels, (3, 1), (stride, 1), (1, 0), groups=channels, bias=False),
            SubSpectralNorm(channels, bands),
        )
        self.over_time = nn.Sequential(
            DepthwiseAlongTime(channels, 3, dilation),
            nn.BatchNorm2d(channels),
            nn.SiLU(),
            along_time(channels, channels, 1),
            nn.Dropout2d(0.1),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        spectral = self.over_frequency(hidden)
        total = spectral + self.over_time(mean_over(spectral, (2,)))
        return (total + hidden if self.keeps_shape else total).relu_()


@register_classifier("bc_resnet")
class BcResNet(Classifier):
    """(batch, channels, bands, frames) → (batch, classes)."""

    Config = WidthConfig

    def __init__(self, config: WidthConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        base = scaled(BASE_CHANNELS, config.width)
        stem = nn.Conv2d(image_channels("bc_resnet", code_shape), 2 * base, 5, (2, 1), 2, bias=False)
        self.body = nn.Sequential(stem, nn.BatchNorm2d(2 * base), nn.ReLU(inplace=True))
        channels, bands = 2 * base, (code_shape[1] + 1) // 2
        for blocks, multiple, stride, dilation in STAGES:
            bands = (bands + stride - 1) // stride
            for number in range(blocks):
                self.body.append(Block(channels, int(base * multiple), bands, 1 if number else stride, dilation))
                channels = int(base * multiple)
        self.body.append(nn.Conv2d(channels, channels, (min(5, bands), 5), padding=(0, 2), groups=channels, bias=False))
        self.body.extend(pointwise(channels, 4 * base))
        self.head = nn.Linear(4 * base, classes)

    def forward(self, code: Tensor) -> Tensor:
        return self.head(mean_over(self.body(code), (2, 3)).flatten(1))
