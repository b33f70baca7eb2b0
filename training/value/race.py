"""Fit the race for a travelling ball to who really got to it, and where, and to what they then had."""

from collections.abc import Callable

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.optimize import minimize

from ...models.appraisal import Appraiser
from ...models.race import UNSEEN, Race, claims_of
from ...tracking.states import NOBODY
from ..data.dataset import KEPT, UNKNOWN, Dataset
from ..data.passes import carriers, rows_of

FEWEST_FLIGHTS, _MOST_FLIGHTS = 500, 12_000
_FORESIGHT = ["closing", "following", "pace", "caution"]
_FITTED = [name for name in Race.__struct_fields__ if name not in _FORESIGHT]
_DOUBT, _EVIDENCE = 0.5, 0.2
"""The prior spread of each parameter's logarithm, and what a state counts for, as a flight has several."""
_WHO, _WHERE, _MISS_M = 0.3, 0.3, 3.0
"""The weights of the receiver's name and place, beside that of keeping the ball."""
_WITHOUT_HEIGHT, _VALUE_SPREAD = 0.3, 0.05


def fit_race(data: Dataset, start: Race, random: np.random.Generator) -> Race:
    """The most likely parameters near `start`. Some flights are shown without the ball's height."""
    rows = np.flatnonzero(data.fate != UNKNOWN)
    rows = np.sort(random.permutation(rows)[:_MOST_FLIGHTS])
    states, touches, kept = data.states[rows], data.next_touch[rows], data.fate[rows] == KEPT
    blind = random.random(len(rows)) < _WITHOUT_HEIGHT
    states["height_known"][blind] = states["ball"]["z"][blind] = states["ball"]["vz"][blind] = 0
    receiver = rows_of(states, carriers(touches))[kept]
    receiver[receiver == NOBODY] = UNSEEN

    def misfit_of(race: Race) -> float:
        claims = claims_of(states, race.record())
        chance, claim = claims["chance"].sum(axis=1), claims[kept, receiver]
        misfit = -np.log(0.005 + np.where(kept, chance, 1 - chance)).sum()
        misfit -= _WHO * np.log(0.02 + claim["chance"] / (chance[kept] + 1e-3)).sum()
        miss = sum((claim[axis] - touches["ball"][axis][kept]) ** 2 for axis in "xy") / _MISS_M**2
        misfit += _WHERE * np.log1p(np.where(claim["chance"] > 0, miss, 25).clip(max=25)).sum()
        return misfit

    return _most_likely(start, _FITTED, misfit_of)


def fit_foresight(
    data: Dataset, race: Race, appraiser: Callable[[Race], Appraiser], random: np.random.Generator
) -> Race:
    """Make the headline value of a ball that arrives equal, as nearly as can be, to that of the touch."""
    rows = np.sort(random.permutation(np.flatnonzero(data.fate == KEPT))[:_MOST_FLIGHTS])
    states, then = data.states[rows], appraiser(race)(data.next_touch[rows]).values[:, 0]

    def misfit_of(tried: Race) -> float:
        values, kept = appraiser(tried)(states)
        return float(np.sum((values[:, 0] - kept * then) ** 2) / (2 * _VALUE_SPREAD**2))

    return _most_likely(race, _FORESIGHT, misfit_of)


def _most_likely(start: Race, names: list[str], misfit_of: Callable[[Race], float]) -> Race:
    first = np.array([getattr(start, name) for name in names])

    def changed(change: NDArray[np.float64]) -> Race:
        return structs.replace(
            start, **dict(zip(names, (first * np.exp(change)).round(4).tolist(), strict=True))
        )

    def loss(change: NDArray[np.float64]) -> float:
        return _EVIDENCE * misfit_of(changed(change)) + np.sum((change / _DOUBT) ** 2) / 2

    bounds, options = [(-3, 3)] * len(names), {"eps": 0.02, "maxiter": 25, "maxfun": 40 * len(names)}
    return changed(minimize(loss, np.zeros(len(names)), method="L-BFGS-B", bounds=bounds, options=options).x)
