"""Searching for the fewest bits that keep within a loss.

A cell is passed over while the forecast gives it almost no chance. So a search can miss a full
grid's pick, but never picks a cell that fails.
"""

from collections.abc import Mapping, Sequence
from itertools import islice, product

import numpy as np

from viewfold.sweep.contest import Contest, Pick
from viewfold.sweep.judge import Outlook
from viewfold.video.cell import SOURCE, Cell

_UNDERSTUDIES = 2  # a cheap cell costs far less than decoding its source again
_CELLS_AT_ONCE = 400  # a forecast's cost grows with their cube
_LEAST_CHANCE = 0.02
_FAVOURITE_CHANCE = 0.35  # of being the pick, from which a cell's neighbours are scored with it


def cheapest(contest: Contest) -> Pick:
    """The cheapest cell that holds, as do its better neighbours, or else all but one."""
    rejected: set[Cell] = set()  # chosen, then failed on the remaining takes
    in_line = sorted(contest.cells, key=contest.evidence.kbps(contest.cells).__getitem__)
    for lenient, start in product((0, 1), range(0, len(in_line), _CELLS_AT_ONCE)):
        cells = in_line[start : start + _CELLS_AT_ONCE]
        if pick := _cheapest_of(contest, cells, lenient, rejected):
            return pick
    return Pick(None)


def _cheapest_of(
    contest: Contest, cells: Sequence[Cell], lenient: int, rejected: set[Cell]
) -> Pick | None:
    choosers, everyone = contest.choosers, contest.everyone
    near = dict.fromkeys(other for cell in cells for other in (cell, *contest.better[cell]))
    better = {cell: [other for other in contest.better[cell] if other in near] for cell in near}
    while True:
        outlook = choosers.outlook(better)
        left = [cell for cell in cells if cell not in rejected]
        if not (rivals := _still_open(contest, left, outlook, lenient)):
            return None
        cell, *later = rivals
        advised = contest.deployed(cell)
        saves_nothing = contest.costs_over(advised, contest.source_kbps)
        if _doubtful(contest, cell):
            leader, *others = _contenders(contest, rivals, outlook)
            choosers.test(leader, others, order=outlook.telling_first(leader))
        elif any(map(everyone.fails, (cell, advised))) or saves_nothing:
            rejected.add(cell)
        elif unfinished := [c for c in (cell, advised) if not everyone.is_complete(c)]:
            everyone.test(unfinished[0], [*unfinished, *_understudies(contest, later)])
        else:
            proven = contest.proves(advised, SOURCE, attempt=len(rejected) + 1)
            supported = not any(map(choosers.fails, contest.better[cell]))
            return Pick(advised, SOURCE, proven, bool(contest.checking.any()), supported)


def _still_open(
    contest: Contest, cells: Sequence[Cell], outlook: Outlook, lenient: int
) -> dict[Cell, np.ndarray]:
    """Cheapest first, the cells with a chance, and the futures in which each qualifies."""
    kbps, holds, rivals = contest.evidence.kbps(contest.cells), outlook.holds, {}
    for cell in sorted(cells, key=kbps.__getitem__):
        failing = sum(~holds[other] for other in contest.better[cell])
        qualifies = holds[cell] & (failing <= lenient)
        if kbps[cell] < contest.source_kbps and qualifies.mean() >= _LEAST_CHANCE:
            rivals[cell] = qualifies
    return rivals


def _doubtful(contest: Contest, cell: Cell) -> list[Cell]:
    """What must yet be scored before the cell counts as chosen."""
    choosers = contest.choosers
    needed = [cell, *contest.better[cell]]
    return [c for c in needed if not (choosers.is_complete(c) or choosers.fails(c))]


def _contenders(
    contest: Contest, rivals: Mapping[Cell, np.ndarray], outlook: Outlook
) -> list[Cell]:
    """The cells that will probably need scoring. Decoding again later costs more."""
    contenders, undecided = [], np.True_
    for cell, qualifies in rivals.items():
        weakest_first = sorted(_doubtful(contest, cell), key=lambda c: outlook.holds[c].mean())
        is_favourite = (undecided & qualifies).mean() > _FAVOURITE_CHANCE
        contenders += weakest_first if is_favourite else weakest_first[:1]
        undecided = undecided & ~qualifies
        if undecided.mean() < 0.5:
            break
    return contenders


def _understudies(contest: Contest, rivals: Sequence[Cell]) -> list[Cell]:
    """As they would be advised, the next cells that are known to hold in the grid."""
    everyone = contest.everyone
    holding = (c for c in rivals if everyone.is_complete(c) and not everyone.fails(c))
    return list(map(contest.deployed, islice(holding, _UNDERSTUDIES)))
