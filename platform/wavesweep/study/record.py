"""The record of a study, in Optuna's storage. Everything else follows from it, and only the driver writes it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError

from wavesweep.core.claims import CONNECTION, DATABASE_VARIABLE, database_url, unreachable_database
from wavesweep.core.errors import InputError, RunError
from wavesweep.core.folder import Folder
from wavesweep.core.sqlite import sqlite_url
from wavesweep.evaluation.trial import Trial
from wavesweep.study.distributions import as_optuna, directions
from wavesweep.study.space import Space

RECORD_FILE, SERVER_NOTE_FILE = "study.db", "record.txt"
SEARCH, RERUNS = "search", "reruns"
STATES = {
    "running": TrialState.RUNNING,
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}


class Record:
    """Trials are one Optuna study. Reruns (confirmations and refits) and notes are attributes of a second."""

    def __init__(self, folder: Folder, uid: str, space: Space, objectives: list[str]) -> None:
        """A study keeps the kind of storage that it began with."""
        self.folder, self.space, self.objectives = folder, space, objectives
        self._server = None if folder.exists(RECORD_FILE) else database_url()
        with self._access():
            self._storage, names = self._on_server(uid) if self._server else self._in_file()
            self._search, self._reruns = map(self._storage.get_study_id_from_name, names)
            stored = self._storage.get_all_trials(self._search, deepcopy=False)
            self.notes: dict[str, Any] = self._storage.get_study_user_attrs(self._search)
            reruns = self._storage.get_study_user_attrs(self._reruns)
            self.trials = [Trial.model_validate(each.user_attrs["trial"]) for each in stored]
            self.reruns = {key: Trial.model_validate(values) for key, values in reruns.items()}
            self._row_ids = [each._trial_id for each in stored]
            for trial, row in zip(self.trials, stored, strict=True):
                if row.state != STATES[trial.status]:  # the driver died between the two writes of `finish`
                    self._set_state(trial)
        for trial in self.trials:
            trial.metrics |= self.notes.get("latencies", {}).get(str(trial.id), {})

    def add(self, trial: Trial) -> None:
        row = as_optuna(trial, self.space.cells[trial.cell], STATES[trial.status])
        row.user_attrs = {"trial": trial.model_dump()}
        with self._access():
            self._row_ids.append(self._storage.create_new_trial(self._search, row))
        self.trials.append(trial)

    def finish(self, trial: Trial) -> None:
        with self._access():
            self._storage.set_trial_user_attr(self._row_ids[trial.id], "trial", trial.model_dump())
            self._set_state(trial)

    def finish_rerun(self, key: str, rerun: Trial) -> None:
        with self._access():
            self._storage.set_study_user_attr(self._reruns, key, rerun.model_dump())
        self.reruns[key] = rerun

    def note(self, key: str, value: Any) -> None:
        with self._access():
            self._storage.set_study_user_attr(self._search, key, value)
        self.notes[key] = value

    def close(self) -> None:
        self._storage.remove_session()
        self._storage.engine.dispose()

    def _in_file(self) -> tuple[RDBStorage, list[str]]:
        if self.folder.exists(SERVER_NOTE_FILE):
            raise InputError(f"{self.folder}: this study's record is in PostgreSQL. Set {DATABASE_VARIABLE} as before.")
        if not self.folder.exists(RECORD_FILE):
            self.folder.write(RECORD_FILE, _empty_record(self.objectives))
        return RDBStorage(sqlite_url(Path(self.folder.locate(RECORD_FILE)))), [SEARCH, RERUNS]

    def _on_server(self, uid: str) -> tuple[RDBStorage, list[str]]:
        storage = RDBStorage(str(self._server), {"pool_pre_ping": True, "connect_args": CONNECTION})
        names = [f"{uid}/{name}" for name in (SEARCH, RERUNS)]
        if not self.folder.exists(SERVER_NOTE_FILE):
            _create_studies(storage, names, self.objectives)
            self.folder.write(SERVER_NOTE_FILE, f"The record is the Optuna study {names[0]}, in PostgreSQL.\n")
        elif names[0] not in optuna.get_all_study_names(storage):
            raise InputError(
                f"{self.folder}: the database in {DATABASE_VARIABLE} does not hold this study's record. Name the one "
                "that it began with, or start anew with --fresh."
            )
        return storage, names

    def _set_state(self, trial: Trial) -> None:
        values = [float(trial.metrics[name]) for name in self.objectives] if trial.status == "complete" else None
        self._storage.set_trial_state_values(self._row_ids[trial.id], STATES[trial.status], values)

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            yield
        except (StorageInternalError, SQLAlchemyError) as error:
            if self._server:
                raise unreachable_database(error.__cause__ or error) from None
            cause = getattr(error.__cause__, "orig", error.__cause__ or error)
            raise RunError(
                f"{self.folder.locate(RECORD_FILE)}: {cause}. Free some disk space, or restore the file from a copy, "
                "and run the same command again to go on."
            ) from error


def _create_studies(storage: RDBStorage, names: list[str], objectives: list[str]) -> None:
    for name in names:
        optuna.create_study(storage=storage, study_name=name, directions=directions(objectives), load_if_exists=True)


def _empty_record(objectives: list[str]) -> bytes:
    """Made aside, since a kill while Optuna creates its tables would leave a database that it cannot open."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, RECORD_FILE)
        storage = RDBStorage(sqlite_url(path))
        _create_studies(storage, [SEARCH, RERUNS], objectives)
        storage.engine.dispose()
        return path.read_bytes()
