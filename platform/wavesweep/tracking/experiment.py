"""Find or make the MLflow experiment of a study. It follows the study's uid, and takes the study's name."""

from mlflow import MlflowClient
from mlflow.entities import Experiment, LifecycleStage, ViewType

from wavesweep.core.folder import Folder
from wavesweep.core.workspace import study_uids
from wavesweep.tracking.artifacts import artifact_uri

UID_TAG = "wavesweep.uid"


def open_experiment(client: MlflowClient, workspace: Folder, name: str, uid: str) -> str:
    is_local = client.tracking_uri.startswith("sqlite:")
    found = client.search_experiments(ViewType.ALL, filter_string=f"tags.`{UID_TAG}` = '{uid}'")
    own = found[0] if found else None
    holder = client.get_experiment_by_name(name)
    if holder and holder.tags.get(UID_TAG) != uid:
        folder_of = {other: folder for folder, other in study_uids(workspace).items()}
        if is_local or holder.tags.get(UID_TAG) in folder_of:
            _move_aside(client, holder, folder_of.get(holder.tags.get(UID_TAG, ""), f"{name}-{holder.experiment_id}"))
        else:  # someone else's, on a shared server
            name = f"{name}-{uid[:8]}"
    if own is None:
        tags = {UID_TAG: uid, "mlflow.experimentKind": "custom_model_development"}  # which opens the UI on runs
        return client.create_experiment(name, artifact_uri(uid) if is_local else None, tags)
    _restore(client, own)
    if own.name != name:
        client.rename_experiment(own.experiment_id, name)
    return own.experiment_id


def end_running_runs(client: MlflowClient, experiment_id: str, status: str) -> None:
    while runs := client.search_runs([experiment_id], "attributes.status = 'RUNNING'"):
        for run in runs:
            client.set_terminated(run.info.run_id, status)


def _restore(client: MlflowClient, experiment: Experiment) -> None:
    if experiment.lifecycle_stage == LifecycleStage.DELETED:
        client.restore_experiment(experiment.experiment_id)


def _move_aside(client: MlflowClient, experiment: Experiment, name: str) -> None:
    _restore(client, experiment)  # a deleted experiment keeps its name, and cannot be renamed
    if client.get_experiment_by_name(name):
        name = f"{name}-{experiment.experiment_id}"
    if UID_TAG in experiment.tags:
        end_running_runs(client, experiment.experiment_id, "KILLED")
    client.rename_experiment(experiment.experiment_id, name)
    if experiment.lifecycle_stage == LifecycleStage.DELETED:
        client.delete_experiment(experiment.experiment_id)
