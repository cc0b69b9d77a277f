"""MixNet-S (Tan and Le 2019), from timm. Its head stays 1,536 wide at every width."""

from wavesweep.classifiers.shapes import LibraryNetwork, WidthConfig, image_channels
from wavesweep.core.libraries import library
from wavesweep.core.registry import register_classifier


@register_classifier("mixnet")
class MixNet(LibraryNetwork):
    def __init__(self, config: WidthConfig, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        # `timm.create_model` takes no width; only the generator behind it does.
        self.network = library("timm.models.efficientnet")._gen_mixnet_s(
            "mixnet_s",
            channel_multiplier=config.width,
            in_chans=image_channels("mixnet", code_shape),
            num_classes=classes,
            drop_rate=0.2,
        )
