"""Locks on a workspace that lapse when their holder dies: the kernel's, or PostgreSQL's for a remote one."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from wavesweep.core.errors import InputError, RunError, describe
from wavesweep.core.folder import Folder
from wavesweep.core.local import lock

DATABASE_VARIABLE = "WAVESWEEP_DATABASE_URL"
CONNECTION = {"connect_timeout": 10}
# The server gives up on a machine that has vanished after about half a minute, where its default is two hours.
KEEPALIVES = {"tcp_keepalives_idle": 15, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


def database_url() -> str | None:
    """Of the PostgreSQL database for studies' records, where there is one."""
    scheme, _, rest = os.environ.get(DATABASE_VARIABLE, "").strip().partition("://")
    if not scheme:
        return None
    if not scheme.startswith("postgres") or rest.count("@") > 1:
        raise InputError(
            f"{DATABASE_VARIABLE}: should be postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the "
            "password. Correct it."
        )
    if not find_spec("psycopg"):
        raise InputError(
            f"{DATABASE_VARIABLE}: needs PostgreSQL's driver. Install wavesweep with its extra, [cluster]."
        )
    return f"postgresql+psycopg://{rest}"


@contextmanager
def workspace_lock(workspace: Folder, name: str, wait: bool = True) -> Iterator[Callable[[], None]]:
    """Yields a check that raises if the lock was lost. Without `wait`, a taken lock raises BlockingIOError."""
    if workspace.is_remote:
        with _advisory_lock(workspace.locate(name), wait) as check:
            yield check
        return
    locks = Path(workspace.path, ".locks")  # outside any study's folder, which moves when it is set aside
    locks.mkdir(parents=True, exist_ok=True)
    with lock(locks / name, wait=wait):
        yield lambda: None


@contextmanager
def _advisory_lock(subject: str, wait: bool) -> Iterator[Callable[[], None]]:
    from sqlalchemy import NullPool, create_engine, func, select
    from sqlalchemy.exc import SQLAlchemyError

    if not (url := database_url()):
        raise InputError(
            f"A workspace on S3 needs PostgreSQL for its records and locks, since SQLite is not safe there. Set "
            f"{DATABASE_VARIABLE} to postgresql://USER:PASSWORD@HOST/DATABASE."
        )
    number = int.from_bytes(hashlib.sha256(subject.encode()).digest()[:8], signed=True)
    try:
        engine = create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT", connect_args=CONNECTION)
        connection = engine.connect()
    except (SQLAlchemyError, ValueError) as error:
        raise unreachable_database(error) from None

    def check() -> None:
        try:
            connection.scalar(select(1))
        except SQLAlchemyError as error:
            raise unreachable_database(error) from None

    with connection:
        connection.execute(select(*(func.set_config(key, str(value), False) for key, value in KEEPALIVES.items())))
        if connection.scalar(select((func.pg_advisory_lock if wait else func.pg_try_advisory_lock)(number))) is False:
            raise BlockingIOError
        yield check
        if not connection.invalidated:  # closing would release it too, but only a moment later
            connection.execute(select(func.pg_advisory_unlock(number)))


def unreachable_database(error: BaseException) -> RunError:
    cause = describe(getattr(error, "orig", None) or error)
    return RunError(f"{DATABASE_VARIABLE}: PostgreSQL failed ({cause}). Check it, and run the same command again.")
