"""Text as a model's input. A post's UTF-8 bytes are its samples, so windows, pooling and splits work as for sound."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wavesweep.core.errors import InputError

TEXT_RATE = 1  # one sample a byte
MAX_CHARACTERS = 100_000
MAX_BYTES = 4 * MAX_CHARACTERS
MENTION = re.compile(r"(?<!\w)@\w+")


def _too_long(name: str) -> InputError:
    return InputError(f"{name}: past the limit of {MAX_CHARACTERS:,} characters of text. Cut it into several posts.")


def tidy_post(text: str, name: str) -> str:
    """The same for a post however it was saved, and whoever it mentions."""
    if len(text) > MAX_CHARACTERS:
        raise _too_long(name)
    post = MENTION.sub("@user", " ".join(unicodedata.normalize("NFC", text).split()))
    if not post or "\0" in post:
        raise InputError(f"{name}: {'holds binary data' if post else 'is empty'}. This model reads UTF-8 text.")
    return post


def read_post(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return decode_post(opened.read(MAX_BYTES + 1), str(file))
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', 'Not a path')}. Give a file of UTF-8 text.") from error


def decode_post(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise _too_long(name)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: not UTF-8. This model reads text; save it as UTF-8.") from error


def post_samples(post: str) -> np.ndarray:
    return np.frombuffer(post.encode(errors="replace"), np.uint8)


def posts_in(windows: np.ndarray) -> Sequence[str]:
    """(batch, samples) back to text. A window's edge may have cut a character in two."""
    return [row.tobytes().strip(b"\0").decode(errors="ignore") for row in windows.astype(np.uint8)]
