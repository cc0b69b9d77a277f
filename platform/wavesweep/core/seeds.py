"""Independent, repeatable random streams."""

import hashlib


def derive_seed(*parts: object) -> int:
    """A 32-bit seed that depends on every part, and is the same in every process."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])
