"""A pretrained model's files. Only JSON and safetensors are fetched or read, so no stranger's code or pickle runs."""

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from torch import Tensor

from wavesweep.core.errors import InputError, describe
from wavesweep.core.libraries import library

DESCRIPTIONS = {"network": "config.json", "preprocessor": "preprocessor_config.json"}
WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"]


def transformers() -> Any:
    try:
        module = library("transformers")
    except ModuleNotFoundError as error:
        raise InputError(
            "The pretrained encoder needs the transformers package. Install it with: pip install '.[pretrained]'"
        ) from error
    module.logging.set_verbosity_error()  # it would list the weights of every part that is left out
    module.logging.disable_progress_bar()
    return module


@cache
def folder_of(model: str) -> Path:
    transformers()
    if (folder := Path(model)).is_dir():
        return folder
    try:
        patterns = [*DESCRIPTIONS.values(), *WEIGHTS]
        return Path(library("huggingface_hub").snapshot_download(model, allow_patterns=patterns))
    except Exception as error:  # the hub's client has no one base for its errors
        raise InputError(
            f"{model}: not a folder, and not to be had from the Hugging Face hub ({describe(error)}). Check the name "
            "and the network, or give a folder that holds the model."
        ) from error


def architecture_of(model: str) -> dict[str, Any]:
    folder = folder_of(model)
    try:
        described = {part: json.loads((folder / name).read_bytes()) for part, name in DESCRIPTIONS.items()}
        described["preprocessor"].pop("mel_filters", None)  # large, and follows from the rest
        int(described["preprocessor"]["sampling_rate"]), str(described["network"]["model_type"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{model}: not a model of sound ({describe(error)}). It needs {' and '.join(DESCRIPTIONS.values())}."
        ) from error
    if not any(file for pattern in WEIGHTS for file in folder.glob(pattern)):
        raise InputError(f"{model}: has no model.safetensors, and pickled weights are not read. Convert them.")
    return described


@lru_cache(maxsize=1)
def weights_of(model: str) -> dict[str, Tensor]:
    """Without any that its files lack, which transformers would fill with random numbers."""
    loaded, found = transformers().AutoModel.from_pretrained(
        folder_of(model), use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    return {name: weight for name, weight in loaded.state_dict().items() if name not in found["missing_keys"]}
