"""A JSON Schema of the study file, for editors. It is made from the same settings that check the file."""

from typing import Any

from wavesweep import classifiers, encoders  # noqa: F401 - registers the built-in components
from wavesweep.core.settings import Settings
from wavesweep.data.traits import Traits
from wavesweep.study.settings import StudyFile
from wavesweep.study.space_reader import FORMS, REGISTRIES, SECTIONS
from wavesweep.study.suiting import AUTO, suited_settings
from wavesweep.training.settings import TrainingSettings

Schema = dict[str, Any]


def study_schema() -> Schema:
    schema: Schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | StudyFile.model_json_schema()
    definitions = schema["$defs"]
    definitions["training"] = _closed(_searchable_settings("training", TrainingSettings))
    for section, registry in REGISTRIES.items():
        built_in = {kind: each for kind, each in sorted(registry.items()) if each.__module__.startswith("wavesweep.")}
        definitions[section] = {
            "type": "object",
            "required": ["kind"],
            "properties": {"kind": _searchable({"type": "string", "examples": list(built_in)})},
            "allOf": [
                {
                    "if": {"properties": {"kind": {"const": kind}}},
                    "then": _closed({"kind": {}} | _searchable_settings(section, component.Config)),
                }
                for kind, component in built_in.items()
            ],
        }
    sections = {section: {"$ref": f"#/$defs/{section}"} for section in SECTIONS}
    named = {"type": "object", "minProperties": 1, "additionalProperties": _closed(sections)}
    described = {"description": schema["properties"]["candidates"]["description"]}
    schema["properties"] |= sections | {"candidates": described | _one_of({"choice": named, "grid": named})}
    data = definitions["DataSettings"]["properties"]
    data["train_size"] = _searchable(data["train_size"], forms=("grid",))
    return schema


def _closed(properties: dict[str, Any]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _one_of(properties: dict[str, Any]) -> Schema:
    return _closed(properties) | {"minProperties": 1, "maxProperties": 1}


def _searchable_settings(section: str, config: type[Settings]) -> dict[str, Schema]:
    settings = {name: _searchable(setting) for name, setting in config.model_json_schema()["properties"].items()}
    for name in (each for each in settings if f"{section}.{each}" in suited_settings(Traits())):
        settings[name]["anyOf"].append({"const": AUTO})
    return settings


def _searchable(setting: Schema, forms: tuple[str, ...] = FORMS) -> Schema:
    about = {key: setting[key] for key in ("description", "default") if key in setting}
    value = {key: part for key, part in setting.items() if key not in (*about, "title")}
    searched = {form: {"type": "array", "items": value, "minItems": 1} for form in forms if form in ("choice", "grid")}
    for number in (each for each in value.get("anyOf", [value]) if each.get("type") in ("integer", "number")):
        pair = {"type": "array", "items": number, "minItems": 2, "maxItems": 2}
        searched |= {form: pair for form in forms if form not in searched}
    return about | {"anyOf": [value, _one_of(searched)]}
