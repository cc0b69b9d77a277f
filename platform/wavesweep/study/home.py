"""A study's folder in the workspace: who may write it, and whether it is still the same study."""

import io
import itertools
import json
import shlex
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ruamel.yaml import YAML

from wavesweep.core.claims import workspace_lock
from wavesweep.core.console import say
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.formats import WORKSPACE_FORMAT, read_versioned
from wavesweep.core.workspace import STUDY_FILE, create_workspace
from wavesweep.data.ledger import Ledger
from wavesweep.study.definition import Definition
from wavesweep.study.problem import Problem

SPLITS_FILE = "splits.csv"
SAVED_FILE = "study.yaml"
FAILED_FILE = "failed"
LEDGER_FILE = "dealt.safetensors"
RECORDINGS = "the recordings"
MEASURED_AT = {"specificity": "sensitivity", "misses": "false_alarms_per_hour"}


@contextmanager
def claim(workspace: Folder, name: str) -> Iterator[Callable[[], None]]:
    """It lapses when its process dies, however that happens. Yields a check that it is still held."""
    with ExitStack() as held:
        try:
            check = held.enter_context(workspace_lock(workspace, f"study-{name}", wait=False))
        except BlockingIOError as error:
            raise InputError(
                f"{workspace / name}: another command is running this study. Wait for it, stop it, or use another name."
            ) from error
        yield check


def refuse_if_running(workspace: Folder, name: str) -> None:
    """At once, before the data is loaded."""
    if workspace.is_remote or workspace.exists(name):
        with claim(workspace, name):
            pass


def earlier_deals(workspace: Folder, name: str) -> Ledger:
    """The study's own come first. Those of the others keep one test set for the whole workspace."""
    folders = (workspace / each for each in dict.fromkeys([name, *workspace.names()]))
    return Ledger.after([folder.read(LEDGER_FILE) for folder in folders if folder.exists(LEDGER_FILE)])


def identity(definition: Definition, problem: Problem) -> dict[str, Any]:
    """What makes trials comparable. Budgets, limits and confirmation may change within one study."""
    dataset = problem.dataset
    data = problem.data_settings.model_dump(
        exclude={"source", "local_copy", "root", "columns", "pattern", "train_size", "negatives", "breakdown"},
        exclude_defaults=True,
    )
    data |= {"sample_rate": dataset.sample_rate, "seconds": dataset.seconds, "sound": dataset.sound}
    # Other thresholds are chosen anew from the trials' stored scores.
    measured = {"hold_off", *(MEASURED_AT.get(each, "") for each in problem.goal.objectives)}
    decision = definition.file.decision.model_dump(include=measured, exclude_defaults=True)
    return {
        RECORDINGS: dataset.fingerprint,
        **{f"data.{name}": value for name, value in data.items()},
        **{f"decision.{name}": value for name, value in decision.items()},
        **definition.space.describe(),
        **({"resources.workers": workers} if (workers := definition.file.resources.workers) > 1 else {}),
        "search.strategy": definition.file.search.strategy,
        # A race has dropped candidates by its limits, and cannot take that back.
        **({"search.limits": problem.goal.limits} if definition.file.search.strategy == "race" else {}),
        "search.seed": definition.file.search.seed,
        "search.objectives": problem.goal.objectives,
        **{f"the code in {plugin.name}": plugin.digest[:8] for plugin in definition.plugins},
    }


def settle(workspace: Folder, definition: Definition, problem: Problem, fresh: bool) -> str:
    """Make the study's folder ready, setting aside a different study that is in it. Gives the study's uid."""
    name = definition.file.name
    folder = workspace / name
    now = {"identity": identity(definition, problem), "source": problem.dataset.source}
    create_workspace(workspace)
    uid = None
    if folder.exists(STUDY_FILE):
        stored = read_versioned(folder, STUDY_FILE, WORKSPACE_FORMAT)
        why = _changes(stored, now)
        why = why or ("Its trials all failed" if folder.exists(FAILED_FILE) else "You asked for a new start" * fresh)
        if why:
            _set_aside(workspace, name, why)
        else:
            uid = stored["uid"]
    elif any(not entry.startswith(".") for entry in folder.names()) or folder.is_file():
        raise InputError(f"{folder}: exists and is not a study. Move it, or give the study another name.")

    if uid is None:
        uid = uuid.uuid4().hex
        folder.write(STUDY_FILE, json.dumps({"format": WORKSPACE_FORMAT, "uid": uid} | now, indent=2))
    paths = [f"plugins/{number}/{plugin.name}" for number, plugin in enumerate(definition.plugins)]
    for number, plugin in enumerate(definition.plugins):
        (folder / "plugins" / str(number)).write(plugin.name, plugin.source)
    _save_file(folder, definition.portable(name, paths))
    return uid


def _changes(before: dict[str, Any], now: dict[str, Any]) -> str:
    def change(key: str) -> str:
        if key == RECORDINGS:
            moved = f" from {before['source']} to {now['source']}" if before["source"] != now["source"] else ""
            return f"the data changed{moved}"
        old, new = (json.dumps(side["identity"][key]) if key in side["identity"] else "unset" for side in (before, now))
        return f"{key} changed from {old} to {new}"

    keys = dict.fromkeys([*before["identity"], *now["identity"]])
    changes = "; ".join(change(key) for key in keys if before["identity"].get(key) != now["identity"].get(key))
    return f"This is a different study now: {changes}" if changes else ""


def _set_aside(workspace: Folder, name: str, why: str) -> None:
    aside = next(f"{name}-{number}" for number in itertools.count(1) if not workspace.exists(f"{name}-{number}"))
    with claim(workspace, aside):
        # Renamed first: after a kill, a copy with the new name in the old place is put right by the next run.
        if (workspace / name).exists(SAVED_FILE):
            values = YAML(typ="safe", pure=True).load((workspace / name).read(SAVED_FILE))
            _save_file(workspace / name, values | {"name": aside})
        (workspace / name).move_to(workspace / aside)
    say(f"{why}. The old study is kept whole as {aside}, and this one starts anew. To continue the old one:")
    say(f"  {shlex.join(['wavesweep', 'study', (workspace / aside).locate(SAVED_FILE), '--out', workspace.path])}")


def _save_file(folder: Folder, values: dict[str, Any]) -> None:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output = False  # the order of candidates is the order of cells
    writer.dump(values, text)
    folder.write(SAVED_FILE, text.getvalue())
