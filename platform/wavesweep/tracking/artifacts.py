"""The `wavesweep:` URI scheme. MLflow would record absolute paths, which break when a workspace moves."""

from urllib.parse import urlparse

from mlflow.exceptions import MlflowException
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from wavesweep.core.workspace import ARTIFACTS_FOLDER


def artifact_uri(name: str) -> str:
    return f"wavesweep:/{ARTIFACTS_FOLDER}/{name}".rstrip("/")


class WorkspaceArtifacts(LocalArtifactRepository):
    """Paths are relative to the folder of the SQLite database, wherever that is now."""

    def __init__(self, artifact_uri: str, tracking_uri: str | None = None, registry_uri: str | None = None) -> None:
        # MLflow loads this module while it is itself being imported.
        import mlflow

        from wavesweep.core.sqlite import sqlite_path

        uris = [uri for uri in (tracking_uri, registry_uri, mlflow.get_tracking_uri()) if uri]
        databases = [path for path in map(sqlite_path, uris) if path and path.exists()]
        relative = urlparse(artifact_uri).path.lstrip("/")
        if not databases or not relative.startswith(ARTIFACTS_FOLDER) or ".." in relative.split("/"):
            raise MlflowException(
                f"{artifact_uri} is a path in a wavesweep workspace. Open that one with "
                'mlflow.set_tracking_uri("sqlite:///runs/mlflow.db").'
            )
        super().__init__((databases[0].parent / relative).as_uri(), tracking_uri, registry_uri)
