"""Errors that a user can act on. Each message names the file, the cause and the fix."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class WavesweepError(Exception):
    """Shown as one message, with no traceback."""


class InputError(WavesweepError):
    """Something that the user gave is wrong. Commands exit with status 2."""


class IncompatibleError(InputError):
    """A component cannot work with what it is given. A search leaves that configuration out."""


class RunError(WavesweepError):
    """Valid work could not be finished. Commands exit with status 1."""


def suggest(given: object, valid: Iterable[object]) -> str:
    """A sentence with the nearest valid spelling, or else with all of them."""
    spellings = {str(name).lower(): str(name) for name in valid}
    nearest = get_close_matches(str(given).lower(), spellings, n=1)
    if nearest:
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Choose from: {', '.join(spellings.values())}." if spellings else "There are none to choose from."


def describe(error: BaseException) -> str:
    """An error's cause on one line, without the user and password that an address in it may hold."""
    text = re.sub(r"://[^\s/]*@", "://", " ".join(str(error)[:5000].split()))[:500]
    return text if isinstance(error, WavesweepError) else f"{type(error).__name__}: {text}"
