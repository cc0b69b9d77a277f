"""A study's findings in plain words. The terminal and the report say the same."""

import json
from collections.abc import Iterable, Sequence

from wavesweep.evaluation.summary import SYNTHETIC_NOTICE, Best, Summary
from wavesweep.evaluation.trial import CANDIDATE, Params, Trial
from wavesweep.report.decision_wording import decision_sentences

SPOKEN = {"latency_ms": "latency (ms)", "roc_auc": "ROC AUC", "macs": "multiply-accumulates"}
MOST_SETTINGS_NAMED = 8
CURES = {"the identity": "Lower", "a constant": "Raise"}


def spoken(metric: str) -> str:
    return SPOKEN.get(metric) or metric.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def show(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return exact(value)


def exact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, where that says enough."""
    last = {path: path.removesuffix(".kind").rpartition(".")[2] for path in paths}
    return {path: name if list(last.values()).count(name) == 1 else path for path, name in last.items()}


def describe_params(params: Params, paths: Iterable[str]) -> str:
    return ", ".join(f"{name}={show(params[path])}" for path, name in short_names(paths).items() if path in params)


def named_settings(searched: Sequence[str]) -> Sequence[str]:
    """Those that a line of text names. Where there are many, the candidate says most."""
    return [CANDIDATE] if CANDIDATE in searched and len(searched) > MOST_SETTINGS_NAMED else searched


def collapse_warning(trial: Trial) -> str:
    if not trial.collapse:
        return ""
    settings = ["scale"] * ("classifier.scale" in trial.params) + ["gamma"] * ("classifier.gamma" in trial.chosen)
    return (
        f"The kernel of trial {trial.id} has collapsed to nearly {trial.collapse}, so it hardly tells clips apart. "
        f"{CURES[trial.collapse]} {' or '.join(settings)}."
    )


def verdict(summary: Summary) -> list[str]:
    """The first sentence is the headline."""
    best = summary.best
    if best is None:
        errors = [trial.error for trial in summary.trials if trial.error]
        if errors and not any(trial.has_model for trial in summary.trials):
            return ["There is no winner: every trial failed.", f"The first error: {errors[0]}"]
        return ["There is no winner: no trial that may win finished within the limits."]
    searched = [] if summary.strategy == "race" else named_settings(summary.searched)
    name = describe_params(best.params, dict.fromkeys(["encoder.kind", "classifier.kind", *searched]))
    judged = best.test or best.validation_detail
    sentences = [f"Trial {best.trial} wins, with {name}."]
    if not judged.better_than_chance and judged.better_on_these_groups and judged.resampled_groups:
        doubt = "but they are too few or too unlike to show that it would on others."
        sentences.insert(0, f"The winner beats chance on these {judged.resampled_groups} speakers or groups, {doubt}")
    elif not judged.better_than_chance:
        sentences.insert(0, "The winner is no better than chance, as far as this data can show.")
    if best.test and summary.data.test_folds:
        sentences.append(
            f"Pooled over {summary.data.test_folds} test folds, each with its own selection, this search scores "
            f"{best.test}.{' The saved model is refitted on all the data.' * best.refitted}"
        )
    elif best.test:
        sentences.append(f"On test data it scores {best.test}.")
    if (summary.data.folds or summary.data.test_folds) and not best.refitted:
        sentences.append("Refitted on more data it would break a limit, so the saved model is that of one fold.")
    sentences += _encoder_sentences(summary, best)
    sentences += decision_sentences(
        judged, best.decision, "test data" if best.test else "that same data" if judged.screening else "validation data"
    )
    sentences += [_validation_sentence(summary, best), *summary.data.warnings, *_comparison(summary, best)]
    sentences += filter(None, [collapse_warning(summary.trials[best.trial])])
    reads = {0: "has not read its test data", 1: "has read its test data once"}
    sentences.append(
        f"This study {reads.get(summary.test_reads, f'has read its test data {summary.test_reads} times')}."
    )
    if summary.test_reads > 1:
        sentences[-1] += " If an earlier test score guided a later run, this one is optimistic."
    if summary.trials[best.trial].status == "pruned":
        sentences.append("Time ran out before any trial finished. Raise search.minutes for a fully trained model.")
    return sentences + [SYNTHETIC_NOTICE] * summary.data.synthetic


def _encoder_sentences(summary: Summary, best: Best) -> list[str]:
    if not summary.encoders:
        return []
    leader, *others = summary.encoders
    gaps = {each.kind: gap for each in others if (gap := each.behind_winner)}
    costs = best.costs
    sentences = [
        f"The winner takes {show((costs['encoder_bytes'] + costs['classifier_bytes']) / 1000)} KB, and "
        f"{costs['latency_ms']:.2g} ms for a window on one core."
    ]
    if not gaps:
        return sentences
    nearest = min(gaps, key=lambda kind: gaps[kind].mean)
    points, (low, high) = 100 * gaps[nearest].mean, (100 * end for end in gaps[nearest].interval)
    lead = f"is {points:.1f} points ({low:.1f} to {high:.1f}) ahead of"
    if points < 0:
        lead = f"is {-points:.1f} points ({-high:.1f} to {-low:.1f}) behind"
    tied = [kind for kind, gap in gaps.items() if gap.interval[0] <= 0]
    finding = (
        f"{leader.kind} is not clearly better than {some_of(tied)}" if tied else f"{leader.kind} suits this data best"
    )
    when = ", round for round" * (summary.strategy == "race")
    return [f"Of {len(others) + 1} encoders, {finding}. On validation data{when}, it {lead} {nearest}.", *sentences]


def _validation_sentence(summary: Summary, best: Best) -> str:
    value = f"Its validation {spoken(summary.score)} is {best.validation[summary.score]:.1%}"
    short = " Time allowed no more seeds." if 0 < best.confirmed_seeds < summary.seeds_asked else ""
    if best.confirmed_seeds:
        searched = summary.trials[best.trial].metrics[summary.score]
        return (
            f"{value}, the mean of {counted(best.confirmed_seeds, 'new seed')} ({searched:.1%} in the search).{short}"
        )
    if len(summary.trials) == 1:
        return f"{value}, from one seed."
    cause = "Confirmation could not be finished" if summary.seeds_asked else "It was not confirmed on new seeds"
    return f"{value}. {cause}, so that is the luckiest of {counted(len(summary.trials), 'trial')}, and likely too high."


def _comparison(summary: Summary, best: Best) -> list[str]:
    fold = summary.trials[best.trial].test_fold
    others = [each for each in summary.finalists if each.test_fold == fold and each.trial != best.trial]
    score = spoken(summary.score)
    gaps = {each.trial: each.behind_winner for each in others if each.behind_winner}
    groups = {
        "It cannot be told apart from {}.": [trial for trial, gap in gaps.items() if not gap.is_clear],
        f"Its {score} is clearly above that of {{}}.": [
            trial for trial, gap in gaps.items() if gap.is_clear and gap.mean > 0
        ],
        f"It wins on {spoken(summary.objectives[0])}, and its {score} is clearly below that of {{}}.": [
            trial for trial, gap in gaps.items() if gap.is_clear and gap.mean < 0
        ],
        "Training failed on a new seed for {}.": [each.trial for each in others if each.error],
    }
    return [
        sentence.format(f"trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))}")
        for sentence, trials in groups.items()
        if trials
    ]
