"""The cells among which a search chooses, with the means to judge them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewfold.sweep.evidence import Evidence
from viewfold.sweep.goal import Goal
from viewfold.sweep.guards import Guards
from viewfold.sweep.judge import Judge
from viewfold.sweep.neighbours import better_neighbours
from viewfold.video.cell import SOURCE, Cell


@dataclass(frozen=True)
class Pick:
    cell: Cell | None  # None keeps the source
    rival: Cell = SOURCE  # what the pick was hardest to prove against
    proven: bool = False
    checked: bool = True  # whether some takes had no part in choosing it
    supported: bool = True  # whether all of its better neighbours hold too


@dataclass(frozen=True, kw_only=True)
class Contest:
    cells: Sequence[Cell]  # encoded by us, and not lossless
    evidence: Evidence
    guards: Guards
    goal: Goal
    checking: np.ndarray  # (takes,) those that check the pick, and take no part in choosing it
    source_kbps: float
    take_s: float = float("inf")  # how long a take usually lasts
    deployed: Callable[[Cell], Cell] = lambda cell: cell  # the form in which a cell is advised

    def proves(self, cell: Cell, rival: Cell, attempt: int) -> bool:
        """Takes that the rival has not had count as ties."""
        changes = np.nan_to_num(self.evidence.correct(cell) - self.evidence.correct(rival))
        return self.guards.proven_loss(changes, self.checking, attempt) <= self.goal.allowed_loss

    def costs_over(self, cell: Cell, kbps: float) -> bool:
        return self.everyone.is_complete(cell) and self.evidence.kbps([cell])[cell] > kbps

    @cached_property
    def choosers(self) -> Judge:
        return Judge(self.evidence, self.guards, self.goal.allowed_loss, ~self.checking)

    @cached_property
    def everyone(self) -> Judge:
        return Judge(
            self.evidence, self.guards, self.goal.allowed_loss, np.ones_like(self.checking)
        )

    @cached_property
    def better(self) -> dict[Cell, list[Cell]]:
        return better_neighbours(self.cells)
