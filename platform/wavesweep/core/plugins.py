"""A user's own file of encoders and classifiers. It travels as text: to workers, into bundles and to replicas."""

import hashlib
import linecache
import sys
import traceback
from types import ModuleType

from pydantic import BaseModel

from wavesweep.core.errors import InputError, describe
from wavesweep.core.local import cache_folder


class Plugin(BaseModel, frozen=True):
    name: str
    source: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    @property
    def module_name(self) -> str:
        return f"wavesweep_plugin_{self.digest[:12]}"

    def defines(self, component: object) -> bool:
        """For a class or an instance."""
        return component.__module__ == self.module_name

    @property
    def trusted(self) -> bool:
        """Whether this user has run exactly this code in a study."""
        return (cache_folder("trusted") / self.digest).exists()

    def trust(self) -> None:
        (cache_folder("trusted") / self.digest).touch()

    def run(self) -> None:
        """Run the file, which registers its components."""
        module = ModuleType(self.module_name)
        module.__file__ = self.name
        sys.modules[module.__name__] = module
        # Tracebacks and pydantic's reading of docstrings both look the source up here.
        linecache.cache[self.name] = (len(self.source), None, self.source.splitlines(keepends=True), self.name)
        try:
            exec(compile(self.source, self.name, "exec"), module.__dict__)
        except Exception as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.name]
            where = f"{self.name}, line {lines[-1]}" if lines else self.name
            raise InputError(f"{where}: {describe(error)}. Fix the file, or install what it imports.") from error
