"""Res8, the small residual network of Tang and Lin, as the curve paper uses it."""

from typing import Literal

from torch import Tensor, nn
from torch.nn import functional

from wavesweep.classifiers.shapes import WidthConfig, image_channels, scaled
from wavesweep.core.classifier import Classifier
from wavesweep.core.registry import register_classifier

CHANNELS = 45
POOL = 4
DILATIONS = {"none": (1, 1, 1, 1, 1, 1), "paper": (1, 1, 1, 2, 2, 2), "wide": (1, 1, 2, 2, 4, 4)}


class Res8Config(WidthConfig):
    dilation: Literal["none", "paper", "wide"] = "paper"
    """Gives a receptive field of 54, 78 or 118 pixels."""


@register_classifier("res8")
class Res8(Classifier):
    """(batch, channels, height, width) → (batch, classes)."""

    Config = Res8Config
    faster_in_bfloat16 = True

    def __init__(self, config: Res8Config, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        channels = scaled(CHANNELS, config.width)
        self.stem = nn.Conv2d(image_channels("res8", code_shape, POOL), channels, 3, padding=1, bias=False)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation, bias=False)
            for dilation in DILATIONS[config.dilation]
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels, affine=False) for _ in self.convolutions)
        self.head = nn.Sequential(nn.PReLU(), nn.Linear(channels, classes))

    def feature_map(self, code: Tensor) -> Tensor:
        hidden = skip = functional.avg_pool2d(self.stem(code).relu_(), POOL)
        for layer, (convolution, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            hidden = convolution(hidden).relu_()
            if layer % 2:
                hidden = skip = hidden + skip
            hidden = norm(hidden)
        return hidden

    def forward(self, code: Tensor) -> Tensor:
        return self.head(self.feature_map(code).mean((2, 3)))
