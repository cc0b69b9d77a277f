"""One version of a model with all that a replica needs, as bytes that can travel to any node."""

import atexit
import hashlib
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version

from pydantic import BaseModel

from wavesweep.bundle.manifest import Manifest
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder

FINDINGS_FILE = "findings.json"
PREPARED_BY = ("wavesweep", "torch", "onnxruntime")


class Findings(BaseModel):
    faster_in_onnx: list[str] = []
    why_no_graphs: str | None = None


@dataclass(frozen=True)
class Release:
    name: str
    version: int
    manifest: Manifest
    files: dict[str, bytes]
    """The bundle's, and its graphs."""
    findings: Findings

    @classmethod
    def of(cls, name: str, number: int, bundle: Folder) -> Release:
        """Raises InputError for a bundle that cannot answer. The first time, it takes as long as an export."""
        manifest, files = Manifest.read(bundle), {file: bundle.read(file) for file in bundle.names()}
        described = b"".join([*files.values(), *(version(each).encode() for each in PREPARED_BY)])
        results = Folder.local(cache_folder("serving")) / hashlib.sha256(described).hexdigest()[:32]
        if not results.exists(FINDINGS_FILE) and (error := _prepare(bundle, results)):
            raise InputError(f"Version {number} of {name} cannot be loaded: {error}")
        files |= {file: results.read(file) for file in results.names() if not file.startswith(".")}
        return cls(name, number, manifest, files, Findings.model_validate_json(files.pop(FINDINGS_FILE)))


def _prepare(bundle: Folder, results: Folder) -> str | None:
    command = [sys.executable, "-P", "-m", "wavesweep.serving.prepare", bundle.path, results.path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        atexit.register(process.kill)
        errors = process.communicate()[1].strip().splitlines()
        atexit.unregister(process.kill)
    return (errors or [f"exit status {process.returncode}"])[-1] if process.returncode else None
