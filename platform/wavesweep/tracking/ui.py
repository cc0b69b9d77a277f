"""MLflow's own pages, on loopback."""

import os
import sys
from typing import NoReturn

from wavesweep.core.folder import Folder
from wavesweep.core.workspace import ARTIFACTS_FOLDER
from wavesweep.tracking.client import SWITCHES, tracking_uri

SERVER_SWITCHES = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its job workers serve nothing of ours
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "PYTHONWARNINGS": "ignore",  # of what MLflow itself uses
}


def become_mlflow_server(workspace: Folder, port: int) -> NoReturn:
    """Replaces this process, so that signals reach the server itself."""
    uri = tracking_uri(workspace)
    options = ["--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    options += ["--no-serve-artifacts", "--default-artifact-root", workspace.locate(ARTIFACTS_FOLDER)]
    options += ["--uvicorn-opts", "--log-level warning"]
    environment = SWITCHES | SERVER_SWITCHES | dict(os.environ) | {"MLFLOW_TRACKING_URI": uri}
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], environment)
