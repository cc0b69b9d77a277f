"""Cross-validate by itself where one validation split would be too small to choose by."""

from contextlib import suppress

import numpy as np

from wavesweep.core.errors import InputError
from wavesweep.data.dataset import Dataset
from wavesweep.data.ledger import Ledger
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import Partition, make_partitions, with_given_folds

FEWEST_GROUPS = 8
FEW_RECORDINGS = 200
FOLDS, FOLDS_OF_FEW = 3, 5


def partitioned(
    dataset: Dataset, settings: DataSettings, ledger: Ledger | None
) -> tuple[DataSettings, list[Partition]]:
    """The settings come back with the folds that were used."""
    settings, partitions = with_given_folds(dataset, settings), make_partitions(dataset, settings, ledger)
    if settings.folds or not settings.cross_validate_below:
        return settings, partitions
    held_out = min((each.validation for each in partitions), key=len)
    held_out = held_out[~dataset.is_negative[held_out]]
    if len(held_out) < settings.cross_validate_below or len(np.unique(dataset.groups[held_out])) < FEWEST_GROUPS:
        most = FOLDS_OF_FEW if len(partitions[0].non_test) < FEW_RECORDINGS else FOLDS
        for count in range(most, 1, -1):
            with suppress(InputError):  # a class has too few speakers for so many
                crossed = with_given_folds(dataset, settings.model_copy(update={"folds": count}))
                return crossed, make_partitions(dataset, crossed, ledger)
    return settings, partitions
