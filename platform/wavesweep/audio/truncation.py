"""Notice a file that was cut short. FFmpeg decodes what is there and raises nothing."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer

# A program that writes WAV to a pipe leaves the size at zero, or at about 2 or 4 GiB.
PLACEHOLDER_SIZES = (range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 2**32))
HEADER_BYTES = 44  # some programs count the header into the size of the data
CHUNKS_SEARCHED = 100
LONGEST_OGG_PAGE = 65_307
CODEC_DELAY_SAMPLES = 4096


def ends_early(file: BinaryIO) -> bool:
    """For WAV, CAF and Ogg, whose length FFmpeg takes from the size of the file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(12)
    if start.startswith(b"OggS"):
        file.seek(max(0, size - LONGEST_OGG_PAGE))
        page = file.read().rpartition(b"OggS\0")[2]
        return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    if start.startswith(b"caff"):
        return _end_of_caf_data(file) > size
    return start[8:] == b"WAVE" and _end_of_wav_data(file) > size + HEADER_BYTES


def _end_of_wav_data(file: BinaryIO) -> int:
    """Where the header says that it is, and 0 where the header does not know."""
    long_size = 0
    for _ in range(CHUNKS_SEARCHED):
        name, size, start = file.read(4), int.from_bytes(file.read(4), "little"), file.tell()
        if name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little", signed=True)
        elif name == b"data":
            return start + (long_size if any(size in sizes for sizes in PLACEHOLDER_SIZES) else size)
        file.seek(start + size + size % 2)
    return 0


def _end_of_caf_data(file: BinaryIO) -> int:
    """A size that is not known is -1."""
    file.seek(8)
    for _ in range(CHUNKS_SEARCHED):
        name, size = file.read(4), int.from_bytes(file.read(8), "big", signed=True)
        if name == b"data" or not 0 <= size < 2**32:
            return file.tell() + size
        file.seek(size, io.SEEK_CUR)
    return 0


def promised_seconds(container: InputContainer) -> float:
    """0 where the header gives no length, or FFmpeg only estimates one from the bit rate."""
    stream, kind = container.streams.audio[0], container.format.name.partition(",")[0]
    if kind == "matroska":
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    # The MP3 header that counts the frames also gives a starting delay.
    is_known = kind in ("wav", "flac", "mov", "caf", "aiff") or (kind == "mp3" and stream.start_time)
    return float(stream.duration * stream.time_base) if is_known and stream.duration and stream.time_base else 0


def lacks_samples(container: InputContainer, seconds: float, rate: int) -> bool:
    if container.format.name == "wav":
        return False
    is_exact = container.format.name in ("flac", "aiff")
    return (promised_seconds(container) - seconds) * rate > (1 if is_exact else CODEC_DELAY_SAMPLES)
