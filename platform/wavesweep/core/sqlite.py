"""Paths of SQLite files as SQLAlchemy URLs, and back. A path may hold a question mark or a per cent sign."""

from pathlib import Path


def sqlite_url(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


def sqlite_path(url: str) -> Path | None:
    from sqlalchemy import make_url

    return Path(make_url(url).database or "").absolute() if url.startswith("sqlite:") else None
