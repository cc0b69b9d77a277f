"""A model that costs almost nothing, so that a study of it measures wavesweep alone."""

from torch import Tensor, nn

import wavesweep


@wavesweep.register_encoder("first_samples")
class FirstSamples(wavesweep.Encoder):
    def __init__(self, config: wavesweep.EncoderConfig, signal: wavesweep.Signal) -> None:
        super().__init__(config, signal)
        self.code_shape = (8,)

    def features(self, waveform: Tensor) -> Tensor:
        return waveform[:, :8]


@wavesweep.register_classifier("one_layer")
class OneLayer(wavesweep.Classifier):
    def __init__(self, config: wavesweep.Settings, code_shape: tuple[int, ...], classes: int) -> None:
        super().__init__(config, code_shape, classes)
        self.layer = nn.Linear(code_shape[0], classes)

    def forward(self, code: Tensor) -> Tensor:
        return self.layer(code)
