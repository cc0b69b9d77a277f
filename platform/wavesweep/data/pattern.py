"""Read a label and a speaker out of a file's name."""

import re
from dataclasses import replace
from difflib import get_close_matches

import parse

from wavesweep.core.errors import InputError, suggest
from wavesweep.data.clip import Listing, tidy

GROUP_FIELDS = ("speaker", "patient", "group")


class NamePattern:
    """Each slash in it takes in one more of the folders above the file."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._parser = parse.compile(tidy(text))
            self._parser.parse("")  # it compiles on first use
        except (ValueError, KeyError, NotImplementedError, re.error) as error:
            raise InputError(f"data.pattern {text!r}: {error}. Write it like {{label}}_{{speaker}}.") from error
        known = ("label", *GROUP_FIELDS)
        # A misspelt {speaker} would silently put one voice on both sides of a split.
        for field in self._parser.named_fields:
            if field not in known and get_close_matches(field.lower(), known, cutoff=0.7):
                hint = suggest(field, known)
                raise InputError(f"data.pattern {text!r}: {{{field}}} would be ignored. {hint} If not, write {{}}.")
        self.has_label = "label" in self._parser.named_fields
        self.has_group = any(field in self._parser.named_fields for field in GROUP_FIELDS)

    def read(self, path: str) -> dict[str, str] | None:
        """The label and group that the name gives; None where it does not fit."""
        name = tidy("/".join(path.split("/")[-1 - self.text.count("/") :]))
        match = self._parser.parse(name.rpartition(".")[0] or name) or self._parser.parse(name)
        if match is None:
            return None
        fields = {"label": match.named.get("label")}
        fields["group"] = next((match.named[name] for name in GROUP_FIELDS if name in match.named), None)
        return {name: str(value) for name, value in fields.items() if value is not None}

    def fill(self, listing: Listing, overrule: bool) -> Listing:
        """Without `overrule`, a name gives only what a clip lacks."""
        clips, misfits = [], {}
        for clip in listing.clips:
            if (named := self.read(clip.path)) is None:
                misfits[clip.name] = f"its name does not fit data.pattern {self.text!r}. Change one of the two."
                continue
            named = {field: value for field, value in named.items() if overrule or not getattr(clip, field)}
            clips.append(replace(clip, label=named.get("label", clip.label), group=named.get("group", clip.group)))
        for name, reason in misfits.items() if not clips else ():
            raise InputError(f"{listing.root / name}: {reason}")
        return replace(listing, clips=clips, skipped=listing.skipped | misfits)
