"""A study file, read and checked in full before anything starts."""

import copy
import importlib.util
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.core.document import Document
from wavesweep.core.paths import from_folder, typed_path
from wavesweep.core.plugins import Plugin
from wavesweep.core.validation import validated
from wavesweep.data.settings import DataSettings
from wavesweep.data.sources import BUILT_IN
from wavesweep.data.traits import Traits
from wavesweep.evaluation.trial import TRAIN_SIZE
from wavesweep.study.model_names import pretrained_models, with_model_folders
from wavesweep.study.settings import MAX_TRIALS, StudyFile
from wavesweep.study.space import Options, Space
from wavesweep.study.space_reader import REGISTRIES, read_setting, read_space

DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Definition:
    document: Document
    file: StudyFile
    space: Space
    plugins: list[Plugin]

    @property
    def trials_per_cell(self) -> int:
        search, cells = self.file.search, self.space.cells
        wanted = math.ceil((search.trials or (MAX_TRIALS if search.minutes else DEFAULT_TRIALS)) / len(cells))
        return (
            wanted if search.trials or search.strategy == "race" else int(min(wanted, max(cell.size for cell in cells)))
        )

    def suited_to(self, traits: Traits) -> Definition:
        """With every `auto` worked out for this data."""
        train_size = self.space.candidates[0].settings.get(TRAIN_SIZE)
        return replace(self, space=read_space(self.document, self.file, train_size, traits))

    @property
    def pretrained_models(self) -> list[str]:
        """Those that its encoders may use."""
        return list(dict.fromkeys(model for each in self.space.candidates for model in pretrained_models(each)))

    def portable(self, name: str, plugin_paths: list[str]) -> dict[str, Any]:
        """The file's values with every override applied, for a copy that is kept elsewhere."""
        values: dict[str, Any] = copy.deepcopy(self.document.values) | {"name": name}
        values["data"] |= _data_paths(self.file.data, Path.cwd())
        return values | ({"plugins": plugin_paths} if plugin_paths else {})


def define(document: Document) -> Definition:
    document.values = with_model_folders(document.values, document.folder)
    # A heading with nothing under it is the same as none.
    values = {key: copy.deepcopy(value) for key, value in document.values.items() if value is not None}
    data = values.get("data")
    train_size = _read_train_size(document, data) if isinstance(data, dict) else None
    file = validated(StudyFile, values, document, ())
    paths = _data_paths(file.data, document.folder)
    file = file.model_copy(update={"data": file.data.model_copy(update=paths)})
    plugins = [_run_plugin(document, index, path) for index, path in enumerate(file.plugins)]
    space = read_space(document, file, train_size, None)
    _require_files_for_components(document, space, plugins)
    return Definition(document, file, space, plugins)


def _data_paths(data: DataSettings, start: Path) -> dict[str, Any]:
    paths = {
        "source": None if data.source in BUILT_IN else data.source,
        "local_copy": data.local_copy,
        "root": data.root,
    }
    negatives = {"negatives": [from_folder(start, each) for each in data.negative_sources]} if data.negatives else {}
    return {key: from_folder(start, path) for key, path in paths.items() if path} | negatives


def _read_train_size(document: Document, data: dict[str, Any]) -> int | Options | None:
    """Takes it out of `data`, since it belongs to the space."""
    key = ("data", "train_size")
    size = read_setting(document, key, data.pop("train_size", None), wants_whole=True)
    if isinstance(document.values["data"].get("train_size"), dict) and size.form != "grid":
        raise document.error(key, "can be a number or a grid, as in {grid: [100, 300, 1000]}.")
    for value in size.values if isinstance(size, Options) else [size]:
        validated(DataSettings, data | {"train_size": value}, document, ("data",))
    return size


def _run_plugin(document: Document, index: int, path: str) -> Plugin:
    file = document.folder / typed_path(path)
    try:
        plugin = Plugin(name=file.name, source=importlib.util.decode_source(file.read_bytes()))
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not UTF-8 text"
        raise document.error(("plugins", str(index)), f"{file}: {cause}. Name a Python file.") from error
    plugin.run()
    plugin.trust()
    return plugin


def _require_files_for_components(document: Document, space: Space, plugins: list[Plugin]) -> None:
    """A component that only this process knows, as from a notebook's cell, would be missing in workers and bundles."""
    for candidate in space.candidates:
        for section, registry in REGISTRIES.items():
            kinds = candidate.settings[f"{section}.kind"]
            for kind in kinds.values if isinstance(kinds, Options) else [kinds]:
                component = registry[kind]
                if not (component.__module__.startswith("wavesweep.") or any(p.defines(component) for p in plugins)):
                    raise document.error(
                        (section, "kind"),
                        f"{kind!r} is not defined in any of this study's plugins. Put its class in a Python file, "
                        "and list that file under plugins.",
                    )
