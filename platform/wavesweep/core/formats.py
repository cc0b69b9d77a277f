"""Versions of what wavesweep stores."""

from wavesweep.core.errors import InputError

WORKSPACE_FORMAT = 1
BUNDLE_FORMAT = 1


def require_readable(location: str, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(
            f"{location}: written by a newer wavesweep in format {found}, and this one reads up to format {newest}. "
            "Upgrade wavesweep to open it."
        )
