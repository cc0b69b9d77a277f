"""From what a user names as a study, and their overrides, to one Document."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wavesweep.core.document import Document
from wavesweep.core.errors import InputError, suggest
from wavesweep.core.paths import is_url, typed_path
from wavesweep.data.remote import on_this_machine
from wavesweep.data.sources import BUILT_IN
from wavesweep.study.model_names import with_model_folders

PACKAGE = Path(__file__).parents[1]


def ready_made() -> dict[str, Path]:
    """A wheel holds them inside the package, and a checkout beside `platform/`."""
    folder = PACKAGE / "studies" if (PACKAGE / "studies").is_dir() else PACKAGE.parents[1] / "studies"
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in sorted(folder.rglob("*.yaml"))}


def open_document(
    study: str | Path | Mapping[str, Any], data: str | Path | None, overrides: Mapping[str, Any] | None
) -> Document:
    document = Document.of(study) if isinstance(study, Mapping) else Document.read(_find(study))
    given = [(key, value, f"--set {key}") for key, value in (overrides or {}).items()]
    for key, value, place in given + [("data.source", data, "--data")] * (data is not None):
        document.set(key, _from_here(key, value), place)
    return document


def _find(study: str | Path) -> Path:
    if is_url(study):  # one that a remote workspace keeps, with its plugins
        return on_this_machine(str(study), siblings=(".py",))
    path = typed_path(study)
    if path.is_file() or path.is_fifo():
        return path
    if str(study) not in (shipped := ready_made()):
        raise InputError(
            f"{study}: no such study file. Give a YAML file or a ready-made one's name. {suggest(path.stem, shipped)}"
        )
    return shipped[str(study)]


def _from_here(key: str, value: Any) -> Any:
    """A path in an override is relative to the working directory, and not to the study file."""
    if key in ("plugins", "data.negatives") and isinstance(value, list):
        return [_from_here("data.local_copy", each) for each in value]
    is_path = key in ("data.local_copy", "data.root", "data.negatives") or (
        key == "data.source" and value not in BUILT_IN
    )
    if not is_path:
        return with_model_folders(value, Path(), tuple(key.split(".")))
    if not (value and isinstance(value, str | Path)) or is_url(value):
        return value
    path = typed_path(value)
    return path.parent.resolve() / path.name
