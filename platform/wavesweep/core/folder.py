"""The one interface to stored files, on a local disk or on S3."""

import os
import posixpath
import re
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pyarrow import fs

from wavesweep.core.errors import InputError, describe
from wavesweep.core.paths import is_url, typed_path

S3 = "s3://"
Files = dict[str, bytes]
"""Contents by name, in the order in which they are to be written."""


@dataclass(frozen=True)
class Folder:
    path: str
    """Absolute, or s3://BUCKET/PREFIX."""

    @classmethod
    def local(cls, path: str | Path) -> Folder:
        return cls(str(typed_path(path).resolve()))

    @classmethod
    def at(cls, location: str | Path) -> Folder:
        """A path or an S3 address, as a user gives it."""
        if not is_url(location):
            return cls.local(location)
        found = re.fullmatch(r"s3://([a-z0-9][\w.-]*)(/[^?]*)?", str(location), re.IGNORECASE)
        if not found or {".", ".."} & set(str(location).split("/")):
            # It is not repeated, since it may hold a secret.
            raise InputError(
                "An address must be s3://BUCKET/PREFIX and no more. Put the server in AWS_ENDPOINT_URL, and the keys "
                "in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        bucket, folder = cls(S3 + found[1]), cls(S3 + posixpath.normpath(found[1] + (found[2] or "")))
        try:
            is_there = bucket.exists()
        except OSError as error:
            raise InputError(
                f"{bucket}: cannot be reached ({describe(error)}). Check AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY."
            ) from error
        if not is_there:
            raise InputError(f"{bucket}: no such bucket. Create it, or check its name and AWS_ENDPOINT_URL.")
        return folder

    @property
    def is_remote(self) -> bool:
        return self.path.startswith(S3)

    def __truediv__(self, name: str) -> Folder:
        return Folder(self.locate(name))

    def __str__(self) -> str:
        return self.path

    def locate(self, name: str) -> str:
        return posixpath.join(self.path, name) if name else self.path

    def exists(self, name: str = "") -> bool:
        return self.info(name).type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.info().is_file

    def info(self, name: str = "") -> fs.FileInfo:
        return self._filesystem.get_file_info(self._key(name))

    def names(self) -> list[str]:
        return sorted(entry.base_name for entry in self._entries(recursive=False))

    def walk(self) -> dict[str, fs.FileInfo]:
        """Every file at any depth, by its relative path."""
        return {each.path.removeprefix(f"{self._key()}/"): each for each in self._entries(True) if each.is_file}

    def read(self, name: str) -> bytes:
        with self._filesystem.open_input_stream(self._key(name), compression=None) as stream:
            return stream.read()

    def write(self, name: str, content: bytes | str) -> None:
        """Readers see the old file or the whole new one, whatever happens to this process or the disk."""
        if self.is_remote:  # an object appears only once it is whole
            self._put(name, content)
            return
        self._filesystem.create_dir(self.path)
        partial = f".{name}.{uuid.uuid4().hex[:8]}.partial"
        try:
            self._put(partial, content)
            self._filesystem.move(self._key(partial), self._key(name))
        finally:
            self.remove(partial)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            self.write(name, content)

    def remove(self, name: str = "") -> None:
        kind = self.info(name).type
        if kind == fs.FileType.Directory:
            self._filesystem.delete_dir(self._key(name))
        elif kind != fs.FileType.NotFound:
            self._filesystem.delete_file(self._key(name))

    def move_to(self, destination: Folder) -> None:
        if not self.is_remote:
            self._filesystem.move(self.path, destination.path)
            return
        for name in self.walk():  # S3 cannot rename, so nothing is deleted until all is copied
            self._filesystem.copy_file(self._key(name), destination._key(name))
        self.remove()

    @contextmanager
    def on_disk(self, *names: str) -> Iterator[Path]:
        """For a library that needs a path: a local folder that has these files, or by default all."""
        if not self.is_remote:
            yield Path(self.path)
            return
        with tempfile.TemporaryDirectory() as temporary:
            copy = Folder.local(temporary) / posixpath.basename(self.path)
            copy.write_all({name: self.read(name) for name in names or self.names()})
            yield Path(copy.path)

    @property
    def _filesystem(self) -> fs.FileSystem:
        if not self.is_remote:
            return fs.LocalFileSystem()
        settings = tuple((name, value) for name, value in os.environ.items() if name.startswith("AWS_"))
        return _bucket(self._key().partition("/")[0], settings)

    def _key(self, name: str = "") -> str:
        return self.locate(name).removeprefix(S3)

    def _entries(self, recursive: bool) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self._key(), allow_not_found=True, recursive=recursive)
        return [] if self.is_file() else self._filesystem.get_file_info(selector)

    def _put(self, name: str, content: bytes | str) -> None:
        with self._filesystem.open_output_stream(self._key(name), compression=None) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)


@cache
def _bucket(name: str, settings: tuple[tuple[str, str], ...]) -> fs.FileSystem:
    """The AWS library reads its keys from the environment, so a change of `settings` needs a new client."""
    given = dict(settings)
    server = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION")
    # Only Amazon is asked where a bucket is. A delayed open makes a small file one request, and not three.
    region = region or ("us-east-1" if server else fs.resolve_s3_region(name))
    return fs.S3FileSystem(endpoint_override=server, region=region, allow_delayed_open=True)
