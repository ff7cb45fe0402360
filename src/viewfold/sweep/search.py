"""Choosing a cell while scoring as few takes as possible.

A cell is dropped only once no outcome of its unscored takes could save it, so a search and a full
grid pick the same cell unless they order two bitrates differently.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from viewfold.sweep.evidence import Evidence
from viewfold.sweep.goal import Goal
from viewfold.sweep.guards import Guards
from viewfold.sweep.judge import Judge
from viewfold.sweep.neighbours import better_neighbours
from viewfold.video.cell import SOURCE, Cell

_TAKES_PER_PILOT = 100  # a pilot take is scored in every cell, to learn the order of bitrates
_MAX_PILOTS = 8
_UNDERSTUDIES = 2  # a cheap cell costs far less than decoding its source again
_UNTESTED_CHANCE = 0.1  # that a cell with nothing against it yet goes on to hold


@dataclass(frozen=True)
class Pick:
    cell: Cell | None  # None keeps the source
    rival: Cell = SOURCE  # what the pick was hardest to prove against
    proven: bool = False
    checked: bool = True  # whether some takes had no part in choosing it
    supported: bool = True  # whether all of its better neighbours hold too


@dataclass(frozen=True, kw_only=True)
class Search:
    cells: Sequence[Cell]  # encoded by us, and not lossless
    evidence: Evidence
    guards: Guards
    goal: Goal
    checking: np.ndarray  # (takes,) those that check the pick, and take no part in choosing it
    source_kbps: float
    deployed: Callable[[Cell], Cell] = lambda cell: cell  # the form in which a cell is advised

    def pick(self) -> Pick:
        pick = self._pick()
        self.evidence.require({SOURCE: range(self.evidence.takes)})
        return pick

    def _pick(self) -> Pick:
        evidence, budget = self.evidence, self.goal.max_kbps
        # The checking takes wait, so that one decode serves both their source and the pick.
        evidence.require({SOURCE: np.flatnonzero(~self.checking)})
        if not self.cells or (budget and self.source_kbps <= budget):
            return Pick(None, proven=self.source_kbps <= (budget or 0))
        pilots = min(_MAX_PILOTS, 1 + evidence.takes // _TAKES_PER_PILOT)
        self._choosers.test(self.cells[0], self.cells, pilots)
        if budget:
            return self._best_within(budget)
        pick = self._cheapest()
        if pick.cell is None and self.checking.any():  # half of few takes can be unlucky
            return replace(self, checking=np.zeros_like(self.checking))._pick()
        return pick

    def _cheapest(self) -> Pick:
        """The cheapest cell that holds, as do its better neighbours, or else all but one."""
        choosers, everyone = self._choosers, self._everyone
        rejected: set[Cell] = set()  # chosen, then failed on the remaining takes
        for lenient in (0, 1):
            while rivals := self._still_open(lenient, rejected):
                cell, advised = rivals[0], self.deployed(rivals[0])
                forms = [cell, advised]
                if doubtful := self._doubtful(cell):
                    choosers.test(doubtful[0], self._contenders(rivals))
                elif any(map(everyone.fails, forms)) or self._costs_over(advised, self.source_kbps):
                    rejected.add(cell)
                elif unfinished := [form for form in forms if not everyone.is_complete(form)]:
                    everyone.test(unfinished[0], [*unfinished, *self._understudies(rivals[1:])])
                else:
                    proven = self._proves(advised, SOURCE, attempt=len(rejected) + 1)
                    supported = not any(map(choosers.fails, self._better[cell]))
                    return Pick(advised, SOURCE, proven, bool(self.checking.any()), supported)
        return Pick(None)

    def _still_open(self, lenient: int, rejected: set[Cell]) -> list[Cell]:
        kbps = self.evidence.kbps(self.cells)
        failed = set(filter(self._choosers.fails, self.cells))
        return [
            cell
            for cell in sorted(self.cells, key=lambda cell: kbps[cell])
            if kbps[cell] < self.source_kbps
            and not (cell in failed or cell in rejected)
            and len(failed.intersection(self._better[cell])) <= lenient
        ]

    def _doubtful(self, cell: Cell) -> list[Cell]:
        """What must yet be scored before the cell counts as chosen."""
        choosers = self._choosers
        needed = [cell, *self._better[cell]]
        return [c for c in needed if not (choosers.is_complete(c) or choosers.fails(c))]

    def _contenders(self, rivals: Sequence[Cell]) -> list[Cell]:
        """The cells in line until one of them probably holds. Decoding again later costs more."""
        choosers, contenders, chance = self._choosers, [], 0.0
        for cell in rivals:
            doubtful = self._doubtful(cell)
            if bad := [other for other in doubtful if choosers.looks_bad(other)]:
                contenders += bad
                continue
            tested = choosers.scored_share(cell)
            contenders += doubtful if not chance and tested > _UNTESTED_CHANCE else [cell]
            if (chance := chance + _UNTESTED_CHANCE + tested) >= 1:
                break
        return contenders

    def _understudies(self, rivals: Sequence[Cell]) -> list[Cell]:
        """As they would be advised, the next cells that are known to hold in the grid."""
        everyone = self._everyone
        holding = (c for c in rivals if everyone.is_complete(c) and not everyone.fails(c))
        return list(map(self.deployed, islice(holding, _UNDERSTUDIES)))

    def _best_within(self, budget: float) -> Pick:
        """Among cells that use the budget fully, score the leader until it has had every take."""
        everyone = self._everyone
        over: set[Cell] = set()
        while True:
            kbps = self.evidence.kbps(self.cells)
            within = {c for c in self.cells if kbps[c] <= budget or _is_capped(c, budget)} - over
            finalists = sorted(
                (cell for cell in within if within.isdisjoint(self._better[cell])),
                key=lambda cell: (everyone.errors(cell), kbps[cell]),
            )
            if not finalists:
                return Pick(None)
            leader, advised = finalists[0], self.deployed(finalists[0])
            if not everyone.is_complete(leader):
                to_beat = min(everyone.errors(cell, projected=True) for cell in finalists)
                everyone.test(leader, [c for c in finalists if everyone.errors(c) <= to_beat])
                continue
            everyone.test(advised, count=self.evidence.takes)
            if _is_capped(advised, budget) or not self._costs_over(advised, budget):
                return self._checked(leader, finalists[1:])
            over.add(leader)

    def _checked(self, leader: Cell, rivals: Sequence[Cell]) -> Pick:
        """Proven if it also leads on the choosing takes, and matches each rival on the others."""
        advised, errors = self.deployed(leader), self._choosers.errors
        for rival in rivals:  # finish scoring rivals only if that could bring a proof
            if not self._proves(advised, rival, attempt=1):
                return Pick(advised, rival, checked=bool(self.checking.any()))
        self.evidence.require(dict.fromkeys(rivals, range(self.evidence.takes)))
        for rival in rivals:
            if errors(leader) > errors(rival) or not self._proves(advised, rival, attempt=1):
                return Pick(advised, rival)
        return Pick(advised, rivals[0] if rivals else advised, proven=True, checked=bool(rivals))

    def _proves(self, cell: Cell, rival: Cell, attempt: int) -> bool:
        """Takes that the rival has not had count as ties."""
        changes = np.nan_to_num(self.evidence.correct(cell) - self.evidence.correct(rival))
        return self.guards.proven_loss(changes, self.checking, attempt) <= self.goal.allowed_loss

    def _costs_over(self, cell: Cell, kbps: float) -> bool:
        return self._everyone.is_complete(cell) and self.evidence.kbps([cell])[cell] > kbps

    @cached_property
    def _choosers(self) -> Judge:
        return Judge(self.evidence, self.guards, self.goal.allowed_loss, ~self.checking)

    @cached_property
    def _everyone(self) -> Judge:
        return Judge(
            self.evidence, self.guards, self.goal.allowed_loss, np.ones_like(self.checking)
        )

    @cached_property
    def _better(self) -> dict[Cell, list[Cell]]:
        return better_neighbours(self.cells)


def _is_capped(cell: Cell, kbps: float) -> bool:
    """A short take can exceed its cap by the encoder's first buffer; a running camera does not."""
    return (cell.cbr or cell.vbr or np.inf) <= kbps
