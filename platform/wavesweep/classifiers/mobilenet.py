"""MobileNetV3-Small (Howard et al. 2019), from torchvision."""

from torch import nn

from wavesweep.classifiers.shapes import LibraryNetwork, WidthConfig, image_channels
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_classifier


@register_classifier("mobilenet_v3")
class MobileNetV3(LibraryNetwork):
    def __init__(self, config: WidthConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        self.network = nn.Sequential(
            nn.Conv2d(image_channels("mobilenet_v3", code_shape), 3, 1),
            nn.ReLU(),
            nn.BatchNorm2d(3),
            library("torchvision.models").mobilenet_v3_small(num_classes=classes, width_mult=config.width),
        )
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 0.1  # torchvision's 0.01 needs hundreds of steps before validation means anything
