"""Reach a workspace's MLflow store. MLflow is imported only from here on, after it is told to contact nothing."""

import logging
import os
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from wavesweep.core.claims import workspace_lock
from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder
from wavesweep.core.sqlite import sqlite_url

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE_FILE = "mlflow.db"
SWITCHES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # a price list that it would fetch from GitHub
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",  # or a notebook keeps writing to a workspace that was deleted
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its default waits minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback for each error that it also raises
}


def tracking_uri(workspace: Folder) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or sqlite_url(Path(workspace.locate(DATABASE_FILE)))


def has_store(workspace: Folder) -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or workspace.exists(DATABASE_FILE)


def connect(workspace: Folder) -> MlflowClient:
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.ERROR)
    if not has_store(workspace):
        with workspace_lock(workspace, "mlflow"):
            if not has_store(workspace):
                workspace.write(DATABASE_FILE, _empty_database())
    return MlflowClient(tracking_uri(workspace), tracking_uri(workspace))


def _empty_database() -> bytes:
    """Made aside, since a kill during MLflow's migrations would leave a database that it cannot open."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    from wavesweep.tracking.artifacts import artifact_uri

    cache, name = Folder.local(cache_folder("mlflow")), f"empty-{version('mlflow')}.db"
    if not cache.exists(name):  # the migrations take seconds
        with tempfile.TemporaryDirectory() as folder:
            SqlAlchemyStore(sqlite_url(Path(folder, name)), artifact_uri("")).engine.dispose()
            cache.write(name, Path(folder, name).read_bytes())
    return cache.read(name)
