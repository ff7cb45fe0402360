"""How the unscored takes of each cell will probably go.

A take is right in a cell with log-odds of the take's ease less the cell's harm (a Rasch model).
Ease starts from the answer on the source, and harm from that of the cell's better neighbours.
A forecast only steers a search: what is recommended has been scored on every take.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from viewfold.video.cell import Cell

# Priors, in log-odds. Ease goes from the source's least confident answer to its most confident.
_EASE_IF_RIGHT, _EASE_IF_WRONG, _EASE_SPREAD = (3.0, 13.0), (-1.0, -2.0), 1.2
_HARM_OF_A_STEP, _HARM_SPREAD = 1.5, 3.0
_MISFIT = 2.0  # of a harm, however many takes were scored: the others need not go as they did

_NEWTON_STEPS = 8
_LARGEST_STEP = 2.0
_LEAST_CURVATURE = 0.02  # so that one surprise cannot throw the fit far
_HARMS = np.linspace(-4, 16, 41)  # at which the chances are tabulated
_FUTURES = 400


class Forecast:
    def __init__(
        self,
        better: Mapping[Cell, Sequence[Cell]],
        correct: np.ndarray,
        source: np.ndarray,
        confidence: np.ndarray,
    ) -> None:
        """`correct` is (cells, takes), NaN where unscored. The last two are the source's."""
        self._rows = {cell: row for row, cell in enumerate(better)}
        self._correct, self._source = correct, source
        rank = np.searchsorted(np.sort(confidence), confidence) / len(confidence)
        if_right, if_wrong = (np.interp(rank, (0, 1), e) for e in (_EASE_IF_RIGHT, _EASE_IF_WRONG))
        self._fit(np.where(source, if_right, if_wrong), *self._harm_prior(better))

    def holds(self, weights: np.ndarray, allowed_loss: float) -> dict[Cell, np.ndarray]:
        """For each cell, whether it keeps every guard in each of many equally likely futures."""
        random, shape = np.random.default_rng(0), (len(self._harm), _FUTURES)
        harms = self._harm[:, None] + self._harm_spread @ random.standard_normal(shape)
        luck = random.standard_normal(shape)
        right = self._chance(_HARMS[:, None]).T  # (takes, harms)
        losses, variances = self._source[:, None] - right, right * (1 - right)
        lost = np.nan_to_num(self._source - self._correct) @ weights.T  # (cells, guards)
        holds = {}
        for cell, row in self._rows.items():
            left = weights * np.isnan(self._correct[row])  # (guards, takes)
            # Losses come in whole takes, so half of one is added to the normal approximation.
            room = allowed_loss - lost[row] + left.max(axis=1) / 2
            margins = (room[:, None] - left @ losses) / np.sqrt(np.square(left) @ variances + 1e-30)
            holds[cell] = np.interp(harms[row], _HARMS, margins.min(axis=0)) >= luck[row]
        return holds

    def doubt(self, cell: Cell) -> np.ndarray:
        """(takes,) the variance of each outcome: the larger, the more there is to learn."""
        right = self._chance(self._harm[self._rows[cell]])
        return right * (1 - right)

    def _chance(self, harm: np.ndarray) -> np.ndarray:
        return _logistic((self._ease - harm) / np.sqrt(1 + np.pi / 8 * self._ease_variance))

    def _harm_prior(self, better: Mapping[Cell, Sequence[Cell]]) -> tuple[np.ndarray, np.ndarray]:
        """A Gaussian's precision, and that times its mean. The source is the last cell, at 0."""
        precision, pull = np.zeros((len(better) + 1,) * 2), np.zeros(len(better) + 1)
        for cell, row in self._rows.items():
            for above in [self._rows[other] for other in better[cell]] or [-1]:
                precision[[row, above, row, above], [row, above, above, row]] += 1, 1, -1, -1
                pull[[row, above]] += _HARM_OF_A_STEP, -_HARM_OF_A_STEP
        return precision[:-1, :-1] / _HARM_SPREAD**2, pull[:-1] / _HARM_SPREAD**2

    def _fit(self, expected_ease: np.ndarray, prior: np.ndarray, pull: np.ndarray) -> None:
        """The most probable eases and harms by Newton's method, and the spread around them."""
        known, correct = ~np.isnan(self._correct), np.nan_to_num(self._correct)
        ease, harm = expected_ease, np.linalg.solve(prior, pull)
        for _ in range(_NEWTON_STEPS):
            right = _logistic(ease - harm[:, None])
            errors = known * (correct - right)
            curvature = known * (right * (1 - right) + _LEAST_CURVATURE)
            ease_slope = errors.sum(axis=0) - (ease - expected_ease) / _EASE_SPREAD**2
            harm_slope = pull - prior @ harm - errors.sum(axis=1)
            # Given the harms, takes are independent: so only a system over cells is solved.
            ease_variance = 1 / (curvature.sum(axis=0) + _EASE_SPREAD**-2)
            coupling = curvature * ease_variance
            precision = prior + np.diag(curvature.sum(axis=1)) - coupling @ curvature.T
            harm_step = np.linalg.solve(precision, harm_slope + coupling @ ease_slope)
            ease_step = ease_variance * (ease_slope + harm_step @ curvature)
            ease = ease + ease_step.clip(-_LARGEST_STEP, _LARGEST_STEP)
            harm = harm + harm_step.clip(-_LARGEST_STEP, _LARGEST_STEP)
        self._ease, self._ease_variance, self._harm = ease, ease_variance, harm
        covariance = np.linalg.inv(precision) + _MISFIT**2 * np.eye(len(harm))
        self._harm_spread = np.linalg.cholesky(covariance)


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
