"""The ways in which a loss is measured, and what some takes can prove about it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from viewfold.scoring.accuracy import Z_95, paired_difference

MIN_CONDITION_TAKES = 3  # fewer are a note on a take, and not a condition
_MOST_TAKES = 50_000  # past this, advice to record more is no use


@dataclass(frozen=True)
class Guards:
    """Accuracy and, if guarded, balanced accuracy and the accuracy in each condition."""

    labels: Sequence[str]
    subjects: Sequence[str | None]
    conditions: Sequence[Mapping[str, str]]
    guarded: bool = True

    @cached_property
    def by_condition(self) -> dict[str, np.ndarray]:
        """(takes,) who belongs to each guarded condition, in the order of the last guards."""
        counts = Counter(pair for take in self.conditions for pair in take.items() if pair[1])
        return {
            f"{name}={value}": np.array([take.get(name) == value for take in self.conditions])
            for (name, value), count in sorted(counts.items())
            if self.guarded and MIN_CONDITION_TAKES <= count < len(self.labels)
        }

    def weights(self, among: np.ndarray) -> np.ndarray:
        """(guards, takes). A row sums to 1 over the takes `among`, or is 0 if it has none there."""
        rows = [among]
        if self.guarded:
            _, classes = np.unique(self.labels, return_inverse=True)
            rows.append(among / np.maximum(1, np.bincount(classes, among))[classes])
            rows += [among & members for members in self.by_condition.values()]
        weights = np.array(rows, float)
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

    def proven_loss(self, changes: np.ndarray, among: np.ndarray, attempt: int = 1) -> float:
        """An upper bound on every guard's loss. `changes` is -1 for a take lost, +1 for one gained.

        The nth setting tried on the same takes gets an error rate of 5% / 2^n, so that all
        attempts together stay under 5%. All guards must hold at once, which needs no correction.
        """
        checked = {label for label, counted in zip(self.labels, among, strict=True) if counted}
        if self.guarded and checked != set(self.labels):
            return math.inf
        stretch = NormalDist().inv_cdf(1 - 0.05 / 2 ** min(attempt, 30)) / Z_95
        subjects = np.array(self.subjects, object)
        return max(_bound(changes, row, subjects, stretch) for row in self.weights(among))

    def takes_to_prove(self, changes: np.ndarray, allowed_loss: float) -> int | None:
        """About how many takes would prove the limit, if they went as these did."""
        weights = self.weights(np.ones(len(changes), bool))
        copies = 1
        while (weights @ -changes < allowed_loss).all() and copies * len(changes) <= _MOST_TAKES:
            others = np.array(
                [s and f"{n} {s}" for n in range(copies) for s in self.subjects], object
            )
            more = np.tile(changes, copies)
            rows = np.tile(weights, copies) / copies
            if all(_bound(more, row, others, 1.0) <= allowed_loss for row in rows):
                return copies * len(changes)
            copies = math.ceil(copies * 1.3)
        return None


def _bound(changes: np.ndarray, weights: np.ndarray, subjects: np.ndarray, stretch: float) -> float:
    members = weights > 0
    if not members.any():
        return math.inf
    changes, weights = changes[members], weights[members]
    plain = paired_difference(list(changes > 0), list(changes < 0), list(subjects[members]))
    # Unequal weights widen the interval. The 2 is its imagined pair of one lost and one gained.
    uneven = (np.square(weights * changes).sum() + 2 * weights.max() ** 2) * len(changes) ** 2
    widening = math.sqrt(uneven / (np.square(changes).sum() + 2))
    return float(-(weights @ changes) + (plain.value - plain.low) * widening * stretch)
