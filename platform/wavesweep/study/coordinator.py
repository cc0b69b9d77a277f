"""Decides what trains next and records what comes back. It knows nothing of Ray."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from wavesweep.bundle.store import load_bundle
from wavesweep.core.errors import RunError
from wavesweep.core.folder import Folder
from wavesweep.evaluation.costs import latency_ms
from wavesweep.study.budget import Budget
from wavesweep.study.definition import Definition
from wavesweep.study.distributions import label
from wavesweep.study.job import Job, Progress
from wavesweep.study.problem import Problem
from wavesweep.study.race import Race
from wavesweep.study.ranking import LATENCY
from wavesweep.study.record import Record
from wavesweep.study.resources import Allotment
from wavesweep.study.selection import Selection, search_job
from wavesweep.study.shelf import Shelf
from wavesweep.study.starts import stored_starts
from wavesweep.study.tuning import Tuning
from wavesweep.study.watcher import Watcher

ATTEMPTS = 3
FIRST_FEW = 5
MOST_FIRST_FEW = 12
STRATEGIES = {"tune": Tuning, "race": Race}

Plan = Iterator[Job | None]
"""None means that nothing can start until a running job ends."""


class AllFailedError(RunError):
    pass


class Coordinator:
    def __init__(
        self,
        definition: Definition,
        problem: Problem,
        folder: Folder,
        record: Record,
        budget: Budget,
        watcher: Watcher,
        allotment: Allotment | None,
    ) -> None:
        """With no `allotment`, jobs run one at a time."""
        self.definition, self.problem, self.folder, self.record = definition, problem, folder, record
        self.budget, self.watcher, self.allotment = budget, watcher, allotment
        self.shelf = Shelf(folder)
        self.selection = Selection(definition, problem, record)
        strategy = STRATEGIES[definition.file.search.strategy]
        self.strategy = strategy(definition, self.selection, budget, stored_starts(folder), lambda: self.slots)
        self.running: dict[str, Job] = {}
        self.done = False
        self._retries: deque[Job] = deque()
        self._deaths: Counter[str] = Counter()
        self._furthest: Counter[str] = Counter()
        self._plan = self._stages()

    @property
    def slots(self) -> int:
        return self.allotment.slots if self.allotment else 1

    def next_job(self) -> Job | None:
        """None means wait, unless `done` is set."""
        # A last attempt runs alone, since it may have been its neighbour that filled the memory.
        if len(self.running) >= self.slots or any(self._is_last_attempt(key) for key in self.running):
            return None
        if self._retries:
            if self.running and self._is_last_attempt(self._retries[0].key):
                return None
            job: Job | None = self._retries.popleft()
        else:
            try:
                job = next(self._plan)
            except StopIteration:
                self.done = True
                return None
        if not job:
            return None
        self.running[job.key] = job
        self.watcher.started(job)
        return replace(job, checkpoint=self.shelf.checkpoint(job.key))

    def report(self, key: str, progress: Progress) -> bool:
        """Whether the job goes on."""
        job = self.running[key]
        if "status" in progress.fields:
            self.shelf.keep_results(key, progress.files)
        else:
            self.shelf.keep_checkpoint(key, progress.files)
        trial = job.trial
        if progress.files and progress.first_epoch + len(progress.rows) > self._furthest[key]:
            # A job that gets further is not what kills its workers. Ray may see a lost node only after their deaths.
            self._furthest[key], self._deaths[key] = progress.first_epoch + len(progress.rows), 0
        trial.history = trial.history[: progress.first_epoch] + progress.rows
        for name, value in progress.fields.items():
            setattr(trial, name, value)
        if trial.status == "running" and job.is_search:
            trial.reason = self.strategy.stop_reason(trial)
            if trial.reason:
                best = trial.history[trial.best_epoch - 1] if trial.best_epoch else {}
                trial.metrics = {name: value for name, value in best.items() if "train_" not in name} | trial.metrics
                trial.status = "pruned"
        if trial.status == "running":
            self.watcher.advanced(job)
            return True
        self._finish(job)
        return False

    def worker_died(self, key: str, cause: str, lost_node: bool = False) -> None:
        job = self.running[key]
        self._deaths[key] += not lost_node  # which says nothing about the job
        if self._deaths[key] < ATTEMPTS:
            self._retries.append(self.running.pop(key))
            self.watcher.retrying(job, cause)
        else:
            job.trial.status, job.trial.error = "failed", f"Its worker died {ATTEMPTS} times: {cause}"
            self._finish(job)

    def abandon_running(self) -> None:
        for job in [search_job(trial) for trial in self.record.trials if trial.status == "running"]:
            job.trial.status, job.trial.reason = "pruned", "Stopped, because the trials before it all failed."
            self.record.finish(job.trial)
            self.watcher.finished(job)

    def _is_last_attempt(self, key: str) -> bool:
        is_cluster = self.allotment and self.allotment.is_cluster  # where every other node would wait for it
        return self._deaths[key] == ATTEMPTS - 1 and not is_cluster

    def _finish(self, job: Job) -> None:
        job.trial.ended_at = round(self.budget.elapsed, 3)
        if job.is_search:
            self.record.finish(job.trial)
        elif job.trial.status == "pruned":  # cut short by time; it runs again if more is granted
            job.trial.has_model = False
        else:
            self.record.finish_rerun(job.key, job.trial)
        self.shelf.clear(job.key, keep_results=job.trial.has_model)
        del self.running[job.key]
        self.watcher.finished(job)
        if job.trial.status == "failed":
            self._stop_if_all_fail(max(FIRST_FEW, min(len(self.strategy.lanes), MOST_FIRST_FEW)))

    def _stop_if_all_fail(self, enough: int) -> None:
        trials = self.record.trials
        if any(trial.epochs and trial.status != "failed" for trial in trials):
            return
        if len(failed := [trial for trial in trials if trial.status == "failed"]) >= enough:
            count = "The only trial" if len(failed) == 1 else f"All of the first {len(failed)} trials"
            raise AllFailedError(f"{count} failed. The error of trial {failed[0].id}: {failed[0].error}")

    def _stages(self) -> Plan:
        yield from self._search()
        yield from self._wait()
        self.budget.close_search()
        self._stop_if_all_fail(1)
        if self.problem.goal.needs(LATENCY):
            self._measure_latencies()
        if not self.selection.has_winner():
            return
        yield from self._confirm()
        yield from self._wait()
        refits = {job.key: job for job in self.selection.final_jobs() if job.refit}
        yield from (job for job in refits.values() if not self.selection.finished(job))
        yield from self._wait()

    def _wait(self) -> Plan:
        while self.running:
            yield None

    def _search(self) -> Plan:
        for trial in [each for each in self.record.trials if each.status == "running"]:
            yield replace(search_job(trial), deadline=self.budget.deadline())
        for new in () if self.budget.search_closed else self.strategy.trials():
            if not new:
                yield None
            elif new.status == "running":
                yield replace(search_job(new), deadline=self.budget.deadline())
            else:
                self.watcher.finished(search_job(new))

    def _confirm(self) -> Plan:
        for job, seconds in self.selection.confirmations():
            if job.key not in self.record.reruns:
                # One seed is worth a late end of the refits.
                is_first = job.trial.seed == self.selection.seeds[0]
                if not self.budget.allows(seconds, 0 if is_first else self.strategy.refit_seconds(seconds)):
                    return
                yield replace(job, deadline=self.budget.deadline())

    def _measure_latencies(self) -> None:
        """With every worker idle. Trials of one architecture share a figure, so that noise cannot rank them."""
        self.watcher.be_quiet()
        measured = dict(self.record.notes.get("latencies", {}))
        by_architecture: dict[str, float] = {}
        for trial in (each for each in self.record.trials if each.has_model):
            spec = self.problem.spec(trial.params)
            architecture = label([spec.encoder, spec.classifier, trial.metrics["classifier_bytes"]])
            if str(trial.id) in measured:
                by_architecture[architecture] = trial.metrics[LATENCY]
                continue
            if architecture not in by_architecture:
                by_architecture[architecture] = latency_ms(load_bundle(self.folder / search_job(trial).key, True)[1])
            measured[str(trial.id)] = {LATENCY: by_architecture[architecture]}
            trial.metrics |= measured[str(trial.id)]
            self.watcher.remeasured(trial)
        self.record.note("latencies", measured)
