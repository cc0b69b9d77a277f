"""Keep MLflow in step with a study's record, from a thread, so that training never waits for it."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self

from wavesweep.core.console import say
from wavesweep.core.errors import RunError, describe
from wavesweep.core.folder import Folder
from wavesweep.evaluation.summary import Summary
from wavesweep.evaluation.trial import Trial
from wavesweep.tracking.client import connect

if TYPE_CHECKING:
    from wavesweep.tracking.runs import StudyRuns

BATCH_SECONDS = 2.0
RETRY_SECONDS = 5.0


class Mirror:
    """After any fault it reads MLflow again and fills in what is missing, so none can stop a study or double a run."""

    def __init__(
        self, workspace: Folder, name: str, uid: str, synthetic: bool, space: Mapping[str, Any], trials: list[Trial]
    ) -> None:
        self._study, self._space = (workspace, name, uid, synthetic), space
        self._latest = {trial.id: trial.model_copy() for trial in trials}
        self._unwritten: set[int] = set()
        self._lock = threading.Lock()
        self._hurry = threading.Event()
        self._runs: StudyRuns | None = None
        self._thread = ThreadPoolExecutor(1, "mlflow")
        self._queued = self._is_behind = False

    def update(self, trial: Trial) -> None:
        with self._lock:
            self._latest[trial.id] = trial.model_copy()
            self._unwritten.add(trial.id)
            if not self._queued:
                self._queued = True
                self._thread.submit(self._write_batch)

    def wait(self) -> None:
        self._finish_with(lambda runs: None)

    def publish(self, summary: Summary) -> None:
        if error := self._finish_with(lambda runs: runs.publish(summary)):
            raise RunError(
                f"The results are in {self._study[0] / self._study[1]}, but MLflow could not be written "
                f"({describe(error)}). Run the same command again to fill it in; nothing is trained twice."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        status = "FINISHED" if kind is None else "KILLED" if issubclass(kind, KeyboardInterrupt) else "FAILED"
        if error := self._finish_with(lambda runs: runs.end(status)):
            say(f"MLflow is behind ({describe(error)}). The next run of this command brings it up to date.")
        self._thread.shutdown()

    def _write_batch(self) -> None:
        self._hurry.wait(BATCH_SECONDS)
        self._queued = False
        if error := self._attempt(lambda runs: None):
            if not self._is_behind:
                say(
                    f"MLflow cannot be written ({describe(error)}). Training goes on, and its runs are filled in later."
                )
            self._hurry.wait(RETRY_SECONDS)
        self._is_behind = bool(error)

    def _finish_with(self, action: Callable[[StudyRuns], object]) -> Exception | None:
        self._hurry.set()
        try:
            # Twice, since the first failure may only show that an experiment was deleted under us.
            return self._thread.submit(lambda: self._attempt(action) and self._attempt(action)).result()
        finally:
            self._hurry.clear()

    def _attempt(self, action: Callable[[StudyRuns], object]) -> Exception | None:
        try:
            runs = self._runs or self._open()
            with self._lock:
                trials = [self._latest[number] for number in sorted(self._unwritten)]
                self._unwritten.clear()
            for trial in trials:
                runs.write(trial)
            action(runs)
        except Exception as error:
            self._runs = None
            return error
        return None

    def _open(self) -> StudyRuns:
        client = connect(self._study[0])
        from wavesweep.tracking.runs import StudyRuns

        self._runs = StudyRuns(client, *self._study)
        self._runs.begin(self._space)
        with self._lock:
            self._unwritten.update(self._latest)
        return self._runs
