"""What one request may cost, and how much may wait."""

from wavesweep.audio.decode import Limits
from wavesweep.core.spec import CodeSpec
from wavesweep.core.text import MAX_BYTES

MAX_BODY_BYTES = 64 * 2**20
MAX_FILES = 64
MAX_UPLOAD_SECONDS = 120
AUDIO = Limits(seconds=120, values=120 * 2 * 192_000)
MAX_WAITING = 256
MAX_WAITING_BYTES = 512 * 2**20
MAX_ANSWER_SECONDS = 60


def most_windows(spec: CodeSpec) -> int:
    """Of the longest input, with windows that overlap by half."""
    samples = MAX_BYTES if spec.input == "text" else AUDIO.seconds * spec.sample_rate
    return int(samples // max(spec.samples // 2, 1)) + 2
