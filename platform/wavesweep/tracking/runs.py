"""A study's runs in MLflow: one parent, and exactly one for each trial. Writing a thing twice changes nothing."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import LifecycleStage, Metric, Param, Run, RunTag, ViewType
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from wavesweep.core.folder import Folder
from wavesweep.core.workspace import BEST_FOLDER
from wavesweep.evaluation.intervals import Estimate
from wavesweep.evaluation.metrics import COSTS
from wavesweep.evaluation.summary import SYNTHETIC_NOTICE, Summary
from wavesweep.evaluation.trial import Trial
from wavesweep.tracking.experiment import end_running_runs, open_experiment
from wavesweep.tracking.logged_model import log_bundle

TRIAL_TAG, STATUS_TAG, STUDY_TAG = "wavesweep.trial", "wavesweep.status", "wavesweep.study"
RUN_STATUS = {"running": "RUNNING", "complete": "FINISHED", "pruned": "FINISHED", "failed": "FAILED"}
LOGGED_FILES = ("report.html", "summary.json", "trials.csv", "cells.csv")
LONGEST_VALUE = 6000


@dataclass
class _Written:
    run_id: str
    run_status: str = "RUNNING"
    epochs: int = 0
    final: Mapping[str, float] | None = None
    deleted: bool = False


class StudyRuns:
    def __init__(self, client: MlflowClient, workspace: Folder, name: str, uid: str, synthetic: bool) -> None:
        self.client, self.folder, self.name = client, workspace / name, name
        self.experiment_id = open_experiment(client, workspace, name, uid)
        self._tags = {"mlflow.note.content": SYNTHETIC_NOTICE, "wavesweep.data": "synthetic"} if synthetic else {}
        self._written: dict[int, _Written] = {}
        parent = None
        for run in self._stored_runs():
            tags, metrics, deleted = run.data.tags, run.data.metrics, run.info.lifecycle_stage == LifecycleStage.DELETED
            if TRIAL_TAG in tags:
                final = metrics if tags.get(STATUS_TAG, "running") != "running" else None
                epochs = int(metrics.get("epoch", 0))
                self._written[int(tags[TRIAL_TAG])] = _Written(run.info.run_id, run.info.status, epochs, final, deleted)
            elif STUDY_TAG in tags:
                parent = run
                if deleted:
                    client.restore_run(run.info.run_id)
        self.is_new = parent is None
        parent = parent or client.create_run(self.experiment_id, tags={STUDY_TAG: uid} | self._tags, run_name=name)
        self.parent_id: str = parent.info.run_id

    def begin(self, space: Mapping[str, Any]) -> None:
        self.client.update_run(self.parent_id, status="RUNNING")
        # MLflow allows only some characters in a key, and a candidate's name may hold any.
        params = {re.sub(r"[^\w.\- ]", "_", path.replace(": ", "."))[:250]: value for path, value in space.items()}
        if not self.client.get_run(self.parent_id).data.params:  # MLflow would take 1 and 1.0 for a forbidden change
            self.client.log_batch(self.parent_id, params=_params(params))

    def write(self, trial: Trial) -> None:
        if trial.id not in self._written:
            tags = {TRIAL_TAG: str(trial.id), "mlflow.parentRunId": self.parent_id} | self._tags
            run = self.client.create_run(self.experiment_id, tags=tags, run_name=f"trial-{trial.id}")
            self._written[trial.id] = _Written(run.info.run_id)
        written = self._written[trial.id]
        if written.deleted:  # by the user, in the UI
            return
        metrics = []
        for epoch, row in enumerate(trial.history[written.epochs :], written.epochs + 1):
            named = {name if name.startswith("train_") else f"validation_{name}": value for name, value in row.items()}
            metrics += _metrics(named | {"epoch": epoch}, epoch)
        params = [] if written.epochs or written.final is not None else _params(trial.params | {"seed": trial.seed})
        tags = {}
        if trial.status != "running":
            final = trial.metrics | {"seconds": trial.seconds}
            metrics += _metrics({k: v for k, v in final.items() if (written.final or {}).get(k) != v})
            if written.final is None:
                tags = {STATUS_TAG: trial.status, "wavesweep.cause": trial.error or trial.reason or ""}
                params += _params({f"chosen.{path}": value for path, value in trial.chosen.items()})
            written.final = final
        if metrics or params or tags:
            self.client.log_batch(written.run_id, metrics, params, [RunTag(*tag) for tag in tags.items() if tag[1]])
        written.epochs = max(written.epochs, len(trial.history))
        if written.run_status != RUN_STATUS[trial.status]:
            written.run_status = RUN_STATUS[trial.status]
            end = self.client.update_run if trial.status == "running" else self.client.set_terminated
            end(written.run_id, status=written.run_status)

    def publish(self, summary: Summary) -> str | None:
        """The study's results, on the parent run. Gives the id of the winner's logged model."""
        # The client remembers a run's folder by its id, which a moved or copied workspace shares with the original.
        parent = self.client.get_run(self.parent_id)
        artifacts = get_artifact_repository(parent.info.artifact_uri, self.client.tracking_uri)
        for name in filter(self.folder.exists, LOGGED_FILES):
            with self.folder.on_disk(name) as folder:
                artifacts.log_artifact(str(folder / name))
        if not (best := summary.best):
            return None
        results = {f"best_validation_{name}": value for name, value in best.validation.items()}
        results |= {f"best_{name}": best.costs[name] for name in COSTS} | {"best_trial": best.trial}
        if best.test:
            results |= {"test_accuracy": best.test.accuracy, "test_balanced_accuracy": best.test.balanced_accuracy}
            results |= dict(zip(("test_interval_low", "test_interval_high"), best.test.interval, strict=True))
            if found := best.test.screening:
                results |= {f"test_{name}": each.value for name, each in found if isinstance(each, Estimate)}
            if heard := best.test.listening:
                results |= {"test_misses": heard.misses.value, "test_false_alarms_per_hour": heard.per_hour.value}
        stored = parent.data.metrics
        changed = {name: value for name, value in results.items() if stored.get(name) != value}
        self.client.log_batch(self.parent_id, _metrics(changed))
        return self.log(self.folder / BEST_FOLDER)

    def log(self, bundle: Folder) -> str:
        return log_bundle(self.client, self.experiment_id, self.parent_id, bundle, self._tags)

    def end(self, status: str) -> None:
        self.client.set_terminated(self.parent_id, status)
        end_running_runs(self.client, self.experiment_id, "KILLED")

    def _stored_runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs([self.experiment_id], run_view_type=ViewType.ALL, page_token=token)
            yield from page
            if not (token := page.token):
                return


def _metrics(values: Mapping[str, float], step: int = 0) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, float(value), now, step) for name, value in values.items() if math.isfinite(value)]


def _params(values: Mapping[str, Any]) -> list[Param]:
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
    return [Param(name, text[:LONGEST_VALUE]) for name, text in texts.items()]
