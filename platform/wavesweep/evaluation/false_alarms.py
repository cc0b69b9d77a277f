"""Listen to held-out recordings as one stream, and count misses against false alarms."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from scipy import special

from wavesweep.audio.listening import Listener, is_event
from wavesweep.core.decision import LEAST_EVENT_THRESHOLD, NONE
from wavesweep.core.model import Model
from wavesweep.data.clip import folded
from wavesweep.data.dataset import Dataset
from wavesweep.evaluation.intervals import TAIL, Estimate, share_of

LEAST_SCORE_KEPT = 0.05
POINTS_DRAWN = 60


class Heard(NamedTuple):
    hits: np.ndarray
    """For each recording of a class, the score of its best event with the right label, or 0."""
    groups: np.ndarray
    alarms: np.ndarray
    """The score of every event in a recording of no class."""
    hours: np.ndarray
    """How long each of those recordings lasts."""

    @classmethod
    def joined(cls, parts: Sequence[Heard]) -> Heard:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def threshold(self, per_hour: float) -> float:
        """Halfway from the highest alarm that must go to the next score above it."""
        allowed, ranked = math.floor(per_hour * self.hours.sum()), np.sort(self.alarms)[::-1]
        if allowed >= len(ranked) or ranked[allowed] < LEAST_EVENT_THRESHOLD:
            return LEAST_EVENT_THRESHOLD
        scores = np.concatenate([self.hits, self.alarms])
        return float(ranked[allowed] + scores[scores > ranked[allowed]].min(initial=1 + 1e-6)) / 2

    def misses(self, per_hour: float) -> float:
        return float(np.mean(self.hits < self.threshold(per_hour))) if len(self.hits) else 1.0


class Operating(BaseModel):
    misses: float
    false_alarms: int
    per_hour: Estimate


class Listening(BaseModel):
    hours: float
    """Of negatives."""
    sounds: int
    misses: Estimate
    false_alarms: int
    per_hour: Estimate
    """These three are at the model's own threshold."""
    curve: list[Operating]


def has_negatives(dataset: Dataset) -> bool:
    return dataset.input == "sound" and NONE in dataset.classes


@torch.no_grad()
def listen_to(model: Model, dataset: Dataset, recordings: np.ndarray, hold_off: float, device: torch.device) -> Heard:
    """Half a window of silence parts two recordings, and none the pieces of one."""
    rows, clips = dataset.table[recordings], [dataset.clips[each] for each in recordings.tolist()]
    goes_on = [a.is_negative and a.path == b.path for a, b in zip(clips, clips[1:] + clips[:1], strict=True)]
    gaps = np.where(goes_on, 0, dataset.window // 2)

    def blocks() -> Iterator[np.ndarray]:
        held: list[np.ndarray] = []
        for row, gap in zip(rows, gaps, strict=True):
            held += [dataset.store.samples[row["offset"] : row["offset"] + row["length"]] * row["step"], np.zeros(gap)]
            if sum(map(len, held)) > 8 * dataset.window:  # enough for a full batch
                yield np.concatenate(held)
                held = []
        yield from held

    def score(windows: np.ndarray) -> np.ndarray:
        return model.eval()(torch.from_numpy(windows).to(device)).cpu().numpy()

    listener = Listener(score, model.spec.classes, dataset.sample_rate, dataset.window, LEAST_SCORE_KEPT, hold_off)
    borders = (np.cumsum(rows["length"] + gaps) - gaps / 2)[:-1] / dataset.sample_rate
    is_sound, hits, alarms = np.array([is_event(clip.label) for clip in clips]), np.zeros(len(clips)), []
    for event in listener.events(blocks()):
        row = np.searchsorted(borders, (event.start + event.end) / 2)
        if not is_sound[row]:
            alarms.append(event.score)
        elif folded(event.label) == folded(clips[row].label):
            hits[row] = max(hits[row], event.score)
    hours = rows["length"][~is_sound] / dataset.sample_rate / 3600
    return Heard(hits[is_sound], dataset.groups[recordings][is_sound], np.array(alarms, float), hours)


def rate_of(count: int, hours: float) -> Estimate:
    """With Garwood's exact interval for a Poisson count. No alarm in ten minutes still allows 22 an hour."""
    low, high = special.gammaincinv(count, TAIL) if count else 0.0, special.gammaincinv(count + 1, 1 - TAIL)
    return Estimate(value=count / hours, interval=(low / hours, high / hours))


def listening(parts: Sequence[tuple[Heard, float]]) -> Listening | None:
    """Each part comes with its own model's threshold."""
    heard = Heard.joined([each for each, _ in parts])
    if not (len(heard.hits) and (hours := float(heard.hours.sum()))):
        return None
    ranked, raised = np.sort(heard.alarms)[::-1], sum(int((each.alarms >= least).sum()) for each, least in parts)
    counts = np.unique(np.geomspace(1, len(ranked) + 1, POINTS_DRAWN).round().astype(int) - 1).tolist()
    barred = np.append(ranked, 0)
    return Listening(
        hours=hours,
        sounds=len(heard.hits),
        misses=share_of(np.concatenate([each.hits < least for each, least in parts]), heard.groups),
        false_alarms=raised,
        per_hour=rate_of(raised, hours),
        curve=[
            Operating(misses=np.mean(heard.hits <= barred[count]), false_alarms=count, per_hour=rate_of(count, hours))
            for count in counts
        ],
    )
