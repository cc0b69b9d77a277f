"""The one interface to stored files, so that a workspace need not be on a local disk."""

import posixpath
import uuid
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from wavesweep.core.paths import typed_path


@dataclass(frozen=True)
class Folder:
    filesystem: fs.FileSystem
    path: str

    @classmethod
    def local(cls, path: str | Path) -> Folder:
        return cls(fs.LocalFileSystem(), str(typed_path(path).resolve()))

    def __truediv__(self, name: str) -> Folder:
        return Folder(self.filesystem, self.locate(name))

    def __str__(self) -> str:
        return self.path

    def locate(self, name: str) -> str:
        return posixpath.join(self.path, name) if name else self.path

    def exists(self, name: str = "") -> bool:
        return self._type(name) != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self._type("") == fs.FileType.File

    def names(self) -> list[str]:
        if self.is_file():
            return []
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(entry.base_name for entry in found)

    def read(self, name: str) -> bytes:
        with self.filesystem.open_input_stream(self.locate(name), compression=None) as stream:
            return stream.read()

    def write(self, name: str, content: bytes | str) -> None:
        """Readers see the old file or the whole new one, whatever happens to this process or the disk."""
        self.filesystem.create_dir(self.path)
        partial = f".{name}.{uuid.uuid4().hex[:8]}.partial"
        try:
            with self.filesystem.open_output_stream(self.locate(partial), compression=None) as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
            self.filesystem.move(self.locate(partial), self.locate(name))
        finally:
            self.remove(partial)

    def remove(self, name: str = "") -> None:
        kind = self._type(name)
        if kind == fs.FileType.Directory:
            self.filesystem.delete_dir(self.locate(name))
        elif kind != fs.FileType.NotFound:
            self.filesystem.delete_file(self.locate(name))

    def move_to(self, destination: Folder) -> None:
        self.filesystem.move(self.path, destination.path)

    def _type(self, name: str) -> fs.FileType:
        return self.filesystem.get_file_info(self.locate(name)).type
