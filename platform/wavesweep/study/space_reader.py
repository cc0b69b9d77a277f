"""Read the searchable sections of a study file into a Space, checking every value that could be drawn."""

import math
from typing import Any

from pydantic import ValidationError

from wavesweep.core.document import Document, Key
from wavesweep.core.errors import suggest
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.settings import Settings
from wavesweep.core.spec import Input
from wavesweep.core.validation import explain
from wavesweep.data.traits import Traits
from wavesweep.evaluation.trial import ENCODER, TRAIN_SIZE
from wavesweep.study.model_names import MODEL, with_named_models
from wavesweep.study.settings import StudyFile
from wavesweep.study.space import Candidate, Dimension, Options, Range, Space
from wavesweep.study.suiting import AUTO, suited_settings
from wavesweep.training.settings import TrainingSettings

FORMS = ("int", "uniform", "log", "choice", "grid")
REGISTRIES: dict[str, Any] = {"encoder": ENCODERS, "classifier": CLASSIFIERS}
SECTIONS = (*REGISTRIES, "training")
MAX_CELLS = 10_000

Written = dict[str, tuple[Key, Any]]
"""A section's settings, each with the key of the section that it was written in."""


def read_space(document: Document, file: StudyFile, train_size: int | Options | None, traits: Traits | None) -> Space:
    """With no `traits`, the data is yet to be read."""
    if file.candidates is not None and (len(file.candidates) != 1 or not any(file.candidates.values())):
        raise document.error(("candidates",), "needs either choice or grid, with at least one named candidate in it.")
    unnamed: dict[Any, Any] = {None: {}}
    ((form, named),) = (file.candidates or {"choice": unnamed}).items()
    sizes = {} if train_size is None else {TRAIN_SIZE: train_size}
    suited = suited_settings(traits or Traits()) | {MODEL: file.pretrained or AUTO}
    candidates = [
        Candidate(name, _read_candidate(document, file, ("candidates", form, str(name)), own, suited) | sizes)
        for name, own in named.items()
    ]
    candidates = with_named_models(document, file, candidates)
    if file.search.strategy == "race":
        _check_race(document, file, form, candidates)
        candidates = [each for each in candidates if not traits or _reads(each, traits.input)] or candidates
    if form == "choice" and (odd := next((each for each in candidates if each.grids != candidates[0].grids), None)):
        raise document.error(
            ("candidates", form, str(odd.name)),
            "its grids differ from the first candidate's, so cells could not get equal trials. "
            "Use choice inside the candidates, or put them under grid.",
        )
    if sum(math.prod(grid.size for grid in each.grids.values()) for each in candidates) > MAX_CELLS:
        raise document.error((), f"its grids make more than {MAX_CELLS:,} cells. Turn some into choices.")
    return Space(candidates, compares_candidates=form == "grid")


def _check_race(document: Document, file: StudyFile, form: str, candidates: list[Candidate]) -> None:
    key = ("search", "strategy")
    if not file.search.minutes:
        raise document.error(key, "a race shares out time. Give search.minutes.")
    if form == "grid" or any(each.grids for each in candidates):
        raise document.error(key, "a race cannot give a grid's cells equal trials. Use choice, or strategy: tune.")
    if any(isinstance(value, Dimension) for each in candidates for value in each.length_of_training.values()):
        raise document.error(key, "a race chooses epochs and passes itself. Give each as one value, the most.")


def _reads(candidate: Candidate, given: Input) -> bool:
    return any(given in ENCODERS[kind].inputs for kind in _extremes(candidate.settings[ENCODER]))


def _read_candidate(
    document: Document, file: StudyFile, key: Key, own: dict[str, Any], suited: dict[str, Any]
) -> dict[str, Any]:
    for name, section in own.items():
        if name not in SECTIONS:
            raise document.error((*key, name), f"no such section. {suggest(name, SECTIONS)}")
        if not isinstance(section, dict):
            raise document.error((*key, name), "should be a group of KEY: VALUE settings.")
    settings: dict[str, Any] = {}
    for section in SECTIONS:
        layers: list[tuple[Key, Any]] = [((section,), getattr(file, section) or {})]
        if section in own:
            layers = [*layers[: section == "training"], ((*key, section), own[section])]
        written = {
            name: (place, suited.get(f"{section}.{name}", AUTO) if value == AUTO else value)
            for place, values in layers
            for name, value in values.items()
        }
        read = _read_section(document, section, layers[-1][0], written)
        settings |= {f"{section}.{name}": setting for name, setting in read.items()}
    return settings


def _read_section(document: Document, section: str, key: Key, written: Written) -> dict[str, Any]:
    read: dict[str, Any] = {}
    configs: list[type[Settings]] = [TrainingSettings]
    if registry := REGISTRIES.get(section):
        if "kind" not in written:
            for name in (each for each in written if suggest(each, ["kind"]).startswith("Did")):
                raise document.error((*key, name), "no such setting. Did you mean 'kind'?")
            raise document.error((*key, "kind"), f"missing. {suggest('', registry)}")
        read["kind"] = read_setting(document, (*key, "kind"), written.pop("kind")[1], wants_whole=False)
        for kind in (kinds := _extremes(read["kind"])):
            if not isinstance(kind, str) or kind not in registry:
                raise document.error((*key, "kind"), f"there is no {section} named {kind!r}. {suggest(kind, registry)}")
        configs = [registry[kind].Config for kind in kinds]

    for config in configs:
        schema = config.model_json_schema().get("properties", {})
        for name, (place, value) in written.items():
            if name not in config.model_fields:
                hint = suggest(name, [*config.model_fields, *read])
                raise document.error((*place, name), f"no such setting. {hint}")
            types = {option.get("type") for option in schema[name].get("anyOf", [schema[name]])}
            wants_whole = "integer" in types and "number" not in types
            is_mapping = "object" in types or "$ref" in schema[name]
            if is_mapping and not (isinstance(value, dict) and set(value) & set(FORMS)):
                read[name] = value
            else:
                read[name] = read_setting(document, (*place, name), value, wants_whole)
        _check_values(document, config, key, written, {name: read[name] for name in written})
    return read


def _check_values(document: Document, config: type[Settings], key: Key, written: Written, read: dict[str, Any]) -> None:
    first = {name: _extremes(setting)[0] for name, setting in read.items()}
    searched = [name for name, setting in read.items() if isinstance(setting, Dimension)]
    for values in [first, *(first | {name: value} for name in searched for value in _extremes(read[name])[1:])]:
        try:
            config.parse(values)
        except ValidationError as error:
            # A rule across settings may hold for other combinations; the search leaves out those that break it.
            deepest_first = sorted(error.errors(), key=lambda each: -len(each["loc"]))  # a union's nearest branch
            for problem in (each for each in deepest_first if each["loc"] or not searched):
                place = written.get(str(problem["loc"][0]), (key,))[0] if problem["loc"] else key
                raise explain(problem, config, document, place) from error


def _extremes(setting: object) -> list[Any]:
    if isinstance(setting, Range):
        return [setting.low, setting.high]
    return setting.values if isinstance(setting, Options) else [setting]


def read_setting(document: Document, key: Key, value: object, wants_whole: bool) -> Any:
    """A plain value as it is, and a search form as a Dimension."""
    if not isinstance(value, dict):
        return value
    for form in value:
        if form not in FORMS:
            raise document.error((*key, form), f"not a search form. {suggest(form, FORMS)}")
    if len(value) != 1:
        raise document.error(key, f"needs a value, or exactly one of {', '.join(FORMS)}.")
    ((form, items),) = value.items()
    if form in ("choice", "grid"):
        if not isinstance(items, list) or not items:
            raise document.error(key, f"{form} needs a list of at least one value, as in {{{form}: [a, b]}}.")
        if len(set(map(repr, items))) < len(items):
            raise document.error(key, f"{form} has a value twice. Remove one.")
        return Options(form, items)

    numbers = (int,) if form == "int" else (int, float)
    if not (isinstance(items, list) and len(items) == 2 and all(type(end) in numbers for end in items)):
        kind = "whole numbers" if form == "int" else "numbers"
        raise document.error(key, f"{form} needs two {kind}, as in {{{form}: [1, 8]}}.")
    low, high = items
    if not all(abs(end) < 2**53 for end in items):
        raise document.error(key, "the range's ends must be finite, and below 2**53.")
    if low > high:
        raise document.error(key, f"the range from {low} to {high} is empty. Did you mean [{high}, {low}]?")
    if form == "log" and low <= 0:
        raise document.error(key, f"a log range must start above 0, not at {low}. Raise it, or use uniform.")
    return Range(form, low, high, whole=form == "int" or wants_whole)
