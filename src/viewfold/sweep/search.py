"""Choosing a cell while scoring as few takes as possible."""

from dataclasses import replace

import numpy as np

from viewfold.sweep.budget import best_within
from viewfold.sweep.cheapest import cheapest
from viewfold.sweep.contest import Contest, Pick
from viewfold.video.cell import SOURCE

_TAKES_PER_PILOT = 100  # a pilot take is scored in every cell, to learn the order of bitrates
_MAX_PILOTS = 8


def search(contest: Contest) -> Pick:
    pick = _pick(contest)
    contest.evidence.require({SOURCE: range(contest.evidence.takes)})
    return pick


def _pick(contest: Contest) -> Pick:
    evidence, budget = contest.evidence, contest.goal.max_kbps
    # The checking takes wait, so that one decode serves both their source and the pick.
    evidence.require({SOURCE: np.flatnonzero(~contest.checking)})
    if not contest.cells or (budget and contest.source_kbps <= budget):
        return Pick(None, proven=contest.source_kbps <= (budget or 0))
    _pilot(contest)
    if budget:
        return best_within(contest, budget)
    pick = cheapest(contest)
    if pick.cell is None and contest.checking.any():  # half of few takes can be unlucky
        evidence.require({SOURCE: range(evidence.takes)})
        return cheapest(replace(contest, checking=np.zeros_like(contest.checking)))
    return pick


def _pilot(contest: Contest) -> None:
    """Score a few takes in every cell: ones that the source gets right, but not surely."""
    evidence, takes = contest.evidence, np.flatnonzero(~contest.checking)
    right = evidence.correct(SOURCE)[takes] == 1
    order = takes[np.lexsort((evidence.confidence(SOURCE)[takes], ~right))]
    count = min(_MAX_PILOTS, 1 + evidence.takes // _TAKES_PER_PILOT)
    evidence.require(dict.fromkeys(contest.cells, order[right.sum() // 5 :][:count]))
