"""Paths of SQLite files as SQLAlchemy URLs, and back. A path may hold a question mark or a per cent sign."""

from pathlib import Path

from sqlalchemy import URL, make_url


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def sqlite_path(url: str) -> Path | None:
    return Path(make_url(url).database or "").absolute() if url.startswith("sqlite:") else None
