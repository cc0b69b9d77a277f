"""Run a study from wherever its record stands to its conclusion."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout

import torch

from wavesweep.cluster.joined import joined_ray
from wavesweep.core.console import progress_bars, say
from wavesweep.core.errors import RunError
from wavesweep.core.folder import Folder
from wavesweep.core.stopping import deferred_stop
from wavesweep.core.workspace import BEST_FOLDER
from wavesweep.evaluation.frame_store import drop_unused_frames
from wavesweep.evaluation.summary import SUMMARY_FILE, Summary
from wavesweep.report.data_wording import data_sentences
from wavesweep.study.budget import Budget
from wavesweep.study.coordinator import AllFailedError, Coordinator
from wavesweep.study.data_summary import splits_csv
from wavesweep.study.definition import Definition
from wavesweep.study.home import FAILED_FILE, LEDGER_FILE, SPLITS_FILE, claim, refuse_if_running, settle
from wavesweep.study.job import Job
from wavesweep.study.outputs import write_outputs
from wavesweep.study.preflight import Preflight, preflight
from wavesweep.study.record import Record
from wavesweep.study.resources import Allotment
from wavesweep.study.starts import keep_starts
from wavesweep.study.watcher import Watcher
from wavesweep.study.worker import Worker
from wavesweep.tracking.mirror import Mirror


def run_study(
    definition: Definition,
    workspace: Folder,
    fresh: bool = False,
    inline: bool = False,
    started: float | None = None,
    address: str | None = None,
) -> Summary:
    """`inline` trains in this process, one job at a time, with no Ray. `started` is on the monotonic clock."""
    started = started or time.monotonic()
    name = definition.file.name
    refuse_if_running(workspace, name)
    with ExitStack() as held:
        held.enter_context(redirect_stdout(sys.stderr))  # Ray tells of nodes there, and it is for results
        if address:
            held.enter_context(joined_ray(address))
        checked = preflight(definition, workspace, bool(address))  # before anything in the workspace is touched
        definition = checked.definition
        for sentence in data_sentences(checked.outline.data):
            say(sentence)
        held.callback(drop_unused_frames)
        check_claim = held.enter_context(claim(workspace, name))
        uid = settle(workspace, definition, checked.problem, fresh)
        (workspace / name).write(LEDGER_FILE, checked.ledger.pack())
        keep_starts(workspace / name, checked.starts)
        (workspace / name).write(SPLITS_FILE, splits_csv(checked.problem))
        with (
            closing(Record(workspace / name, uid, definition.space, checked.problem.goal.objectives)) as record,
            Mirror(
                workspace, name, uid, checked.outline.data.synthetic, definition.space.describe(), record.trials
            ) as mirror,
        ):
            summary = _advance(checked, workspace, record, mirror, inline, started, check_claim)
            mirror.publish(summary)
    return summary


def _advance(
    checked: Preflight,
    workspace: Folder,
    record: Record,
    mirror: Mirror,
    inline: bool,
    started: float,
    check_claim: Callable[[], None],
) -> Summary:
    definition, problem = checked.definition, checked.problem
    folder = workspace / definition.file.name
    budget = Budget(record, definition.trials_per_cell, definition.file.search.minutes, started)
    bars = progress_bars()
    watcher = Watcher(bars, mirror, problem.goal.score, definition.space.searched, checked.outline.trials)
    coordinator = Coordinator(
        definition, problem, folder, record, budget, watcher, None if inline else checked.allotment
    )
    watcher.resumed(record.trials)
    if inline:  # training imports libraries in this process, and two threads doing so can meet a half-made module
        mirror.wait()

    def tick() -> None:
        if budget.is_due:
            check_claim()
            budget.save()

    def basis() -> list[object]:
        """All that a conclusion depends on. While it stays the same, the test data is not read again."""
        file = definition.file
        asked = [file.confirm.model_dump(), file.decision.model_dump(), file.data.breakdown, problem.goal.limits]
        return [len(record.trials), len(record.reruns), *asked]

    try:
        first = coordinator.next_job()
        is_written = folder.exists(SUMMARY_FILE) and folder.exists(BEST_FOLDER)
        if first is None and is_written and record.notes.get("concluded") == basis():
            bound = "trials" if len(record.trials) >= (checked.outline.trials or math.inf) else "minutes"
            say(f"This study is finished. Raise search.{bound} to extend it.")
            return Summary.read(workspace, definition.file.name)
        record.note("concluded", None)
        if first:
            with bars, closing(coordinator.shelf):
                (_run_inline if inline else _run_on_ray)(coordinator, first, checked.allotment, tick)
        summary = write_outputs(coordinator, coordinator.selection.has_winner())
        budget.save()
        record.note("concluded", basis())
    except AllFailedError:
        coordinator.abandon_running()
        folder.write(FAILED_FILE, "Every trial failed, so the next run starts anew.\n")
        write_outputs(coordinator, with_winner=False)
        raise
    if summary.best is None:
        raise RunError(
            f"{folder}: no trial that may win finished within search.limits, so there is no winner. See why in "
            "report.html, then loosen the limits or raise search.trials, and run it again."
        )
    return summary


def _run_on_ray(coordinator: Coordinator, first: Job, allotment: Allotment, tick: Callable[[], None]) -> None:
    from wavesweep.study.tune_runner import run_on_ray

    with deferred_stop() as check_stop:

        def check_and_tick() -> None:
            check_stop()
            tick()

        run_on_ray(coordinator, first, allotment, check_and_tick)


def _run_inline(coordinator: Coordinator, first: Job, allotment: Allotment, tick: Callable[[], None]) -> None:
    threads = torch.get_num_threads()
    worker = Worker(coordinator.problem, allotment.share)
    job: Job | None = first
    try:
        with torch.random.fork_rng(devices=[]):  # a notebook's own random numbers go on as they were
            while job:
                worker.begin(job)
                while coordinator.report(job.key, worker.step()):
                    tick()
                job = coordinator.next_job()
    finally:
        torch.set_num_threads(threads)
