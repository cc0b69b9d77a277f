"""Promote a study's winner or one of its trials, unless the champion is better."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from wavesweep.bundle.manifest import MANIFEST_FILE, Manifest
from wavesweep.bundle.predictor import Predictor
from wavesweep.bundle.store import SEEN_FILE
from wavesweep.core.claims import workspace_lock
from wavesweep.core.errors import InputError
from wavesweep.core.folder import Folder
from wavesweep.core.workspace import BEST_FOLDER
from wavesweep.evaluation.metrics import SCORES
from wavesweep.report.wording import some_of, spoken
from wavesweep.study.held_out import HeldOut
from wavesweep.tracking import registry
from wavesweep.tracking.registry import Champion, Validation

ANYWAY = "Pass --force to promote it regardless."


def promote(workspace: Folder, name: str, trial: int | None = None, force: bool = False) -> Champion:
    held_out = HeldOut(workspace, name)
    with _candidate(held_out, trial) as (bundle, validation), workspace_lock(workspace, registry.LOCK):
        reigning = next((each for each in registry.champions(workspace) if each.name == name), None)
        if reigning and not force:
            _require_no_worse(workspace, held_out, bundle, validation, reigning)
        return registry.crown(workspace, held_out.summary, bundle, validation)


@contextmanager
def _candidate(held_out: HeldOut, number: int | None) -> Iterator[tuple[Folder, Validation]]:
    summary, best = held_out.summary, held_out.folder / BEST_FOLDER
    if summary.best is None:
        raise InputError(f"{held_out.folder}: this study has no winner to promote. Its report.html says why.")
    if number is None:
        scores = {str(score): getattr(summary.best.validation_detail, score) for score in SCORES}
        yield best, Validation(f"{held_out.identity}/{summary.trials[summary.best.trial].test_fold}", scores)
        return
    kept = [str(each.id) for each in summary.trials if (held_out.folder / f"trials/{each.id}").exists(MANIFEST_FILE)]
    if str(number) not in kept:
        raise InputError(f"--trial {number}: {summary.name} has no model of that trial. It has {some_of(kept, 10)}.")
    trial, own = summary.trials[number], held_out.folder / f"trials/{number}"
    with tempfile.TemporaryDirectory() as temporary:
        staged, manifest = Folder.local(temporary) / "trial", Manifest.read(own)
        for file in best.names():
            staged.write(file, (best if file == SEEN_FILE else own).read(file))
        origin = Manifest.read(best).origin | manifest.origin
        staged.write(MANIFEST_FILE, manifest.model_copy(update={"origin": origin}).model_dump_json(indent=2))
        yield (
            staged,
            Validation(f"{held_out.identity}/{trial.test_fold}", {each: trial.metrics[each] for each in SCORES}),
        )


def _require_no_worse(
    workspace: Folder, held_out: HeldOut, bundle: Folder, ours: Validation, reigning: Champion
) -> None:
    score, title = held_out.summary.score, f"version {reigning.version}, the champion"
    with registry.fetched(workspace, reigning) as theirs:
        new, old = Manifest.read(bundle), Manifest.read(theirs)
        if (new.input, set(new.classes)) != (old.input, set(old.classes)):
            differing = some_of(sorted(set(new.classes) ^ set(old.classes)))
            cause = f"other classes ({differing})" if differing else f"{new.input} for its input"
            raise InputError(f"{reigning.name}: this model has {cause}, unlike {title}. {ANYWAY}")
        recorded = registry.validation_of(workspace, reigning)
        if recorded and recorded.data == ours.data:
            scores, clips = [each.scores[score] for each in (ours, recorded)], "the same validation data"
        else:
            scores, clips = _rescored(held_out, [bundle, theirs])
    if scores[0] < scores[1]:
        raise InputError(
            f"{reigning.name}: this model scores {scores[0]:.1%} {spoken(score)} on {clips}, and {title}, scores "
            f"{scores[1]:.1%}. {ANYWAY}"
        )


def _rescored(held_out: HeldOut, bundles: list[Folder]) -> tuple[list[float], str]:
    models = [Predictor(bundle, trust_code=True) for bundle in bundles]
    try:
        names = held_out.names(models)
        if not names:
            raise InputError("Every validation clip trained one of the two.")
        scores = [held_out.score(model, names) for model in models]
    except InputError as error:
        raise InputError(
            f"{held_out.summary.name}: this model cannot be compared with the champion, whose data differs. "
            f"{error} {ANYWAY}"
        ) from error
    return scores, f"the {len(names):,} validation clips that neither trained on"
