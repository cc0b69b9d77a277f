"""Write what a study found: the summary, its tables, the report and the winning bundle."""

import platform
from importlib.metadata import version

from wavesweep.bundle.store import bundle_files, save_seen
from wavesweep.core.folder import Folder
from wavesweep.core.workspace import BEST_FOLDER
from wavesweep.evaluation.summary import SUMMARY_FILE, Summary, Work
from wavesweep.report.page import write_report
from wavesweep.report.tables import cells_csv, trials_csv
from wavesweep.study.conclusion import Conclusion
from wavesweep.study.coordinator import Coordinator
from wavesweep.study.data_summary import summarise_data
from wavesweep.study.importance import importance
from wavesweep.study.job import CHECKPOINT_FILE

RECORDED_PACKAGES = ("wavesweep", "torch", "numpy", "av", "soxr", "ray", "optuna", "mlflow")


def write_outputs(coordinator: Coordinator, with_winner: bool) -> Summary:
    folder = coordinator.folder
    summary = _summarise(coordinator)
    if with_winner:
        coordinator.watcher.be_quiet()
        conclusion = Conclusion(coordinator.selection, folder)
        summary.best = best = conclusion.best()
        summary.finalists = conclusion.finalists()
        summary.encoders = conclusion.encoders()
        summary.cells = conclusion.cells(summary.grid)
        origin = {"study": summary.name, "trial": best.trial, "seed": best.seed, "data": summary.data.fingerprint}
        staged = folder / f".{BEST_FOLDER}"
        staged.remove()
        save_seen(staged, *conclusion.seen_digests())
        origin["synthetic"] = summary.data.synthetic
        staged.write_all(bundle_files(conclusion.model, coordinator.problem.plugins, origin))
        conclusion.save_examples()
        folder.write("predictions.csv", conclusion.predictions_csv())
        folder.remove(BEST_FOLDER)
        staged.move_to(folder / BEST_FOLDER)
    else:  # an earlier winner may break today's limits
        folder.remove(BEST_FOLDER)
        folder.remove("predictions.csv")
    summary.test_reads = coordinator.record.notes.get("test_reads", 0)
    summary.seconds = round(coordinator.budget.elapsed, 1)
    folder.remove("cells.csv")
    if summary.cells:
        folder.write("cells.csv", cells_csv(summary))
    folder.write("trials.csv", trials_csv(summary))
    folder.write(SUMMARY_FILE, summary.model_dump_json(indent=1))
    write_report(summary, folder)
    _drop_leftovers(folder)
    return summary


def _summarise(coordinator: Coordinator) -> Summary:
    file, space = coordinator.definition.file, coordinator.definition.space
    goal, trials = coordinator.problem.goal, coordinator.record.trials
    runs = [*trials, *coordinator.record.reruns.values()]
    usable = {trial.id for trial in goal.usable(trials)}
    fronts = [goal.contenders(t for t in trials if t.test_fold == fold) for fold in coordinator.selection.test_folds]
    return Summary(
        name=file.name,
        data=summarise_data(coordinator.problem),
        score=goal.score,
        objectives=goal.objectives,
        limits=goal.limits,
        strategy=file.search.strategy,
        seed=file.search.seed,
        seeds_asked=file.confirm.seeds if file.confirm.finalists else 0,
        searched=space.searched,
        grid=[cell.values for cell in space.cells],
        seconds=0,
        work=Work(epochs=sum(run.epochs for run in runs), seconds=round(sum(run.step_seconds for run in runs), 1)),
        test_reads=0,
        versions={"python": platform.python_version()} | {name: version(name) for name in RECORDED_PACKAGES},
        pareto=[trial.id for front in fronts for trial in front] if len(goal.objectives) > 1 else [],
        ranking=[t.id for t in sorted(goal.best_first(trials), key=lambda t: (t.id not in usable, not t.epochs))],
        # In a race, scores differ mostly by the time that a trial was given.
        importance=importance(space, trials, goal.score) if file.search.strategy == "tune" else {},
        trials=trials,
    )


def _drop_leftovers(folder: Folder) -> None:
    """What a kill left: half-written files, and checkpoints of jobs that are over."""
    for name in folder.walk():
        if name.endswith((f"/{CHECKPOINT_FILE}", ".partial")):
            folder.remove(name)
