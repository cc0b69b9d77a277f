"""The eight space-filling curves of Mari and Salarian, as lists of (row, column) cells."""

from functools import cache
from typing import Literal

import numpy as np

CurveName = Literal["z", "hilbert", "gray", "h", "optr", "sweep", "scan", "diagonal"]

# Each symmetry of a square as (swap rows with columns, then flip rows, then flip columns).
SYMMETRIES = {
    "id": (False, False, False),
    "ud": (False, True, False),
    "lr": (False, False, True),
    "half": (False, True, True),
    "tr": (True, False, False),
    "ccw": (True, True, False),
    "cw": (True, False, True),
    "anti": (True, True, True),
}

# A tile is four smaller tiles, each written "tile symmetry direction quadrant"; "<" walks it backwards.
TILES = {
    "z": ("z id > 00", "z id > 01", "z id > 10", "z id > 11"),
    "hilbert": ("hilbert tr > 00", "hilbert id > 01", "hilbert id > 11", "hilbert anti > 10"),
    "gray": ("gray id > 00", "gray half > 01", "gray half > 11", "gray id > 10"),
    "optr": ("d ud < 00", "b cw < 10", "c ccw > 01", "b lr > 11"),
    "b": ("d cw < 00", "c ud < 01", "b id > 11", "b anti > 10"),
    "c": ("optr tr > 00", "b ccw > 01", "optr cw > 11", "b anti > 10"),
    "d": ("d cw < 00", "optr anti < 01", "c tr < 11", "optr ud < 10"),
    "half_h": ("half_h id > 00", "half_h lr < 01", "half_h ud < 01", "half_h id > 11"),
}


@cache
def _tile(name: str, order: int) -> np.ndarray:
    if name == "half_h" and order == 1:
        return np.array([[0, 0], [0, 1]])
    if order == 0:
        return np.array([[0, 0]])
    side = 2 ** (order - 1)
    parts = []
    for part in TILES[name]:
        smaller, symmetry, direction, quadrant = part.split()
        swap, *flips = SYMMETRIES[symmetry]
        cells = _tile(smaller, order - 1)[:: -1 if direction == "<" else 1, :: -1 if swap else 1]
        parts.append(np.where(flips, side - 1 - cells, cells) + [side * int(digit) for digit in quadrant])
    return np.concatenate(parts)


def curve_cells(name: CurveName, order: int) -> np.ndarray:
    """(4**order, 2): the cells of a square of side 2**order, in the order that the curve visits them."""
    side = 2**order
    if name in TILES:
        return _tile(name, order).copy()
    if name == "h":
        half = _tile("half_h", order)
        return np.concatenate([half, side - 1 - half])
    rows, columns = np.divmod(np.arange(side * side), side)
    if name == "scan":
        columns = np.where(rows % 2, side - 1 - columns, columns)
    cells = np.stack([rows, columns], axis=1)
    if name == "diagonal":
        diagonals = rows + columns
        return cells[np.lexsort((np.where(diagonals % 2, rows, -rows), diagonals))]
    return cells
