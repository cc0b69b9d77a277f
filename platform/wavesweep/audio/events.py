"""Find where something happens in a recording, above the room's own noise."""

import numpy as np

FRAME_SECONDS = 0.032
FRAMES_AT_ONCE = 2048  # about a minute, after which the room's noise is measured anew
ABOVE_NOISE = 8  # times a frequency's median power, which steady noise passes in one frame of 256
LEAST_SHARE_OF_FRAME = 0.4
RIVAL_SHARE = 0.5
EXTENT_SHARE = 0.8


def _frame_size(sample_rate: int) -> int:
    return max(8, round(FRAME_SECONDS * sample_rate))


def salience(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Each frame's amplitude once steady noise is taken away. All zero for a sound that is steady throughout."""
    size = _frame_size(sample_rate)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    if not len(frames):
        return np.zeros(1)
    excess, total = [], []
    for block in np.array_split(frames, -(-len(frames) // FRAMES_AT_ONCE)):
        power = np.abs(np.fft.rfft((block - block.mean(1, keepdims=True, dtype=float)) * np.hanning(size))) ** 2
        excess.append((power - ABOVE_NOISE * np.median(power, axis=0)).clip(0).sum(1))
        total.append(power.sum(1))
    above, whole = np.concatenate(excess), np.concatenate(total)
    # Amplitude and not power, so that a word outweighs a louder click.
    return np.sqrt(above) * (above > LEAST_SHARE_OF_FRAME * whole)


def event_starts(samples: np.ndarray, sample_rate: int, size: int) -> list[int]:
    """A window around the main event, and around any other half as strong. Empty where nothing stands out."""
    frame, strength = _frame_size(sample_rate), salience(samples, sample_rate)
    reach = max(1, size // frame // 2)
    around = np.convolve(strength, np.hanning(2 * reach + 3)[1:-1])[reach:-reach]
    strong = np.flatnonzero(around > RIVAL_SHARE * around.max())
    starts, taken = set(), np.zeros(len(around), bool)
    for middle in strong[np.argsort(-around[strong], kind="stable")].tolist():
        if not taken[middle]:
            taken[max(0, middle - 2 * reach) : middle + 2 * reach] = True
            starts.add(min(max(middle * frame + (frame - size) // 2, 0), len(samples) - size))
    return sorted(starts)


def event_seconds(samples: np.ndarray, sample_rate: int) -> float:
    """The shortest stretch that holds most of what stands out; the whole recording where nothing does."""
    sums = np.concatenate([[0], np.cumsum(salience(samples, sample_rate))])
    if not sums[-1]:
        return len(samples) / sample_rate
    ends = np.searchsorted(sums, sums + EXTENT_SHARE * sums[-1])
    return float((ends - np.arange(len(sums)))[ends < len(sums)].min()) * _frame_size(sample_rate) / sample_rate
