"""What is known so far about each take in each cell."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from viewfold.video.cell import Cell

_FITTING_ROUNDS = 2


class Trial(NamedTuple):
    cell: Cell
    take: int
    correct: bool
    confidence: float
    kbps: float | None


Fetch = Callable[[Mapping[Cell, Sequence[int]]], Iterable[Trial]]
"""Scores some takes in each of some cells."""


class Evidence:
    """Arrays over takes, in which NaN is "not scored yet"."""

    def __init__(self, takes: int, fetch: Fetch, average: Callable[[np.ndarray], float]) -> None:
        self.takes, self.average, self._fetch = takes, average, fetch
        self._columns: dict[Cell, np.ndarray] = {}  # (3, takes): correct, confidence, kbps

    def require(self, wanted: Mapping[Cell, Iterable[int]]) -> None:
        unknown = {cell: np.isnan(self.correct(cell)) for cell in wanted}
        missing = {cell: [int(i) for i in wanted[cell] if unknown[cell][i]] for cell in wanted}
        for cell, take, *values in self._fetch({c: takes for c, takes in missing.items() if takes}):
            self._column(cell)[:, take] = values

    def correct(self, cell: Cell) -> np.ndarray:
        return self._column(cell)[0]

    def confidence(self, cell: Cell) -> np.ndarray:
        return self._column(cell)[1]

    def scored(self) -> int:
        return sum(int((~np.isnan(column[0])).sum()) for column in self._columns.values())

    def fragile_first(self, source: Cell) -> np.ndarray:
        """The takes in order of how likely they are to go wrong, and so to expose a bad cell."""
        correct = np.array([column[0] for column in self._columns.values()])  # (cells, takes)
        known = ~np.isnan(correct)
        # An error in a cell that gets most takes right says more than one in a hopeless cell.
        usual = np.nansum(correct, axis=1, keepdims=True) / np.maximum(
            1, known.sum(1, keepdims=True)
        )
        surprise = np.nansum(usual - correct, axis=0) / (known.sum(axis=0) + 1)
        right, confidence, _ = self._column(source)
        doubt = np.nan_to_num(np.where(right == 1, 1 - confidence, 1 + confidence))
        return np.argsort(-(surprise + doubt / 2), kind="stable")

    def kbps(self, cells: Sequence[Cell]) -> dict[Cell, float]:
        """Each cell's bitrate. Unscored takes are filled in as a cell's factor times a take's."""
        logs = np.log([self._column(cell)[2] for cell in cells])  # (cells, takes)
        known, values = ~np.isnan(logs), np.nan_to_num(logs)
        # Takes scored in every cell set the cells' factors, and those then set each take's.
        by_cell = logs[:, known.all(axis=0)].mean(axis=1, keepdims=True)
        for _ in range(_FITTING_ROUNDS):
            by_take = ((values - by_cell) * known).sum(axis=0) / np.maximum(1, known.sum(axis=0))
            by_cell = np.average(values - by_take, axis=1, weights=known, keepdims=True)
        filled = np.exp(np.where(known, logs, by_cell + by_take))
        return {cell: float(self.average(row)) for cell, row in zip(cells, filled, strict=True)}

    def _column(self, cell: Cell) -> np.ndarray:
        if cell not in self._columns:
            self._columns[cell] = np.full((3, self.takes), np.nan)
        return self._columns[cell]
