"""How a model's confidence depends on where in its window the sound lies."""

import numpy as np
import torch

from wavesweep.audio.windows import windows_at_once
from wavesweep.core.model import Model
from wavesweep.core.prepare import Prepare, translate
from wavesweep.data.stratify import stratified_order
from wavesweep.evaluation.scoring import Feed
from wavesweep.evaluation.summary import ShiftResponse

REACH_SHARE = 5 / 16  # the curve paper's 5,000 samples of 16,000
STEPS = 21
MOST_SAMPLES = 2_000_000
FEWEST_CLIPS, MOST_CLIPS = 8, 128
MOST_MACS = 10**11  # a few seconds


def middle_windows(feed: Feed, recordings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stratified sample of the recordings, and the middle window of each."""
    chosen = recordings[stratified_order(feed.dataset.labels[recordings], seed=0)[:count]]
    counts = feed.dataset.window_counts
    return chosen, (np.cumsum(counts) - 1 - counts // 2)[chosen]


@torch.no_grad()
def shift_response(model: Model, feed: Feed, recordings: np.ndarray, macs: int) -> ShiftResponse | None:
    """Clips are centred and then shifted, past the model's own centring, which would undo the shift."""
    spec, encoder = model.spec, model.encoder
    if not isinstance(encoder.prepare, Prepare):
        return None
    affordable = max(FEWEST_CLIPS, MOST_MACS // (STEPS * max(macs, 1)))
    chosen, windows = middle_windows(feed, recordings, min(MOST_CLIPS, affordable, MOST_SAMPLES // spec.samples or 1))
    centred = feed.prepared(Prepare(centre=True, normalise=encoder.prepare.normalise), windows)
    reach = int(REACH_SHARE * spec.samples)
    offsets = np.linspace(-reach, reach, STEPS).round().astype(int).tolist()
    probability = []
    for offset in offsets:
        batches = translate(centred, torch.full((len(centred),), offset), reach).split(windows_at_once(spec.samples))
        scores = torch.cat([model.score(encoder.learned(encoder.features(batch))) for batch in batches]).numpy()
        probability.append(float(np.nan_to_num(scores[np.arange(len(chosen)), feed.dataset.labels[chosen]]).mean()))
    milliseconds = [1000 * offset / spec.sample_rate for offset in offsets]
    return ShiftResponse(milliseconds=milliseconds, probability=probability, clips=len(chosen))
