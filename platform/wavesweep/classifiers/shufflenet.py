"""ShuffleNetV2 (Ma et al. 2018), from torchvision."""

from torch import nn

from wavesweep.classifiers.shapes import LibraryNetwork, WidthConfig, image_channels, scaled
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_classifier

REPEATS = [4, 8, 4]
CHANNELS = (24, 116, 232, 464, 1024)


@register_classifier("shufflenet_v2")
class ShuffleNetV2(LibraryNetwork):
    def __init__(self, config: WidthConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        widths = [2 * scaled(channels // 2, config.width) for channels in CHANNELS]  # each block splits them in two
        network = library("torchvision.models").ShuffleNetV2(REPEATS, widths, num_classes=classes)
        network.conv1[0] = nn.Conv2d(image_channels("shufflenet_v2", code_shape), widths[0], 3, 2, 1, bias=False)
        self.network = network
