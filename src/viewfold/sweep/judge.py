"""What the evidence so far says about a cell, on some of the takes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewfold.sweep.evidence import Evidence
from viewfold.sweep.forecast import Forecast
from viewfold.sweep.guards import Guards
from viewfold.video.cell import SOURCE, Cell

_FIRST_TAKES = 6  # of a cell's first test
_GROWTH = 0.4  # a later one adds this share of what the cell has had


class Outlook(NamedTuple):
    holds: Mapping[Cell, np.ndarray]  # (futures,) for each cell
    telling_first: Callable[[Cell], np.ndarray]  # the takes, by how much they would say of a cell


class Judge:
    def __init__(
        self, evidence: Evidence, guards: Guards, allowed_loss: float, among: np.ndarray
    ) -> None:
        self._evidence, self._guards, self._allowed_loss = evidence, guards, allowed_loss
        self._among = among  # (takes,)

    def fails(self, cell: Cell) -> bool:
        """Whether the cell loses too much even if all of its unscored takes turn out right."""
        losses = self._filled(SOURCE, 0) - self._filled(cell, 1)
        return bool((self._weights @ losses > self._allowed_loss).any())

    def errors(self, cell: Cell, *, projected: bool = False) -> float:
        """The mean of the plain and the balanced error, so far or with the source's to come."""
        wrong = 1 - self._filled(cell, self._source if projected else 1)
        return round(float((self._weights[:2] @ wrong).mean()), 9)

    def is_complete(self, cell: Cell) -> bool:
        return not self._unscored(cell).any()

    def outlook(self, better: Mapping[Cell, Sequence[Cell]]) -> Outlook:
        """For these cells, each given with its better neighbours. The source must be complete."""
        evidence, among = self._evidence, self._among
        correct = np.array([evidence.correct(cell)[among] for cell in better])
        source = evidence.correct(SOURCE)[among], evidence.confidence(SOURCE)[among]
        forecast = Forecast(better, correct, *source)
        holds = forecast.holds(self._weights[:, among], self._allowed_loss)

        def telling_first(cell: Cell) -> np.ndarray:
            return np.flatnonzero(among)[np.argsort(-forecast.doubt(cell), kind="stable")]

        return Outlook(
            {cell: holds[cell] & (not self.fails(cell)) for cell in holds}, telling_first
        )

    def test(
        self,
        leader: Cell,
        others: Iterable[Cell] = (),
        *,
        count: int | None = None,
        order: np.ndarray | None = None,
    ) -> None:
        """Score the leader's next takes. The others get the same ones, to share their decoding."""
        unscored = self._unscored(leader)
        order = self._evidence.fragile_first(SOURCE) if order is None else order
        count = count or max(_FIRST_TAKES, int(_GROWTH * (self._among.sum() - unscored.sum())))
        left = order[unscored[order]]
        takes = (left if len(left) < count + _FIRST_TAKES / 2 else left[:count]).tolist()
        self._evidence.require(dict.fromkeys([SOURCE, leader, *others], takes))

    def _filled(self, cell: Cell, unscored: np.ndarray | int) -> np.ndarray:
        correct = self._evidence.correct(cell)
        return np.where(np.isnan(correct), unscored, correct)

    def _unscored(self, cell: Cell) -> np.ndarray:
        return self._among & np.isnan(self._evidence.correct(cell) + self._evidence.correct(SOURCE))

    @property
    def _source(self) -> np.ndarray:
        return self._filled(SOURCE, 1)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self._guards.weights(self._among)
