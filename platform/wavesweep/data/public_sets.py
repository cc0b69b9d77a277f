"""The built-in public data sets: Warden's Speech Commands v0.02 and the Free Spoken Digit Dataset of Jackson et al."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from wavesweep.audio.decode import read_audio
from wavesweep.core.errors import InputError
from wavesweep.core.seeds import derive_seed
from wavesweep.data.clip import TEST, TRAIN, VALIDATION, Clip, Listing, in_order
from wavesweep.data.download import Archive
from wavesweep.data.folders import list_folder
from wavesweep.data.pattern import NamePattern
from wavesweep.data.speech_commands import NOISE_FOLDER

ARCHIVES = {
    "speech_commands": Archive(
        "speech_commands_v0.02",
        "https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.02.tar.gz",
        "af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
    ),
    "fsdd": Archive(
        "fsdd",
        "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/26eb9aa.tar.gz",
        "45a9b976ba3397a2fd5c70a9f2e43c34f442a3a6be47392ecfc41174b678f37e",
        checks_recordings=True,
    ),
}
KEYWORDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
UNKNOWN, SILENCE = "_unknown_", "_silence_"
# Each split takes its silence from its own stretch of every noise recording.
SILENCE_STRETCHES = {TRAIN: (0.0, 0.8), VALIDATION: (0.8, 0.9), TEST: (0.9, 1.0)}


def list_speech_commands(local_copy: Path | None, classes: int) -> Listing:
    listing = list_folder(ARCHIVES["speech_commands"].folder(local_copy), None)
    if classes == 35:
        return listing
    clips = [clip for clip in listing.clips if clip.label in KEYWORDS]
    if classes == 12:
        others = [clip for clip in listing.clips if clip.label not in KEYWORDS]
        others.sort(key=lambda clip: derive_seed(clip.path.rpartition(".")[0]))
        for split, keyword_clips in sorted(Counter(clip.split or TRAIN for clip in clips).items()):
            count = round(keyword_clips / len(KEYWORDS))  # each extra class is as large as a keyword's
            clips += [replace(clip, label=UNKNOWN) for clip in others if clip.split == split][:count]
            clips += _silence(listing, split, count)
    return replace(listing, clips=in_order(clips))


def _silence(listing: Listing, split: int, count: int) -> list[Clip]:
    if listing.background is None:
        raise InputError(f"{listing.root}: has no {NOISE_FOLDER} to cut silence from. Use a whole copy of the set.")
    files = listing.background.clips
    first, last = SILENCE_STRETCHES[split]
    clips = []
    for number, file in enumerate(files):
        audio = read_audio(listing.background.root / file.path)
        seconds, takes = len(audio.samples) / audio.sample_rate, len(range(number, count, len(files)))
        starts = {round(first * seconds + max((last - first) * seconds - 1, 0) * n / takes, 3) for n in range(takes)}
        path = f"{NOISE_FOLDER}/{file.path}"
        clips += [Clip(path, SILENCE, split=split, span=(start, min(start + 1, last * seconds))) for start in starts]
    return clips


def list_fsdd(local_copy: Path | None) -> Listing:
    folder = ARCHIVES["fsdd"].folder(local_copy)
    recordings = next(iter(sorted(folder.glob("**/recordings"))), folder)
    return list_folder(recordings, NamePattern("{label}_{speaker}_{take}"))


PUBLIC_SETS: dict[str, Callable[[Path | None], Listing]] = {
    "speech_commands": partial(list_speech_commands, classes=35),
    "speech_commands_12": partial(list_speech_commands, classes=12),
    "speech_commands_10": partial(list_speech_commands, classes=10),
    "fsdd": list_fsdd,
}
