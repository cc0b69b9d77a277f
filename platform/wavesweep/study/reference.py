"""The manual's page of every setting. It is made from the same settings that check a study file."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic.fields import FieldInfo

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.classifiers.kernel_svm import KernelConfig
from wavesweep.classifiers.shapes import WidthConfig
from wavesweep.core.encoder import EncoderConfig
from wavesweep.core.settings import Settings
from wavesweep.data.traits import Traits
from wavesweep.encoders.spectral import SpectralConfig
from wavesweep.study.settings import StudyFile
from wavesweep.study.space_reader import REGISTRIES
from wavesweep.study.suiting import suited_settings
from wavesweep.training.settings import TrainingSettings

INTRODUCTION = """# The study file

Every setting, as `wavesweep schema --markdown` prints it. [Studies](studies.md) explains the file, and how to search
any setting of `encoder`, `classifier` or `training`. One that is marked ᵃ may be `auto`, which
[suits it to the data](auto.md#what-it-takes-from-the-data).
"""
SHARED: dict[type[Settings], str] = {
    EncoderConfig: "every encoder",
    SpectralConfig: "mel encoders",
    WidthConfig: "networks",
    KernelConfig: "SVMs",
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
TYPES = {"string": "text", "boolean": "true or false", "integer": "whole", "object": "group", "null": ""}


def study_reference() -> str:
    return "\n".join([INTRODUCTION, *_lines()])


def _lines() -> Iterator[str]:
    sections: dict[str, Any] = {
        name: field.annotation
        for name, field in StudyFile.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, Settings)
    }
    yield from ["## At the top", "", *_table("", StudyFile, [n for n in StudyFile.model_fields if n not in sections])]
    for name, config in (sections | {"training": TrainingSettings}).items():
        yield from [f"## `{name}`", "", *_table(name, config, list(config.model_fields))]
    for section, registry in REGISTRIES.items():
        yield from [f"## `{section}`", ""]
        configs = {
            kind: each.Config for kind, each in sorted(registry.items()) if each.__module__.startswith("wavesweep.")
        }
        for shared, title in SHARED.items():
            if kinds := [f"`{kind}`" for kind, config in configs.items() if issubclass(config, shared)]:
                yield from [f"### For {title}", "", f"These are {', '.join(kinds)}.", ""]
                yield from _table(section, shared, _own(shared, but=shared))
        for kind, config in configs.items():
            if own := _own(config):
                yield from [f"### `{kind}`", "", *_table(section, config, own)]


def _own(config: type[Settings], but: type[Settings] | None = None) -> list[str]:
    """Those that no shared table gives with the same default."""
    bases = [each.model_fields for each in SHARED if issubclass(config, each) and each is not but]
    return [
        name
        for name, field in config.model_fields.items()
        if not any(name in base and _default(base[name]) == _default(field) for base in bases)
    ]


def _table(section: str, config: type[Settings], names: list[str]) -> Iterator[str]:
    schema, suited = config.model_json_schema()["properties"], suited_settings(Traits())
    yield from ["| Setting | Default | Values | Meaning |", "|---|---|---|---|"]
    for name in names:
        field, mark = config.model_fields[name], "ᵃ" * (f"{section}.{name}" in suited)
        if not field.description:
            raise ValueError(f"{config.__name__}.{name} needs a docstring")
        meaning = " ".join(field.description.split())
        yield f"| `{name}`{mark} | {_default(field)} | {_values(schema[name])} | {meaning} |"
    yield ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, [], {}) or isinstance(value, Settings) else f"`{json.dumps(value).strip('"')}`"


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(filter(None, map(_values, schema["anyOf"])))
    if choices := schema.get("enum") or [schema[key] for key in ("const",) if key in schema]:
        return ", ".join(f"`{each}`" for each in choices)
    if (kind := schema.get("type", "object")) == "array":
        return f"a list of {_values(schema['items'])}" if "enum" in schema["items"] else "a list"
    bounds = [f"{sign} {schema[key]:,g}".replace("e+0", "e") for key, sign in BOUNDS.items() if key in schema]
    return " ".join([TYPES.get(kind, kind), ", ".join(bounds)]).strip()
