"""Torch and MLflow hold millions of objects, and collecting among them adds seconds to each start and exit."""

import gc

OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_less_often() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
