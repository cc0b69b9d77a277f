"""A baseline that hears nothing. If it does well, so can a model that has learnt only how the files were recorded."""

import hashlib
import warnings

import numpy as np

from wavesweep.data.dataset import Dataset
from wavesweep.data.stratify import deal_groups, stratified_order
from wavesweep.evaluation.data_summary import Shortcut
from wavesweep.evaluation.metrics import recording_weights

FOLDS = 3
TREES = 30
MOST_RECORDINGS = 4000
WELL = 0.15  # of the way from chance to a perfect score
LUCK_DEVIATIONS = 2.6
CLUES = ("duration", "sample rate", "format", "format", "loudness", "loudness")


def shortcut_score(dataset: Dataset, recordings: np.ndarray) -> Shortcut | None:
    """By grouped cross-validation within `recordings`, which must hold no test data."""
    recordings = np.sort(recordings[stratified_order(dataset.labels[recordings], 0)[:MOST_RECORDINGS]])
    rows, labels, groups = dataset.table[recordings], dataset.labels[recordings], dataset.groups[recordings]
    codecs = np.unique(rows["codec"], return_inverse=True)[1]
    clues = np.stack(
        [rows["length"], rows["sample_rate"], codecs, rows["channels"], rows["level_db"], rows["peak_db"]], 1
    )
    name = hashlib.sha256(clues.tobytes() + labels.tobytes() + groups.tobytes()).hexdigest()[:20]
    found = dataset.store.remember(f"shortcut-{name}", lambda: _cross_validate(clues, labels, groups))
    return Shortcut(**found) if found else None


def _cross_validate(clues: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> dict[str, object]:
    from sklearn.ensemble import RandomForestClassifier

    warnings.filterwarnings("ignore", "The number of unique classes", module="sklearn")
    parts = deal_groups(labels, groups, [1.0] * FOLDS, seed=0)
    if len(np.unique(parts)) < 2:
        return {}

    def correct(columns: np.ndarray) -> np.ndarray:
        guesses = np.empty_like(labels)
        for held_out in (parts == part for part in np.unique(parts)):
            forest = RandomForestClassifier(
                TREES, min_samples_leaf=3, max_depth=10, class_weight="balanced", random_state=0
            )
            guesses[held_out] = forest.fit(columns[~held_out], labels[~held_out]).predict(columns[held_out])
        return guesses == labels

    weights, chance = recording_weights(labels, "balanced_accuracy"), 1 / len(np.unique(labels))
    score = float(correct(clues) @ weights)
    luck = LUCK_DEVIATIONS * np.sqrt(chance * (1 - chance) * weights @ weights)
    does_well = bool(score - chance > max(luck, WELL * (1 - chance)))
    alone = {clue: correct(clues[:, np.equal(CLUES, clue)]) @ weights for clue in dict.fromkeys(CLUES) if does_well}
    strongest = max(alone, key=alone.__getitem__, default=None)
    return {"balanced_accuracy": score, "chance": chance, "does_well": does_well, "strongest_clue": strongest}
