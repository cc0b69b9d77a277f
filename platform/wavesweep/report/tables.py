"""A study's tables, for the terminal, the report and CSV files."""

from dataclasses import dataclass

import numpy as np

from wavesweep.core.spreadsheet import to_csv
from wavesweep.evaluation.assessment import Assessment
from wavesweep.evaluation.data_summary import DataSummary
from wavesweep.evaluation.intervals import Difference, Estimate
from wavesweep.evaluation.metrics import COSTS
from wavesweep.evaluation.review import Review
from wavesweep.evaluation.summary import Best, Spread, Summary
from wavesweep.evaluation.trial import CANDIDATE, PASSES, Params, Trial
from wavesweep.report.wording import describe_params, exact, named_settings, short_names, show, spoken


@dataclass(frozen=True)
class Entry:
    text: str
    number: float | None = None
    """What a column sorts by, where it holds numbers."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Entry]]
    highlighted: int | None = None


def entry(value: object) -> Entry:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return Entry("" if value is None else show(value), float(value) if is_number else None)  # type: ignore[arg-type]


def percent(value: float | None) -> Entry:
    return Entry("" if value is None else f"{value:.1%}", value)


def spread(values: Spread | None) -> Entry:
    return Entry(str(values or ""), values.mean if values else None)


def points(gap: Difference | None) -> str:
    if gap is None:
        return ""
    low, high = (100 * end for end in gap.interval)
    judged = "a clear difference" if gap.is_clear else "cannot be told apart"
    return f"{100 * gap.mean:.1f} ({low:.1f} to {high:.1f}): {judged}"


def leaderboard(summary: Summary, narrow: bool = False) -> Table:
    """The winner first, then the other trials by their scores in the search. `narrow` suits a terminal."""
    winner = summary.best.trial if summary.best else None
    confirmed = {
        each.trial: each.scores for each in summary.finalists if each.seeds[0] != summary.trials[each.trial].seed
    }
    costs = [cost for cost in COSTS if cost == "parameters" or cost in (*summary.objectives, *summary.limits)]
    is_race = summary.strategy == "race"
    # A race's candidates search dozens of settings between them, which trials.csv has.
    settings = short_names(each for each in summary.searched if each == CANDIDATE or not is_race)
    length = ["round", "passes"] if is_race else ["epochs"]
    names = [*length, "settings"] if narrow else [*settings.values(), *length, "seconds", "status"]
    merits = [each for each in summary.objectives if each not in (summary.score, *COSTS)]
    header = ["trial", spoken(summary.score), *["new seeds"] * bool(confirmed), *map(spoken, merits + costs), *names]
    rows = []
    for number in sorted(summary.ranking, key=lambda number: number != winner):
        trial = summary.trials[number]
        row = [Entry(str(number), number), percent(trial.metrics.get(summary.score))]
        row += [spread(Spread.of(confirmed.get(number, [])))] * bool(confirmed)
        row += [percent(trial.metrics.get(merit)) for merit in merits]
        row += [entry(trial.metrics.get(cost)) for cost in costs]
        passes = float(trial.epochs * trial.params.get(PASSES, 1))
        trained = [entry(trial.round + 1), entry(passes)] if is_race else [entry(trial.epochs)]
        if narrow:
            row += [*trained, Entry(describe_params(trial.params, named_settings(summary.searched)))]
        else:
            row += [entry(trial.params.get(path)) for path in settings]
            row += [*trained, entry(trial.seconds), Entry(_note(summary, trial))]
        rows.append(row)
    return Table(header, rows, None if winner is None else 0)


def _note(summary: Summary, trial: Trial) -> str:
    over = [cost for cost, bound in summary.limits.items() if trial.metrics.get(cost, 0) > bound]
    notes = [f"failed: {trial.error}" if trial.error else trial.reason or trial.status]
    notes += [f"over the limit on {spoken(cost)}" for cost in over if not trial.reason]
    notes += [f"its kernel is nearly {trial.collapse}"] * bool(trial.collapse)
    notes += ["on the Pareto front"] * (trial.id in summary.pareto)
    return ", ".join(notes + [f"test fold {trial.test_fold}"] * bool(summary.data.test_folds))


def finalists(summary: Summary) -> Table:
    rows = []
    for each in summary.finalists:
        text = points(each.behind_winner) or (f"failed on a new seed: {each.error}" if each.error else "wins")
        settings = describe_params(summary.trials[each.trial].params, named_settings(summary.searched))
        fold = [entry(each.test_fold)] * bool(summary.data.test_folds)
        rows.append([entry(each.trial), *fold, spread(Spread.of(each.scores)), Entry(text), Entry(settings)])
    header = ["trial", *["test fold"] * bool(summary.data.test_folds), spoken(summary.score)]
    return Table([*header, "points behind the winner (95% interval)", "settings"], rows)


def encoders(summary: Summary) -> Table:
    is_race, rows = summary.strategy == "race", []
    for each in summary.encoders:
        trial = summary.trials[each.trial]
        model_bytes = trial.metrics["encoder_bytes"] + trial.metrics["classifier_bytes"]
        row = [Entry(each.kind), Entry(trial.params["classifier.kind"]), percent(each.score)]
        row += [Entry(points(each.behind_winner)), *[entry(trial.round + 1)] * is_race, entry(round(trial.seconds))]
        rows.append([*row, *map(entry, [model_bytes / 1000, trial.metrics["code_bytes"] / 1000, each.latency_ms])])
    header = ["encoder", "with", spoken(summary.score), "points behind (95% interval)", *["round"] * is_race]
    return Table([*header, "seconds", "model KB", "code KB", "ms"], rows, highlighted=0)


def grid_paths(grid: list[Params]) -> list[str]:
    return list(dict.fromkeys(path for cell in grid for path in cell))


def grid_tables(summary: Summary) -> dict[str, Table]:
    """For each grid, how the trials with each of its values did."""
    tables = {}
    for path in grid_paths(summary.grid):
        groups: dict[str, list[Trial]] = {exact(cell[path]): [] for cell in summary.grid if path in cell}
        for trial in (each for each in summary.trials if path in summary.grid[each.cell]):
            groups[exact(summary.grid[trial.cell][path])].append(trial)
        rows = []
        for value, trials in groups.items():
            scores = [trial.metrics[summary.score] for trial in trials if trial.status == "complete"]
            counts = [entry(len(trials)), entry(len(scores))]
            rows.append([Entry(value), percent(max(scores, default=None)), spread(Spread.of(scores)), *counts])
        tables[path] = Table([short_names([path])[path], "best", "mean ± deviation", "trials", "complete"], rows)
    return tables


def cells(summary: Summary) -> Table:
    names = short_names(grid_paths(summary.grid))
    is_compared = any(each.first_ahead_by for each in summary.cells)
    rows = [
        [
            *(entry(each.cell.get(path)) for path in names),
            spread(each.validation),
            spread(each.test),
            Entry("{:.1%} to {:.1%}".format(*each.test_interval) if each.test_interval else ""),
            *[Entry(points(each.first_ahead_by))] * is_compared,
            entry(len(each.validation.values) if each.validation else 0),
            Entry(", ".join(map(str, each.trials))),
        ]
        for each in summary.cells
    ]
    scores = ["validation", "test", "95% interval", *["points behind the first"] * is_compared]
    return Table([*names.values(), *scores, "seeds", "best trial"], rows)


def per_class(assessment: Assessment, classes: list[str]) -> Table:
    counts = np.array(assessment.confusion)
    rows = []
    for label, right, true, named in zip(classes, counts.diagonal(), counts.sum(1), counts.sum(0), strict=True):
        shares = [(right, true), (right, named), (2 * right, true + named)]
        scores = [percent(float(part / whole) if whole else None) for part, whole in shares]
        rows.append([Entry(label), *scores, entry(int(true))])
    return Table(["class", "recall", "precision", "F1", "clips"], rows)


def estimate(found: Estimate | None) -> Entry:
    return Entry(str(found or ""), found.value if found else None)


def screening(review: Review, sensitivity: float) -> Table:
    units = {"recording": review.screening, "patient": review.patients.screening if review.patients else None}
    names = {name: spoken(name) for name in ("roc_auc", "average_precision")}
    names["specificity"] = f"specificity at {sensitivity:.0%} sensitivity, in hindsight"
    names |= {f"{name}_at_threshold": f"{name} at the model's threshold" for name in ("sensitivity", "specificity")}
    found = {f"per {unit}": each for unit, each in units.items() if each}
    rows = [[Entry(said), *(estimate(getattr(each, name)) for each in found.values())] for name, said in names.items()]
    return Table(["measure", *found], rows)


def breakdown(review: Review) -> Table:
    scores = ["accuracy", *["sensitivity", "specificity"] * bool(review.screening)]
    rows = [
        [Entry(each.column), Entry(each.value or "(empty)"), entry(each.clips)]
        + [estimate(getattr(each, score)) for score in scores]
        for each in review.breakdown
    ]
    return Table(["column", "value", "clips", *scores], rows)


def classes(data: DataSummary) -> Table:
    fields = ["train", "validation", "test", *["speakers"] * bool(data.speakers), "median_seconds"]
    rows = [[Entry(each.label), *(entry(getattr(each, field)) for field in fields)] for each in data.per_class]
    length = "median bytes" if data.input == "text" else "median seconds"
    return Table(["class", *map(spoken, fields[:-1]), length], rows)


def mistakes(best: Best) -> Table:
    is_text = any(each.text for each in best.mistakes)
    rows = [
        [*map(Entry, (each.file, each.split, each.label, each.predicted)), percent(each.confidence)]
        + [Entry(each.text)] * is_text
        for each in best.mistakes
    ]
    return Table(["file", "split", "label", "predicted", "confidence", *["text"] * is_text], rows)


def trials_csv(summary: Summary) -> str:
    fields = ["id", "status", "seed", "test_fold", "round", "epochs", "best_epoch", "seconds"]
    metrics = list(dict.fromkeys(name for trial in summary.trials for name in trial.metrics))
    paths = list(dict.fromkeys([*summary.searched, *(path for trial in summary.trials for path in trial.params)]))
    chosen = list(dict.fromkeys(path for trial in summary.trials for path in trial.chosen))
    rows = (
        [
            *(getattr(trial, field) for field in fields),
            *map(trial.metrics.get, metrics),
            *map(trial.params.get, paths),
            *map(trial.chosen.get, chosen),
            trial.error,
            trial.reason,
        ]
        for trial in summary.trials
    )
    return to_csv([*fields, *metrics, *paths, *(f"chosen.{path}" for path in chosen), "error", "reason"], rows)


def cells_csv(summary: Summary) -> str:
    paths = grid_paths(summary.grid)
    rows = (
        [
            *map(each.cell.get, paths),
            summary.score,
            *(getattr(side, part, None) for side in (each.validation, each.test) for part in ("mean", "deviation")),
            *(each.test_interval or (None, None)),
            *((gap.mean, *gap.interval) if (gap := each.first_ahead_by) else [None] * 3),
            len(each.validation.values) if each.validation else 0,
            " ".join(map(str, each.trials)),
        ]
        for each in summary.cells
    )
    results = ["validation_mean", "validation_deviation", "test_mean", "test_deviation", "test_low", "test_high"]
    results += ["behind_first", "behind_first_low", "behind_first_high"]
    return to_csv([*paths, "score", *results, "seeds", "trials"], rows)
