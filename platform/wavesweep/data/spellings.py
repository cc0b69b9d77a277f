"""Labels, and speakers, that differ only by letter case, accents' composition or outer spaces are one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from wavesweep.data.clip import Listing, folded, tidy


def merge_spellings(listing: Listing) -> Listing:
    labels, groups = _usual(clip.label for clip in listing.clips), _usual(clip.group for clip in listing.clips)
    merged = defaultdict(list)
    for spelling, label in labels.items():
        merged[label].append(repr(spelling))
    notes = [f"{' and '.join(each)} are read as one label, {label!r}." for label, each in merged.items() if each[1:]]
    clips = [
        clip
        if (labels[clip.label], groups[clip.group]) == (clip.label, clip.group)
        else replace(clip, label=labels[clip.label], group=groups[clip.group])
        for clip in listing.clips
    ]
    return replace(listing, clips=clips, notes=listing.notes + notes)


def _usual(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling stands for the others; of equals, the one in lower case."""
    counts = Counter(names)
    chosen = {folded(name): tidy(name) for name in sorted(counts, key=lambda name: (counts[name], tidy(name)))}
    return {name: chosen[folded(name)] for name in sorted(counts)}
