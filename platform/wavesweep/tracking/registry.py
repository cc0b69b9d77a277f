"""Champions. The MLflow registry is the only record of which model is promoted."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from wavesweep.core.claims import workspace_lock
from wavesweep.core.errors import InputError, RunError, describe, suggest
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned
from wavesweep.core.workspace import STUDY_FILE, study_uids
from wavesweep.evaluation.summary import Summary
from wavesweep.tracking.client import connect, has_store

if TYPE_CHECKING:
    from mlflow import MlflowClient

ALIAS = "champion"
LOCK = ".registry"  # no study's name can start so
LINE_TAG, VALIDATION_TAG = "wavesweep.champions", "wavesweep.validation"
CHAMPIONS_REMEMBERED = 100
OURS_TAG = "wavesweep.model"


@dataclass(frozen=True)
class Champion:
    name: str
    version: int


@dataclass(frozen=True)
class Validation:
    data: str
    """Equal where two models were scored on the same recordings."""
    scores: dict[str, float]


@contextmanager
def _reported(workspace: Folder) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("mlflow", "sqlalchemy")):
            raise RunError(f"{workspace}: MLflow failed ({describe(error)}). Check its store.") from error
        raise


def crown(workspace: Folder, summary: Summary, bundle: Folder, validation: Validation) -> Champion:
    """Make one of a study's bundles the champion. The same bundle keeps its version."""
    name = summary.name
    with _reported(workspace):
        client = connect(workspace)
        from wavesweep.tracking.runs import StudyRuns

        uid = read_versioned(workspace / name, STUDY_FILE, WORKSPACE_FORMAT)["uid"]
        runs = StudyRuns(client, workspace, name, uid, summary.data.synthetic)
        if runs.is_new:  # MLflow's store was lost
            runs.publish(summary)
            runs.end("FINISHED")
        model_id = runs.log(bundle)
        named = f"name = '{name}'"  # a study's name holds no quote
        if not client.search_registered_models(named):
            client.create_registered_model(name)
        client.set_registered_model_tag(name, OURS_TAG, "true")
        # Not a models:/ URI, which MLflow would look up in its global store instead of this one.
        source = client.get_logged_model(model_id).artifact_location
        same = [version for version in client.search_model_versions(named) if version.source == source]
        version = (
            same[0] if same else client.create_model_version(name, source, runs.parent_id, model_id=model_id)
        ).version
        client.set_model_version_tag(name, version, VALIDATION_TAG, json.dumps(asdict(validation)))
        _set_line(client, name, [*_line(client, name), int(version)])
    return Champion(name, int(version))


def roll_back(workspace: Folder, name: str) -> Champion:
    """Each call goes one champion further back."""
    current = champion_named(workspace, name)
    with workspace_lock(workspace, LOCK), _reported(workspace):
        client = connect(workspace)
        existing = {int(each.version) for each in client.search_model_versions(f"name = '{current.name}'")}
        if not (earlier := [version for version in _line(client, name)[:-1] if version in existing]):
            raise InputError(f"{name}: version {current.version} had no champion before it. Promote another model.")
        _set_line(client, name, earlier)
    return Champion(name, earlier[-1])


def _line(client: MlflowClient, name: str) -> list[int]:
    """The champions so far, ending with the present one, whose alias someone may have moved in MLflow's pages."""
    model = client.get_registered_model(name)
    present = [int(model.aliases[ALIAS])] if ALIAS in model.aliases else []
    return [version for version, _ in groupby([*json.loads(model.tags.get(LINE_TAG, "[]")), *present])]


def _set_line(client: MlflowClient, name: str, line: list[int]) -> None:
    client.set_registered_model_tag(name, LINE_TAG, json.dumps(line[-CHAMPIONS_REMEMBERED:]))
    client.set_registered_model_alias(name, ALIAS, str(line[-1]))


def validation_of(workspace: Folder, champion: Champion) -> Validation | None:
    with _reported(workspace):
        tags = connect(workspace).get_model_version(champion.name, str(champion.version)).tags
    return Validation(**json.loads(tags[VALIDATION_TAG])) if VALIDATION_TAG in tags else None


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
