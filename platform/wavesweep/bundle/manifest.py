"""What `model.json` holds."""

from typing import Any

from pydantic import Field, ValidationError

from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.formats import BUNDLE_FORMAT, read_versioned
from wavesweep.core.plugins import Plugin
from wavesweep.core.spec import CodeSpec

MANIFEST_FILE = "model.json"


class Manifest(CodeSpec, frozen=True):
    format: int = BUNDLE_FORMAT
    plugins: list[Plugin] = Field(default_factory=list)
    origin: dict[str, Any] = Field(default_factory=dict)
    """The study, trial, seed and data that it came from."""

    @classmethod
    def read(cls, folder: Folder) -> Manifest:
        if not folder.exists(MANIFEST_FILE):
            raise InputError(f"{folder}: holds no {MANIFEST_FILE}. Give a bundle's folder, such as runs/NAME/best.")
        try:
            return cls.model_validate(read_versioned(folder, MANIFEST_FILE, BUNDLE_FORMAT))
        except ValidationError as error:
            raise InputError(f"{folder.locate(MANIFEST_FILE)}: damaged. Copy the bundle again.") from error
