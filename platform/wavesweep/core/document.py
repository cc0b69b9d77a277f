"""A study file as plain values, which remembers where each one was written."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from wavesweep.core.errors import InputError

Key = tuple[str, ...]
MAX_BYTES = 100_000
MAX_VALUES = 10_000
MAX_DEPTH = 20
ENDLESS_WORD = re.compile(r"([^\s/]{300})[^\s/]+")  # quoted whole, it would bury the message
# On a command line these are typed bare, though YAML would read 2024 or {label} as something else.
TEXT_KEYS = ("name", "pretrained", "data.source", "data.local_copy", "data.root", "data.pattern", "search.start_from")


@dataclass
class Document:
    name: str
    values: dict[str, Any]
    folder: Path = Path()
    """What paths in it are relative to."""
    places: dict[Key, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Document:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Give the path of a study file.") from error
        values, lines = _parse(content, str(path))
        if not isinstance(values, dict):
            raise InputError(
                f"{path}: not a study file. Write settings in it, starting with a line such as name: mine."
            )
        return cls(str(path), values, path.parent, {key: f"{path}, line {line}" for key, line in lines.items()})

    @classmethod
    def of(cls, values: Mapping[str, Any], name: str = "The study") -> Document:
        return cls(name, _plain(values))

    def set(self, dotted: str, value: object, place: str) -> None:
        """None takes the key out, which brings back its default."""
        key = tuple(dotted.split("."))
        section = self.values
        for part in key[:-1]:
            if not isinstance(section.get(part), dict):
                section[part] = {}
                self.places[key[: key.index(part) + 1]] = place
            section = section[part]
        section[key[-1]] = _plain(value)
        if value is None:
            del section[key[-1]]
        self.places = {other: at for other, at in self.places.items() if other[: len(key)] != key} | {key: place}

    def error(self, key: Key, message: str) -> InputError:
        known = (key[:length] for length in range(len(key), 0, -1) if key[:length] in self.places)
        place = self.places.get(next(known, ()), self.name)
        problem = f"{'.'.join(key)}: {message}" if key else message
        return InputError(f"{place}: {ENDLESS_WORD.sub(r'\1…', problem)}")


def parse_assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE, as it follows --set."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and all(key.split("."))):
        raise InputError(f"--set {text}: write it as KEY=VALUE, such as search.trials=32.")
    if (key in TEXT_KEYS or key.startswith("data.columns.")) and not value.startswith(("'", '"')):
        return key, value
    return key, _parse(value.encode(), f"--set {key}")[0]


def _plain(value: object) -> Any:
    # Dates and paths become text, keys too, and what an alias shared is copied.
    return json.loads(json.dumps(value, default=str))


def _parse(content: bytes, name: str) -> tuple[Any, dict[Key, int]]:
    too_large = InputError(
        f"{name}: past the limit of {MAX_BYTES:,} bytes, {MAX_VALUES:,} values or {MAX_DEPTH} levels. Simplify it."
    )
    if len(content) > MAX_BYTES:
        raise too_large
    try:
        # Counted before any value is built, since aliases can make a small file huge.
        lines = {}
        for count, (key, line) in enumerate(_walk(YAML(typ="safe", pure=True).compose(content), (), 1)):
            if count > MAX_VALUES or len(key) > MAX_DEPTH:
                raise too_large
            lines[key] = line
        lines.pop((), None)
        return _plain(YAML(typ="safe", pure=True).load(content)), lines
    except RecursionError as error:
        raise too_large from error
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        opened = f" in what begins on line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{name}, line {line}: not valid YAML{opened}: {error.problem}. Check the indentation (spaces, not tabs), "
            "the brackets, and that no key appears twice."
        ) from error
    except (YAMLError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: not YAML text ({str(error).splitlines()[0]}). Save it as UTF-8, and quote text that holds braces."
        ) from error


def _walk(node: Node | None, key: Key, line: int) -> Iterator[tuple[Key, int]]:
    yield key, line
    if isinstance(node, MappingNode):
        for name, child in node.value:
            if not isinstance(name.value, str):
                raise ValueError(f"line {name.start_mark.line + 1} has a list or braces where a key belongs")
            yield from _walk(child, (*key, name.value), name.start_mark.line + 1)
    elif isinstance(node, SequenceNode):
        for index, child in enumerate(node.value):
            yield from _walk(child, (*key, str(index)), child.start_mark.line + 1)
