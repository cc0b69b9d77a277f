"""`search.start_from`: try another study's best configurations first."""

import json
from collections.abc import Sequence

from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.evaluation.summary import Summary
from wavesweep.evaluation.trial import CANDIDATE, Params
from wavesweep.study.definition import Definition
from wavesweep.study.space import Cell, Options

STARTS_FILE = "starts.json"
STARTS_A_CELL = 3


def find_starts(workspace: Folder, definition: Definition) -> list[Params]:
    """Called before a study of the same name is set aside, since that is the usual one to start from."""
    name, own = definition.file.search.start_from, workspace / definition.file.name
    if name is None:
        return []
    try:
        summary = Summary.read(workspace, name)
    except InputError as error:
        if own.exists(STARTS_FILE):
            return stored_starts(own)
        raise definition.document.error(("search", "start_from"), str(error)) from error
    order = dict.fromkeys([*([summary.best.trial] if summary.best else []), *summary.ranking])
    best_first = [summary.trials[number].params for number in order if summary.trials[number].status == "complete"]
    starts = [start for cell in definition.space.cells for start in fitting(cell, best_first)]
    if not starts:
        raise definition.document.error(
            ("search", "start_from"),
            f"no complete trial of {name} lies in this search space. Widen it, or remove this.",
        )
    return starts


def keep_starts(folder: Folder, starts: list[Params]) -> None:
    """A study that is continued keeps those that it began with."""
    if starts and not folder.exists(STARTS_FILE):
        folder.write(STARTS_FILE, json.dumps(starts))


def stored_starts(folder: Folder) -> list[Params]:
    return json.loads(folder.read(STARTS_FILE)) if folder.exists(STARTS_FILE) else []


def fitting(cell: Cell, configurations: Sequence[Params]) -> list[Params]:
    """The first few that lie in the cell. Settings that this study fixes, such as epochs, take its values."""
    found: list[Params] = []
    for params in configurations:
        for candidate in cell.candidates:
            kinds = {
                path: value for path, value in candidate.fixed.items() if path.endswith(".kind") or path == CANDIDATE
            }
            if all(params.get(path) == value for path, value in (kinds | cell.values).items()) and all(
                path in params
                and (
                    params[path] in each.values
                    if isinstance(each, Options)
                    else _within(params[path], each.low, each.high)
                )
                for path, each in candidate.free.items()
            ):
                start = candidate.fixed | cell.values | {path: params[path] for path in candidate.free}
                found += [start] * (start not in found)
        if len(found) >= STARTS_A_CELL:
            break
    return found


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and low <= value <= high
