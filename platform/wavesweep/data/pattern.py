"""Read a label and a speaker out of a file's name."""

from pathlib import Path
from typing import Any

import parse

from wavesweep.core.errors import InputError, suggest
from wavesweep.data.clip import tidy

GROUP_FIELDS = ("speaker", "patient", "group")


class NamePattern:
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._parser = parse.compile(text)
        except ValueError as error:
            raise InputError(f"data.pattern {text!r}: {error}. Write it like {{label}}_{{speaker}}.") from error
        known = ("label", *GROUP_FIELDS)
        # A misspelt {speaker} would silently put one voice on both sides of a split.
        for field in self._parser.named_fields:
            if field not in known and (hint := suggest(field, known)).startswith("Did"):
                raise InputError(f"data.pattern {text!r}: {{{field}}} would be ignored. {hint} If not, write {{}}.")
        self.has_label = "label" in self._parser.named_fields

    def read(self, file: Path) -> dict[str, Any]:
        """The fields of a Clip that the name gives."""
        match = self._parser.parse(file.stem)
        if match is None:
            raise InputError(f"{file}: its name does not fit data.pattern {self.text!r}. Change one of the two.")
        fields = {"label": match.named.get("label")}
        fields["group"] = next((match.named[name] for name in GROUP_FIELDS if name in match.named), None)
        return {name: tidy(str(value)) for name, value in fields.items() if value is not None}
