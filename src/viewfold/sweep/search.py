"""Choosing a cell while scoring as few takes as possible.

A cell is passed over while the forecast gives it almost no chance. So a search can miss a full
grid's pick for a dearer cell, but never picks one that fails.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

import numpy as np

from viewfold.sweep.evidence import Evidence
from viewfold.sweep.goal import Goal
from viewfold.sweep.guards import Guards
from viewfold.sweep.judge import Judge, Outlook
from viewfold.sweep.neighbours import better_neighbours
from viewfold.video.cell import SOURCE, Cell

_TAKES_PER_PILOT = 100  # a pilot take is scored in every cell, to learn the order of bitrates
_MAX_PILOTS = 8
_UNDERSTUDIES = 2  # a cheap cell costs far less than decoding its source again
_CELLS_AT_ONCE = 400  # a forecast's cost grows with their cube
_LEAST_CHANCE = 0.02
_FAVOURITE_CHANCE = 0.35  # of being the pick, from which a cell's neighbours are scored with it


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
        self._pilot()
        if budget:
            return self._best_within(budget)
        pick = self._cheapest()
        if pick.cell is None and self.checking.any():  # half of few takes can be unlucky
            evidence.require({SOURCE: range(evidence.takes)})
            return replace(self, checking=np.zeros_like(self.checking))._cheapest()
        return pick

    def _pilot(self) -> None:
        """Score a few takes in every cell: ones that the source gets right, but not surely."""
        evidence, takes = self.evidence, np.flatnonzero(~self.checking)
        right = evidence.correct(SOURCE)[takes] == 1
        order = takes[np.lexsort((evidence.confidence(SOURCE)[takes], ~right))]
        count = min(_MAX_PILOTS, 1 + evidence.takes // _TAKES_PER_PILOT)
        evidence.require(dict.fromkeys(self.cells, order[right.sum() // 5 :][:count]))

    def _cheapest(self) -> Pick:
        """The cheapest cell that holds, as do its better neighbours, or else all but one."""
        rejected: set[Cell] = set()  # chosen, then failed on the remaining takes
        in_line = sorted(self.cells, key=self.evidence.kbps(self.cells).__getitem__)
        for lenient, start in product((0, 1), range(0, len(in_line), _CELLS_AT_ONCE)):
            cells = in_line[start : start + _CELLS_AT_ONCE]
            if pick := self._cheapest_of(cells, lenient, rejected):
                return pick
        return Pick(None)

    def _cheapest_of(self, cells: Sequence[Cell], lenient: int, rejected: set[Cell]) -> Pick | None:
        choosers, everyone = self._choosers, self._everyone
        near = dict.fromkeys(other for cell in cells for other in (cell, *self._better[cell]))
        better = {cell: [other for other in self._better[cell] if other in near] for cell in near}
        while True:
            outlook = choosers.outlook(better)
            left = [cell for cell in cells if cell not in rejected]
            if not (rivals := self._still_open(left, outlook, lenient)):
                return None
            cell, *later = rivals
            advised = self.deployed(cell)
            if self._doubtful(cell):
                leader, *others = self._contenders(rivals, outlook)
                choosers.test(leader, others, order=outlook.telling_first(leader))
            elif any(map(everyone.fails, (cell, advised))) or self._saves_nothing(advised):
                rejected.add(cell)
            elif unfinished := [c for c in (cell, advised) if not everyone.is_complete(c)]:
                everyone.test(unfinished[0], [*unfinished, *self._understudies(later)])
            else:
                proven = self._proves(advised, SOURCE, attempt=len(rejected) + 1)
                supported = not any(map(choosers.fails, self._better[cell]))
                return Pick(advised, SOURCE, proven, bool(self.checking.any()), supported)

    def _still_open(
        self, cells: Sequence[Cell], outlook: Outlook, lenient: int
    ) -> dict[Cell, np.ndarray]:
        """Cheapest first, the cells with a chance, and the futures in which each qualifies."""
        kbps, holds, rivals = self.evidence.kbps(self.cells), outlook.holds, {}
        for cell in sorted(cells, key=kbps.__getitem__):
            failing = sum(~holds[other] for other in self._better[cell])
            qualifies = holds[cell] & (failing <= lenient)
            if kbps[cell] < self.source_kbps and qualifies.mean() >= _LEAST_CHANCE:
                rivals[cell] = qualifies
        return rivals

    def _doubtful(self, cell: Cell) -> list[Cell]:
        """What must yet be scored before the cell counts as chosen."""
        choosers = self._choosers
        needed = [cell, *self._better[cell]]
        return [c for c in needed if not (choosers.is_complete(c) or choosers.fails(c))]

    def _contenders(self, rivals: Mapping[Cell, np.ndarray], outlook: Outlook) -> list[Cell]:
        """The cells that will probably need scoring. Decoding again later costs more."""
        contenders, undecided = [], np.True_
        for cell, qualifies in rivals.items():
            weakest_first = sorted(self._doubtful(cell), key=lambda c: outlook.holds[c].mean())
            is_favourite = (undecided & qualifies).mean() > _FAVOURITE_CHANCE
            contenders += weakest_first if is_favourite else weakest_first[:1]
            undecided = undecided & ~qualifies
            if undecided.mean() < 0.5:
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

    def _saves_nothing(self, cell: Cell) -> bool:
        return self._costs_over(cell, self.source_kbps)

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
