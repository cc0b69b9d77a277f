"""Ctrl-C and SIGTERM both end a command in an orderly way."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def raise_stopped(number: int, frame: object = None) -> None:
    raise Stopped(number)


@contextmanager
def stop_signals_kept(handler: Callable[[int, Any], None] | None = None) -> Iterator[None]:
    """Put the handlers back afterwards, whoever replaced them. Ray installs its own."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.getsignal(number) for number in numbers}
    try:
        for number in numbers if handler else ():
            signal.signal(number, handler)
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)


@contextmanager
def deferred_stop() -> Iterator[Callable[[], None]]:
    """Yields a check that raises once a stop was asked for. Raised anywhere else, a library could swallow it."""
    asked: list[int] = []

    def check() -> None:
        if asked:
            raise Stopped(asked[0])

    with stop_signals_kept(lambda number, frame: asked.append(number)):
        try:
            yield check
        finally:
            check()
