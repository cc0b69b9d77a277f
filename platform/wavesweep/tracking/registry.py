"""Champions. The MLflow registry is the only record of which model is promoted."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from wavesweep.core.errors import InputError, RunError, describe, suggest
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned
from wavesweep.core.workspace import STUDY_FILE, study_uids
from wavesweep.evaluation.summary import Summary
from wavesweep.tracking.client import connect, has_store

ALIAS = "champion"
OURS_TAG = "wavesweep.model"


@dataclass(frozen=True)
class Champion:
    name: str
    version: int


@contextmanager
def _reported(workspace: Folder) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("mlflow", "sqlalchemy")):
            raise RunError(f"{workspace}: MLflow failed ({describe(error)}). Check its store.") from error
        raise


def promote_winner(workspace: Folder, name: str) -> Champion:
    summary = Summary.read(workspace, name)
    if summary.best is None:
        raise InputError(f"{workspace / name}: this study has no winner to promote. Its report.html says why.")
    with _reported(workspace):
        client = connect(workspace)
        from wavesweep.tracking.runs import StudyRuns

        uid = read_versioned(workspace / name, STUDY_FILE, WORKSPACE_FORMAT)["uid"]
        runs = StudyRuns(client, workspace, name, uid, summary.data.synthetic)
        model_id = runs.publish(summary)  # there already, unless MLflow's store was lost
        if runs.is_new:
            runs.end("FINISHED")
        named = f"name = '{name}'"  # a study's name holds no quote
        if not client.search_registered_models(named):
            client.create_registered_model(name)
        client.set_registered_model_tag(name, OURS_TAG, "true")
        # Not a models:/ URI, which MLflow would look up in its global store instead of this one.
        source = client.get_logged_model(str(model_id)).artifact_location
        same = [version for version in client.search_model_versions(named) if version.source == source]
        version = same[0] if same else client.create_model_version(name, source, runs.parent_id, model_id=model_id)
        client.set_registered_model_alias(name, ALIAS, version.version)
    return Champion(name, int(version.version))


def champions(workspace: Folder) -> list[Champion]:
    if not has_store(workspace):
        return []
    with _reported(workspace):
        models = connect(workspace).search_registered_models(f"tags.`{OURS_TAG}` = 'true'", max_results=1000)
    return [Champion(model.name, int(model.aliases[ALIAS])) for model in models if ALIAS in model.aliases]


def champion_named(workspace: Folder, name: str) -> Champion:
    promoted = {champion.name: champion for champion in champions(workspace)}
    if name not in promoted:
        is_study = name in study_uids(workspace)
        hint = f"Run wavesweep promote {name}, or give its best/ folder." if is_study else suggest(name, promoted)
        raise InputError(f"{name}: neither a bundle's folder nor a promoted model in {workspace}. {hint}")
    return promoted[name]


@contextmanager
def fetched(workspace: Folder, champion: Champion) -> Iterator[Folder]:
    """The champion's bundle, in a folder that lasts as long as the block."""
    client = connect(workspace)
    from mlflow.artifacts import download_artifacts

    from wavesweep.tracking.logged_model import bundle_in

    with tempfile.TemporaryDirectory() as folder:
        with _reported(workspace):
            uri = client.get_model_version_download_uri(champion.name, str(champion.version))
            bundle = bundle_in(download_artifacts(uri, dst_path=folder, tracking_uri=client.tracking_uri))
        yield bundle
