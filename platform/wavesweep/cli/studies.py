"""Commands that run, check and report on studies."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import wavesweep
from wavesweep.cli.options import OUT, Address, Data, Fresh, Json, Out, Promote, Sets, StudyFile, StudyName, overrides


def study(
    file: StudyFile,
    data: Data = None,
    out: Out = OUT,
    sets: Sets = None,
    fresh: Fresh = False,
    promote: Promote = False,
    address: Address = None,
) -> None:
    """Search for the best model, or continue a study."""
    with _resumable():
        summary = wavesweep.run_study(file, data, out, overrides(sets), fresh, address)
    _show(summary, out, promote)


def train(
    file: StudyFile,
    data: Data = None,
    out: Out = OUT,
    sets: Sets = None,
    fresh: Fresh = False,
    promote: Promote = False,
    trial: Annotated[int | None, typer.Option(metavar="ID", help="Repeat this trial of the finished study.")] = None,
    address: Address = None,
) -> None:
    """Fit one fixed configuration."""
    with _resumable():
        summary = wavesweep.train(file, data, out, overrides(sets), fresh, trial, address)
    _show(summary, out, promote)


def check(file: StudyFile, data: Data = None, out: Out = OUT, sets: Sets = None, as_json: Json = False) -> None:
    """Validate a study and its data, and show the size of the job."""
    outline = wavesweep.check_study(file, data, overrides(sets), out)
    from wavesweep.cli.printing import print_outline

    if as_json:
        print(outline.model_dump_json())
    else:
        print_outline(outline)


def fetch(file: StudyFile, data: Data = None, sets: Sets = None) -> None:
    """Download and decode a study's data and models beforehand, for a job that has no network."""
    print(f"{wavesweep.fetch_data(file, data, overrides(sets)):,} recordings are ready.")


def report(name: StudyName, out: Out = OUT) -> None:
    """Rebuild a study's report."""
    print(wavesweep.build_report(name, out))


def schema(markdown: Annotated[bool, typer.Option("--markdown", help="Print tables for people.")] = False) -> None:
    """Print the JSON Schema of a study file, for editors."""
    from wavesweep.study.reference import study_reference
    from wavesweep.study.schema import study_schema

    print(study_reference().rstrip() if markdown else json.dumps(study_schema(), indent=1))


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        typer.echo("Stopped. Run the same command again to go on.", err=True)
        raise typer.Exit(getattr(stop, "exit_status", 130)) from None


def _show(summary: wavesweep.Summary, out: str, promote: bool) -> None:
    from wavesweep.cli.printing import print_result

    version = None
    try:
        version = wavesweep.promote(summary.name, out) if promote else None
    finally:  # a refused promotion must not hide the study's result
        print_result(summary, out, version)
