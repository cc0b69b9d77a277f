"""`wavesweep train`: a study of one fixed configuration, or of one recorded trial."""

from wavesweep.core.document import Document
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.evaluation.summary import Summary
from wavesweep.evaluation.trial import TRAIN_SIZE
from wavesweep.study.definition import Definition, define
from wavesweep.study.problem import section_of
from wavesweep.study.space_reader import SECTIONS


def define_single(document: Document, workspace: Folder, trial_id: int | None) -> Definition:
    for key, value in {"search.trials": 1, "confirm.finalists": 0, "confirm.cells": False}.items():
        document.set(key, value, "wavesweep train")
    definition = define(document)
    if trial_id is not None:
        return _repeat(document, Summary.read(workspace, definition.file.name), trial_id)
    if len(definition.space.cells) > 1 or definition.space.cells[0].size > 1:
        searched = definition.space.searched
        raise InputError(
            f"{document.name}: train needs one fixed configuration, and this searches {', '.join(searched)}. Fix each "
            "with --set KEY=VALUE, repeat a recorded trial with --trial ID, or search with wavesweep study."
        )
    return definition


def _repeat(document: Document, summary: Summary, trial_id: int) -> Definition:
    if not 0 <= trial_id < len(summary.trials):
        raise InputError(f"--trial {trial_id}: {summary.name} has trials 0 to {len(summary.trials) - 1}. Name one.")
    trial = summary.trials[trial_id]
    recorded = {section: section_of(trial.params, section) for section in SECTIONS} | {
        "name": f"{summary.name}-trial-{trial_id}",
        "candidates": None,
        TRAIN_SIZE: trial.params.get(TRAIN_SIZE),
        "training.precision": trial.precision,
        "search.seed": trial.seed,
        "pretrained": None,
        "search.strategy": None,
        "search.minutes": None,
        "search.limits": None,
        "search.start_from": None,
        "resources.cpus": trial.threads,
        "confirm.test": False,  # or each trial's test score would be one command away, and uncounted
    }
    for key, value in recorded.items():
        document.set(key, value, f"--trial {trial_id}")
    return define(document)
