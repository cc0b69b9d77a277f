"""Versions of what wavesweep stores."""

import json
from typing import Any

from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder

WORKSPACE_FORMAT = 1
BUNDLE_FORMAT = 1


def read_versioned(folder: Folder, name: str, newest: int) -> dict[str, Any]:
    """A JSON file with a `format`, which is checked before anything else in it is believed."""
    try:
        content = json.loads(folder.read(name))
        found = int(content["format"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{folder.locate(name)}: damaged, or not wavesweep's. Restore it from a copy.") from error
    if found > newest:
        raise InputError(
            f"{folder.locate(name)}: written by a newer wavesweep in format {found}, and this one reads up to format "
            f"{newest}. Upgrade wavesweep to open it."
        )
    return content
