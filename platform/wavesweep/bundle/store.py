"""Save a model as a bundle, and load it back."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.bundle.manifest import MANIFEST_FILE, Manifest
from wavesweep.core.errors import InputError, describe
from wavesweep.core.folder import Files, Folder
from wavesweep.core.model import Model
from wavesweep.core.plugins import Plugin
from wavesweep.core.spec import ModelSpec
from wavesweep.core.tensors import pack, unpack

HALVES = ("encoder", "classifier")
SEEN_FILE = "seen.safetensors"


def bundle_files(model: Model, plugins: Sequence[Plugin], origin: dict[str, Any]) -> Files:
    spec = model.spec
    weights = {half: pack(getattr(model, half).state_dict()) for half in HALVES}
    used = [plugin for plugin in plugins if any(map(plugin.defines, model.modules()))]
    encoder_code = [plugin.digest for plugin in used if any(map(plugin.defines, model.encoder.modules()))]
    framing = [spec.input, spec.sample_rate, spec.samples, spec.sound]
    described = json.dumps([spec.encoder, *framing, encoder_code], sort_keys=True)
    manifest = Manifest(
        **spec.model_dump(include=set(ModelSpec.model_fields)),
        encoder_hash=hashlib.sha256(described.encode() + weights["encoder"]).hexdigest()[:32],
        code_shape=model.encoder.code_shape,
        plugins=used,
        origin=origin,
    )
    files = {f"{half}.safetensors": content for half, content in weights.items()}
    return files | {MANIFEST_FILE: manifest.model_dump_json(indent=2).encode()}  # last: it makes a folder a bundle


def load_bundle(folder: Folder, trust_code: bool = False) -> tuple[Manifest, Model]:
    manifest = Manifest.read(folder)
    for plugin in manifest.plugins:
        if not (trust_code or plugin.trusted):
            raise InputError(
                f"{folder.locate(MANIFEST_FILE)}: holds the Python file {plugin.name}, which no study of yours has "
                "run. Read it there, and pass --trust-code to run it."
            )
        plugin.run()
    try:
        model = Model(manifest)
        for half in HALVES:
            getattr(model, half).load_state_dict(unpack(folder.read(f"{half}.safetensors")))
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: a damaged bundle ({describe(error)}). Copy it again.") from error
    return manifest, model.eval()


def short_digests(digests: Iterable[str]) -> np.ndarray:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def save_seen(folder: Folder, digests: Iterable[str], trained: Iterable[str]) -> None:
    """Hashes of the recordings that trained or chose the model, so that no later score includes them unawares."""
    parts = {"recordings": digests, "trained": trained}
    folder.write(
        SEEN_FILE, safetensors.numpy.save({name: np.sort(short_digests(each)) for name, each in parts.items()})
    )


def load_seen(folder: Folder) -> tuple[np.ndarray, np.ndarray]:
    """The recordings that trained or chose the model, and those that trained it."""
    if not folder.exists(SEEN_FILE):
        return short_digests([]), short_digests([])
    stored = safetensors.numpy.load(folder.read(SEEN_FILE))
    return stored["recordings"], stored["trained"]
