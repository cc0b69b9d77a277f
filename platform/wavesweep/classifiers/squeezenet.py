"""SqueezeNet 1.1 (Iandola et al. 2016) of torchvision's Fire blocks, with the curve paper's batch normalisation."""

from torch import nn

from wavesweep.classifiers.shapes import LibraryNetwork, WidthConfig, image_channels, scaled
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_classifier

STEM = 64
# Each stage follows a pooling. A block is (squeezed channels, channels of each of its two expansions).
STAGES = (((16, 64), (16, 64)), ((32, 128), (32, 128)), ((48, 192), (48, 192), (64, 256), (64, 256)))
LEAST_SIDE = 17


@register_classifier("squeezenet")
class SqueezeNet(LibraryNetwork):
    def __init__(self, config: WidthConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        channels = scaled(STEM, config.width)
        layers = [nn.Conv2d(image_channels("squeezenet", code_shape, LEAST_SIDE), channels, 3, 2), nn.ReLU()]
        for stage in STAGES:
            layers.append(nn.MaxPool2d(3, 2, ceil_mode=True))
            for squeezed, expansion in stage:
                expanded = scaled(expansion, config.width)
                fire = library("torchvision.models.squeezenet").Fire(channels, squeezed, expanded, expanded)
                fire.squeeze_activation = nn.Sequential(nn.BatchNorm2d(squeezed), nn.ReLU())
                layers.append(fire)
                channels = 2 * expanded
        self.network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))
