"""A user's own file: a tiny encoder and classifier, with faults that a test can ask for."""

import os
import signal
import time
from pathlib import Path
from typing import Literal

import torch
from torch import nn

import wavesweep


@wavesweep.register_encoder("bands")
class Bands(wavesweep.Encoder):
    def __init__(self, config, signal):
        super().__init__(config, signal)
        self.code_shape = (20,)

    def features(self, waveform):
        return nn.functional.adaptive_max_pool1d(torch.fft.rfft(waveform).abs()[:, None], 20)[:, 0].log1p()


class TinyConfig(wavesweep.Settings):
    hidden: int = 16
    layers: tuple[int, ...] = ()
    fault: Literal["none", "raise", "nan", "memory", "die_once", "die", "undefined_epoch"] = "none"
    pause: float = 0.0
    diary: str = ""
    """A file that gets a line for every epoch that starts."""


@wavesweep.register_classifier("tiny")
class Tiny(wavesweep.Classifier):
    Config = TinyConfig

    def __init__(self, config, code_shape, classes):
        super().__init__(config, code_shape, classes)
        self.config = config
        self.network = nn.Sequential(
            nn.BatchNorm1d(code_shape[0]),
            nn.Linear(code_shape[0], config.hidden),
            nn.ReLU(),
            nn.Linear(config.hidden, classes),
        )
        self.register_buffer("epoch", torch.tensor(0))

    def batches(self, labels, size):
        self.epoch += 1
        config = self.config
        if config.diary:
            with Path(config.diary).open("a") as diary:
                diary.write(f"{config.hidden} {torch.initial_seed()} {int(self.epoch)} {os.environ.get('NODE', 0)}\n")
        time.sleep(config.pause)
        if config.fault == "raise":
            raise ValueError("a fault in the user's code")
        if config.fault == "memory":
            torch.empty(2**48)
        died = Path(f"{config.diary}.died")
        if config.fault == "die" or (config.fault == "die_once" and self.epoch == 3 and not died.exists()):
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().batches(labels, size)

    def forward(self, code):
        undefined = self.config.fault == "undefined_epoch" and self.epoch == 2 and not self.training
        return self.network(code) * (torch.nan if undefined or self.config.fault == "nan" else 1)
