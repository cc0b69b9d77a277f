"""Heavy libraries load when a component that needs one is first built."""

from importlib import import_module
from typing import Any

import torch


def library(name: str) -> Any:
    # A search builds models on the `meta` device to size them, and a library's own constants must not land there.
    with torch.device("cpu"):
        return import_module(name)
