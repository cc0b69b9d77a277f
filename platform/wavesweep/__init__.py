"""Find the best way to encode a signal for classification, see how sure that is, and serve the winner."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wavesweep.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line does not wait for torch.
    if name == "__all__" or not name.startswith("_"):
        from importlib.util import find_spec

        if not find_spec(f"wavesweep.{name}"):
            return getattr(import_module("wavesweep.api"), name)
    raise AttributeError(f"module 'wavesweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return import_module("wavesweep.api").__all__
