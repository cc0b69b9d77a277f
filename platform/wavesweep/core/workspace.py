"""The folder that `--out` names: a subfolder per study, and MLflow's record of them all."""

import json
from pathlib import Path

from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned

DEFAULT_WORKSPACE = "runs"
MARKER_FILE = "workspace.json"
STUDY_FILE = "study.json"
BEST_FOLDER = "best"
ARTIFACTS_FOLDER = "_artifacts"  # no study's name can start so


def open_workspace(out: str | Path) -> Folder:
    """Creates nothing."""
    if "://" in str(out):
        raise InputError(f"{out}: a workspace must be a folder on this machine. Give --out a local path.")
    workspace = Folder.local(out)
    blocking = next(path for path in (Path(workspace.path), *Path(workspace.path).parents) if path.exists())
    if not blocking.is_dir():
        raise InputError(f"{blocking}: is a file, and the workspace needs a folder there. Give --out another path.")
    if workspace.exists(MARKER_FILE):
        read_versioned(workspace, MARKER_FILE, WORKSPACE_FORMAT)
    return workspace


def create_workspace(workspace: Folder) -> None:
    if not workspace.exists(MARKER_FILE):
        workspace.write(MARKER_FILE, json.dumps({"format": WORKSPACE_FORMAT}))


def lock_file(workspace: Folder, name: str) -> Path:
    """Outside the study's folder, which moves when the study is set aside."""
    locks = Path(workspace.path, ".locks")
    locks.mkdir(parents=True, exist_ok=True)
    return locks / name


def study_uids(workspace: Folder) -> dict[str, str]:
    """Each study's folder name and its uid, which stays the same when the study is renamed."""
    folders = {name: workspace / name for name in workspace.names()}
    return {
        name: read_versioned(folder, STUDY_FILE, WORKSPACE_FORMAT)["uid"]
        for name, folder in folders.items()
        if folder.exists(STUDY_FILE)
    }
