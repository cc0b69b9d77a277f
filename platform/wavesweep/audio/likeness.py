"""Whether two waveforms are one recording, perhaps re-encoded, resampled, delayed or changed in gain."""

import numpy as np
import scipy  # its transforms keep their plans, and load on first use

SIGNATURE_BITS = 256
LOWEST_SHARE, HIGHEST_HZ = 0.04, 1800  # what a copy at 4 kHz still holds, and codecs keep best
SECONDS_COMPARED = 30
SMOOTHED_OVER = 5
# The least correlation and coherence of a copy that was re-encoded, and of one that was trimmed.
# Two takes of a word by one speaker reach 0.96 and 0.74.
RE_ENCODED, TRIMMED = (0.97, 0.4), (0.87, 0.9)
CHANCE_COHERENCE = 7  # over the root of the number of frequencies, which matters for very short clips


def _band(sample_rate: int, size: int) -> tuple[float, float]:
    """In bins of a transform of `size` points."""
    highest = min(HIGHEST_HZ / sample_rate, 0.45) * size
    return LOWEST_SHARE * highest, highest


def _opening(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    opening = samples[: SECONDS_COMPARED * sample_rate].astype(np.float32)
    return opening - opening.mean()


def _transform_size(length: int) -> int:
    return 1 << max(length - 1, 1023).bit_length()


def signature(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """The ripple of the whole recording's spectrum, a bit for each narrow band. Copies share most of their bits.

    A delay leaves it unchanged, and a voice or a word sets only the smooth outline, which is taken away.
    """
    opening = _opening(samples, sample_rate)
    size = _transform_size(2 * len(opening))
    low, high = _band(sample_rate, size)
    sums = np.cumsum(np.abs(scipy.fft.rfft(opening, size)[: int(high) + 2]), dtype=float)
    edges = np.linspace(low, high, SIGNATURE_BITS + SMOOTHED_OVER)
    level = np.log(np.diff(np.interp(edges, np.arange(len(sums)), sums)) + 1e-9)
    outline = np.convolve(level, np.ones(SMOOTHED_OVER) / SMOOTHED_OVER, "valid")
    return np.packbits(level[SMOOTHED_OVER // 2 :][:SIGNATURE_BITS] > outline)


def agreement(first: np.ndarray, second: np.ndarray, sample_rate: int) -> tuple[float, float]:
    """At the delay that fits best: the waveforms' correlation, and the same with every frequency counted alike."""
    first, second = _opening(first, sample_rate), _opening(second, sample_rate)
    size = _transform_size(len(first) + len(second))
    band = slice(*map(int, _band(sample_rate, size)))
    one, other = scipy.fft.rfft(first, size)[band], scipy.fft.rfft(second, size)[band]
    cross = one * other.conj()
    correlation = _peak(cross)[0] / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-20)
    if correlation < TRIMMED[0]:
        return float(correlation), 0.0

    delay = round(_peak(cross / (np.abs(cross) + 1e-20))[1] * size)
    first, second = first[max(delay, 0) :], second[max(-delay, 0) :]
    # Tapered, since the abrupt ends of two steady tones would agree at every frequency.
    taper = np.hanning(min(len(first), len(second))).astype(np.float32) ** 2
    one, other = (scipy.fft.rfft(each[: len(taper)] * taper, size)[band] for each in (first, second))
    cross = one * other.conj()
    return float(correlation), _peak(cross / (np.abs(cross) + 1e-20))[0] / len(cross)


def _peak(cross_spectrum: np.ndarray) -> tuple[float, float]:
    """Its height, and its delay as a share of the transform's size."""
    size = _transform_size(2 * len(cross_spectrum))
    envelope = np.abs(scipy.fft.ifft(cross_spectrum, size)) * size
    return float(envelope.max()), (int(envelope.argmax()) / size + 0.5) % 1 - 0.5


def is_copy(first: np.ndarray, second: np.ndarray, sample_rate: int) -> bool:
    """Two recordings of one hum have the correlation alone, and two words over one noise track only the coherence."""
    if max(len(first), len(second)) > SECONDS_COMPARED * sample_rate + min(len(first), len(second)):
        return False
    correlation, coherence = agreement(first, second, sample_rate)
    low, high = _band(sample_rate, min(len(first), len(second)))
    is_enough = any(correlation >= least[0] and coherence >= least[1] for least in (RE_ENCODED, TRIMMED))
    return is_enough and coherence * (high - low) ** 0.5 > CHANCE_COHERENCE
