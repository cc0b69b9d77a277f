"""The folder that `--out` names: a subfolder per study, and MLflow's record of them all."""

import json
import os
from pathlib import Path

from wavesweep.core.claims import DATABASE_VARIABLE
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned
from wavesweep.core.paths import is_url

DEFAULT_WORKSPACE = "runs"
MARKER_FILE = "workspace.json"
STUDY_FILE = "study.json"
BEST_FOLDER = "best"
ARTIFACTS_FOLDER = "_artifacts"  # no study's name can start so


def open_workspace(out: str | Path) -> Folder:
    """Creates nothing."""
    if is_url(out) and os.environ.get("MLFLOW_TRACKING_URI", "").partition("://")[0] not in ("http", "https"):
        raise InputError(
            "--out: a workspace on S3 needs an MLflow server and PostgreSQL, since SQLite is not safe there. Set "
            f"MLFLOW_TRACKING_URI to the server's http address, and {DATABASE_VARIABLE} to the database's."
        )
    workspace = Folder.at(out)
    for place in [workspace] if workspace.is_remote else map(Folder.local, [out, *Path(workspace.path).parents]):
        if place.is_file():
            raise InputError(f"{place}: is a file, and the workspace needs a folder there. Give --out another path.")
    if workspace.exists(MARKER_FILE):
        read_versioned(workspace, MARKER_FILE, WORKSPACE_FORMAT)
    return workspace


def create_workspace(workspace: Folder) -> None:
    if not workspace.exists(MARKER_FILE):
        workspace.write(MARKER_FILE, json.dumps({"format": WORKSPACE_FORMAT}))


def study_uids(workspace: Folder) -> dict[str, str]:
    """Each study's folder name and its uid, which stays the same when the study is renamed."""
    folders = {name: workspace / name for name in workspace.names()}
    return {
        name: read_versioned(folder, STUDY_FILE, WORKSPACE_FORMAT)["uid"]
        for name, folder in folders.items()
        if folder.exists(STUDY_FILE)
    }
