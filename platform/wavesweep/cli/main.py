"""The `wavesweep` command, and how every command ends."""

import atexit
import os
import signal
import sys
from collections.abc import Sequence

import typer

from wavesweep.cli import models, servers, studies
from wavesweep.core.collecting import collect_less_often
from wavesweep.core.errors import InputError, WavesweepError
from wavesweep.core.stopping import STOP_SIGNALS, raise_stopped

app = typer.Typer(
    help="Find the best way to encode a signal for classification, see how sure that is, and serve the winner.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(studies.study, studies.check, studies.train, studies.fetch, studies.report, studies.schema),
    *(models.predict, models.detect, models.evaluate, models.promote, models.rollback, models.export),
    *(servers.serve, servers.ui),
):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    collect_less_often()
    statuses = [1]
    atexit.register(lambda: _leave(statuses[-1]))  # first in, so it runs after every library's own
    try:
        _run(arguments)
    except SystemExit as ending:
        statuses.append(ending.code if isinstance(ending.code, int) else int(ending.code is not None))
        raise


def _leave(status: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    os._exit(status)


def _run(arguments: Sequence[str] | None) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, raise_stopped)
    try:
        app(arguments, prog_name="wavesweep")
    except WavesweepError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.errno is None:
            raise
        where = f"{error.filename}: {os.strerror(error.errno)}" if error.filename else error
        print(f"Error: {where}. Check the path, its permissions and the disk's space; then try again.", file=sys.stderr)
        sys.exit(1)
