"""What Python programs and notebooks use. Each function loads the libraries that it needs when it is called."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from wavesweep.audio.listening import Event
from wavesweep.bundle.manifest import MANIFEST_FILE
from wavesweep.bundle.prediction import Prediction
from wavesweep.bundle.predictor import Predictor
from wavesweep.core.classifier import Classifier
from wavesweep.core.encoder import Encoder, EncoderConfig, Signal
from wavesweep.core.errors import IncompatibleError, InputError, RunError, WavesweepError
from wavesweep.core.folder import Folder
from wavesweep.core.paths import typed_path
from wavesweep.core.registry import register_classifier, register_encoder
from wavesweep.core.settings import Settings
from wavesweep.core.workspace import DEFAULT_WORKSPACE, open_workspace
from wavesweep.evaluation.summary import Summary
from wavesweep.tracking import registry

if TYPE_CHECKING:
    from wavesweep.bundle.evaluate import Evaluation
    from wavesweep.bundle.export_folder import Form
    from wavesweep.study.preflight import Outline

__all__ = [
    "Classifier",
    "Encoder",
    "EncoderConfig",
    "Event",
    "IncompatibleError",
    "InputError",
    "Prediction",
    "Predictor",
    "RunError",
    "Settings",
    "Signal",
    "Summary",
    "WavesweepError",
    "build_report",
    "check_study",
    "evaluate",
    "export",
    "fetch_data",
    "load_model",
    "load_summary",
    "promote",
    "register_classifier",
    "register_encoder",
    "rollback",
    "run_study",
    "train",
]

Location = str | Path
Study = str | Path | Mapping[str, Any]
Overrides = Mapping[str, Any] | None


def run_study(
    study: Study,
    data: Location | None = None,
    out: Location = DEFAULT_WORKSPACE,
    overrides: Overrides = None,
    fresh: bool = False,
    address: str | None = None,
) -> Summary:
    """Run or continue a study, given as a file, a ready-made study's name or a dictionary.

    `overrides` maps dotted keys to values, as `--set` does. `address` is that of a Ray cluster to join.
    """
    started = time.monotonic()
    from wavesweep.study.definition import define
    from wavesweep.study.locate import open_document

    definition, workspace = define(open_document(study, data, overrides)), open_workspace(out)
    from wavesweep.cluster.joined import cluster_address
    from wavesweep.study import run

    return run.run_study(definition, workspace, fresh, started=started, address=cluster_address(address))


def train(
    study: Study,
    data: Location | None = None,
    out: Location = DEFAULT_WORKSPACE,
    overrides: Overrides = None,
    fresh: bool = False,
    trial: int | None = None,
    address: str | None = None,
) -> Summary:
    """Fit one fixed configuration, or repeat a recorded trial of the study. One worker trains in this process."""
    from wavesweep.cluster.joined import cluster_address
    from wavesweep.study import run
    from wavesweep.study.locate import open_document
    from wavesweep.study.single import define_single

    workspace = open_workspace(out)
    definition = define_single(open_document(study, data, overrides), workspace, trial)
    address = cluster_address(address)
    is_alone = definition.file.resources.workers == 1 and not address
    return run.run_study(definition, workspace, fresh, inline=is_alone, address=address)


def check_study(
    study: Study, data: Location | None = None, overrides: Overrides = None, out: Location = DEFAULT_WORKSPACE
) -> Outline:
    """Validate a study and its data, and say how large the job is. It only reads the workspace."""
    from wavesweep.study.definition import define
    from wavesweep.study.locate import open_document

    definition = define(open_document(study, data, overrides))
    from wavesweep.study.preflight import preflight

    return preflight(definition, open_workspace(out)).outline


def fetch_data(study: Study, data: Location | None = None, overrides: Overrides = None) -> int:
    """Download a study's data and models, and decode it, for a job with no network. Gives the recordings' count."""
    from wavesweep.data.load import load_dataset
    from wavesweep.encoders.pretrained_files import architecture_of
    from wavesweep.study.definition import define
    from wavesweep.study.locate import open_document

    definition = define(open_document(study, data, overrides))
    for model in definition.pretrained_models:
        architecture_of(model)
    return len(load_dataset(definition.file.data))


def load_summary(name: str, out: Location = DEFAULT_WORKSPACE) -> Summary:
    """What a finished study found."""
    return Summary.read(open_workspace(out), name)


def build_report(name: str, out: Location = DEFAULT_WORKSPACE) -> str:
    """Write a study's `report.html` again from its summary, and give its location. It reads no data."""
    summary, folder = load_summary(name, out), open_workspace(out) / name
    from wavesweep.report.page import REPORT_FILE, write_report

    write_report(summary, folder)
    return folder.locate(REPORT_FILE)


def promote(name: str, out: Location = DEFAULT_WORKSPACE, trial: int | None = None, force: bool = False) -> int:
    """Make a study's winner, or a trial, the champion, unless the present one is better. Gives its version."""
    from wavesweep.study import promotion

    return promotion.promote(open_workspace(out), name, trial, force).version


def rollback(name: str, out: Location = DEFAULT_WORKSPACE) -> int:
    """Return to the previous champion. Gives its version."""
    return registry.roll_back(open_workspace(out), name).version


def export(
    model: Location,
    to: Location,
    out: Location = DEFAULT_WORKSPACE,
    int8: bool = False,
    half_code: bool = False,
    trust_code: bool = False,
) -> list[Form]:
    """Write a model as ONNX graphs. Gives the validation score, latency and size of torch's form and of each option."""
    predictor = load_model(model, out, trust_code)
    from wavesweep.bundle.export_folder import export_to
    from wavesweep.study.held_out import validator

    # A study's own bundle lies two folders below its workspace.
    validate = validator([Folder.at(model).path.rsplit("/", 2)[0], out], predictor)
    return export_to(Folder.at(to), predictor, int8, half_code, validate)


def load_model(model: Location, out: Location = DEFAULT_WORKSPACE, trust_code: bool = False) -> Predictor:
    """From a bundle's folder or a promoted model's name. `trust_code` lets a stranger's bundle run its Python."""
    path = typed_path(model)
    if (path / MANIFEST_FILE).exists() or len(path.parts) != 1:
        return Predictor(Folder.at(model), trust_code)
    workspace = open_workspace(out)
    with registry.fetched(workspace, registry.champion_named(workspace, str(model))) as folder:
        return Predictor(folder, trust_code=True)


def evaluate(
    model: Predictor | Location,
    data: Location,
    pattern: str | None = None,
    clips: Literal["unseen", "test", "all"] = "unseen",
    root: Location | None = None,
    columns: Mapping[str, str] | None = None,
    breakdown: Sequence[str] = (),
    negatives: Sequence[Location] = (),
) -> Evaluation:
    """Score a model on labelled recordings, by default leaving out any that trained or chose it."""
    from wavesweep.bundle.evaluate import evaluate_bundle
    from wavesweep.core.document import Document
    from wavesweep.core.validation import validated
    from wavesweep.data.settings import DataSettings

    given = {"source": data, "pattern": pattern, "root": root, "columns": dict(columns or {})}
    document = Document.of(given | {"breakdown": list(breakdown), "negatives": list(negatives)}, "The data")
    settings = validated(DataSettings, document.values, document, ())
    return evaluate_bundle(model if isinstance(model, Predictor) else load_model(model), settings, clips)
