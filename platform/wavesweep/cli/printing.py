"""Results for the terminal, on standard output."""

import posixpath
import shlex
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from wavesweep.cli.options import OUT
from wavesweep.evaluation.summary import SYNTHETIC_NOTICE, Summary
from wavesweep.report import data_wording, tables
from wavesweep.report.decision_wording import decision_sentences
from wavesweep.report.wording import counted, describe_params, spoken, verdict

if TYPE_CHECKING:
    from wavesweep.bundle.evaluate import Evaluation
    from wavesweep.bundle.export_folder import Form
    from wavesweep.study.preflight import Outline

LEADERS_SHOWN = 10
FILES_SHOWN = 100
LOG_WIDTH = 200


def print_table(table: tables.Table, most_rows: int | None = None) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in table.header:
        shown.add_column(heading, overflow="fold", no_wrap=heading != "settings")
    for number, row in enumerate(table.rows[:most_rows]):
        shown.add_row(*(entry.text for entry in row), style="bold" if number == table.highlighted else None)
    console.width = console.width if console.is_terminal else LOG_WIDTH
    console.print(shown)


def print_result(summary: Summary, out: str, promoted_version: int | None) -> None:
    print_table(tables.leaderboard(summary, narrow=True), LEADERS_SHOWN)
    if summary.encoders:
        print_table(tables.encoders(summary))
    if summary.cells:
        print_table(tables.cells(summary))
    print("\n".join(verdict(summary)))
    if failed := [trial for trial in summary.trials if trial.error]:
        print(f"{counted(len(failed), 'trial')} failed. The first, trial {failed[0].id}: {failed[0].error}")
    if promoted_version:
        print(f"Version {promoted_version} of {summary.name} is the champion.")
    where = "" if out == OUT else f" --out {shlex.quote(out)}"
    promote = "" if promoted_version else f"wavesweep promote {summary.name}{where} && "
    example = "--text 'Your words'" if summary.data.input == "text" else "clip.wav"
    print(f"\nThe report: {posixpath.join(out, summary.name, 'report.html')}\nNext:")
    print(f"  wavesweep predict {shlex.quote(posixpath.join(out, summary.name, 'best'))} {example}")
    print(f"  wavesweep ui{where}\n  {promote}wavesweep serve{where}")


def print_outline(outline: Outline) -> None:
    data = outline.data
    print("\n".join(data_wording.description(data)))
    print_table(tables.classes(data))
    print("\n".join([*data_wording.measurements(data), *data.warnings, *data_wording.file_lines(data, FILES_SHOWN)]))
    trials = counted(outline.trials, "trial") if outline.trials else "as many trials as fit"
    cells = f" in {outline.cells} grid cells" if outline.cells > 1 else ""
    minutes = f", within {outline.minutes:g} minutes" if outline.minutes else ""
    print(
        f"{outline.name} searches for {' and '.join(map(spoken, outline.objectives))}: {trials}{cells}, then up to "
        f"{counted(outline.reruns, 'confirmation run')}, {outline.workers} at a time{minutes}."
    )
    for cell, reason in outline.left_out:
        print(f"Left out, {describe_params(cell, cell)}: {reason}")


def print_evaluation(evaluation: Evaluation) -> None:
    print(f"{evaluation.source}: {evaluation}.")
    for sentence in decision_sentences(evaluation, evaluation.decision, "this data"):
        print(sentence)
    if evaluation.seen_left_out:
        print(f"Left out: {counted(evaluation.seen_left_out, 'recording')} that trained or chose the model.")
    if evaluation.seen_scored:
        print(f"This flatters the model: {evaluation.seen_scored:,} of these recordings trained or chose it.")
    for file, reason in evaluation.skipped.items():
        print(f"Skipped {file}: {reason}")
    if evaluation.synthetic:
        print(SYNTHETIC_NOTICE)
    print_table(tables.per_class(evaluation, evaluation.classes))
    if evaluation.breakdown:
        print_table(tables.breakdown(evaluation))


def print_export(forms: list[Form], folder: str) -> None:
    rows = [
        [
            tables.Entry(form.name),
            tables.percent(form.validation),
            *map(tables.entry, (form.latency_ms, form.file_bytes, form.code_bytes)),
        ]
        for form in forms
    ]
    print_table(tables.Table(["form", "validation", "ms a window", "bytes of both halves", "code bytes"], rows))
    if forms[0].validation is None:
        print(
            "No validation score: the model's study, or clips of it that the model did not train on, are not at hand."
        )
    print(f"The graphs are in {folder}, checked against torch. Its README.txt says how to feed them.")
