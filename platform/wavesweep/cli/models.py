"""Commands that use a trained model."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import wavesweep
from wavesweep.cli.options import OUT, Json, ModelName, Out, StudyName, TrustCode
from wavesweep.core.errors import InputError


def predict(
    model: ModelName,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Audio files, or UTF-8 for a text model.")],
    as_text: Annotated[bool, typer.Option("--text", help="Each argument is a post itself, not a file.")] = False,
    as_json: Json = False,
    out: Out = OUT,
    trust_code: TrustCode = False,
) -> None:
    """Label audio files, or text."""
    predictor = _load(model, out, trust_code)
    reads_text, failed = predictor.manifest.input == "text", False
    if as_text and not reads_text:
        raise InputError(f"--text: {model} reads sound. Give it audio files.")
    given = (Path(file) if reads_text and not as_text else file for file in files)
    for file, prediction in zip(files, predictor.predict_many(given), strict=True):
        if isinstance(prediction, InputError):  # the other files still get their answers
            typer.echo(f"Error: {prediction}", err=True)
            failed = True
            continue
        plain = f"{file}\t{prediction.label}\t{prediction.scores.get(prediction.label, 0):.3f}"
        print(json.dumps({"file": file} | prediction.model_dump()) if as_json else plain)
    raise typer.Exit(2 if failed else 0)


def detect(
    model: ModelName,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Audio files, or - for raw standard input.")],
    as_json: Json = False,
    audacity: Annotated[bool, typer.Option("--audacity", help="Print a label track for one file.")] = False,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="In place of the model's own.")] = None,
    rate: Annotated[
        int | None,
        typer.Option(
            min=100, max=768_000, metavar="HZ", help="Of the mono 16-bit samples of -; by default the model's."
        ),
    ] = None,
    out: Out = OUT,
    trust_code: TrustCode = False,
) -> None:
    """List what is heard when, in recordings of any length or in samples as they arrive."""
    if audacity and (as_json or len(files) > 1):
        raise InputError("--audacity: a label track is plain text for one recording. Give one file, and no --json.")
    predictor, failed = _load(model, out, trust_code), False
    from wavesweep.audio.listening import is_event, raw_blocks

    if all(map(is_event, predictor.classes)):
        typer.echo("This model has never heard other sounds, and takes them for its own. Set data.negatives.", err=True)
    for file in files:
        events = predictor.detect(raw_blocks(sys.stdin.buffer) if file == "-" else file, rate, threshold)
        try:
            for event in events:
                fields = {"file": file} | event.rounded()
                shown = [fields[name] for name in ("start", "end", "label")] if audacity else fields.values()
                print(json.dumps(fields) if as_json else "\t".join(map(str, shown)), flush=True)
        except InputError as error:  # the other files are still heard
            typer.echo(f"Error: {error}", err=True)
            failed = True
    raise typer.Exit(2 if failed else 0)


def evaluate(
    model: ModelName,
    data: Annotated[str, typer.Option(metavar="SOURCE", help="A folder, a sheet or a built-in name.")],
    pattern: Annotated[str | None, typer.Option(help="Reads file names, as data.pattern does.")] = None,
    root: Annotated[str | None, typer.Option(metavar="DIR", help="Where a sheet's paths start, as data.root.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="KEY=NAME", help="As data.columns; may be repeated.")
    ] = None,
    clips: Annotated[
        Literal["unseen", "test", "all"],
        typer.Option(help="Those that neither trained nor chose the model; only those of a given test split; or all."),
    ] = "unseen",
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="As data.breakdown; may be repeated.")] = None,
    negatives: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="As data.negatives; may be repeated.")
    ] = None,
    as_json: Json = False,
    out: Out = OUT,
    trust_code: TrustCode = False,
) -> None:
    """Score a model on labelled recordings."""
    columns = dict(each.partition("=")[::2] for each in column or [])
    evaluation = wavesweep.evaluate(
        _load(model, out, trust_code), data, pattern, clips, root, columns, by or (), negatives or ()
    )
    from wavesweep.cli.printing import print_evaluation

    if as_json:
        print(evaluation.model_dump_json())
    else:
        print_evaluation(evaluation)


def promote(
    name: StudyName,
    out: Out = OUT,
    trial: Annotated[int | None, typer.Option(metavar="ID", help="This trial's model, and not the winner.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse, or has other classes.")] = False,
) -> None:
    """Make a study's winner the champion that is served."""
    print(f"Version {wavesweep.promote(name, out, trial, force)} of {name} is the champion.")


def rollback(name: StudyName, out: Out = OUT) -> None:
    """Return to the previous champion."""
    from wavesweep.core.workspace import open_workspace
    from wavesweep.tracking.registry import roll_back

    print(f"Version {roll_back(open_workspace(out), name).version} of {name} is the champion again.")


def export(
    model: ModelName,
    to: Annotated[str, typer.Option(metavar="DIR", help="A new folder, or an earlier export.")],
    int8: Annotated[bool, typer.Option("--int8", help="Store learnt weights in 8 bits.")] = False,
    half_code: Annotated[bool, typer.Option("--half-code", help="Also measure a code sent in float16.")] = False,
    out: Out = OUT,
    trust_code: TrustCode = False,
) -> None:
    """Write a model as ONNX graphs, checked against torch."""
    forms = wavesweep.export(model, to, out, int8, half_code, trust_code)
    from wavesweep.cli.printing import print_export

    print_export(forms, to)


def _load(model: str, out: str, trust_code: bool) -> wavesweep.Predictor:
    predictor = wavesweep.load_model(model, out, trust_code)
    if predictor.manifest.origin.get("synthetic"):
        typer.echo("This model was trained on the synthetic demo data.", err=True)
    return predictor
