"""What `auto` stands for in a study file: a value, or a search form, that suits the data."""

import math
from typing import Any

from wavesweep.data.traits import Traits
from wavesweep.encoders.firwin import LONGEST_KERNEL

AUTO = "auto"
FRAMES_A_WINDOW = 64
LONGEST_HOP_MS = 24
PERIODS_A_FRAME = 5
LONGEST_FRAME_MS = 128
LOWEST_HZ = 20
HEADROOM = 1.25
SAMPLES_A_PIXEL = 24
MANY_WINDOWS = 3000


def suited_settings(traits: Traits) -> dict[str, Any]:
    """By dotted path. A range's middle, or a choice's first value, is what a race tries first."""
    is_event = traits.sound == "event"
    return _framing(traits) | {
        "encoder.centre": is_event,
        "encoder.order": min(max(round(math.log(traits.samples / SAMPLES_A_PIXEL, 4)), 2), 6),
        "encoder.floor": {"log": [0.01, 1] if is_event else [1e-3, 0.1]},
        "training.batch_size": 64 if traits.training_windows >= MANY_WINDOWS else 32,
        # A short sound comes at many speeds and in many rooms. Of one that goes on, the noise may be the class.
        "training.speed": {"uniform": [0, 0.3 if is_event else 0.1]},
        "training.noise": {"uniform": [0, 0.6]} if is_event else 0,
        "training.stretch": {"uniform": [0.1, 0.4] if is_event else [0, 0.2]},
        "training.warp": {"uniform": [0, 0.12 if is_event else 0.06]},
        "training.mixup": {"choice": [0.2, 0, 0.5] if is_event else [0.3, 0.6, 0]},
    }


def _framing(traits: Traits) -> dict[str, Any]:
    rate = traits.sample_rate
    window_ms, sample_ms = 1000 * traits.samples / rate, 1000 / rate
    hop = max(min(window_ms / FRAMES_A_WINDOW, LONGEST_HOP_MS), sample_ms)
    # Low sounds need long frames, or their bands cannot be told apart.
    pitched = min(1000 * PERIODS_A_FRAME / max(traits.middle_hz, 1), LONGEST_FRAME_MS, window_ms / 4)
    frame = min(max(2 * hop, pitched), window_ms)
    high = min(max(HEADROOM * traits.high_hz, rate / 16), rate / 2)
    is_sound = traits.input == "sound"
    return {
        "encoder.hop_ms": round(hop, 3),
        "encoder.window_ms": round(frame, 3),
        "encoder.low_hz": round(min(max(traits.low_hz / HEADROOM, LOWEST_HZ), high / 4)),
        "encoder.high_hz": math.floor(high),
        "encoder.kernel": min(max(round(frame / sample_ms), 3), LONGEST_KERNEL) if is_sound else None,
        "encoder.decimation": 2 * max(1, round(hop / sample_ms / 2)) if is_sound else None,
    }
