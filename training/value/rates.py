"""Set pieces' rates, and goals for each shot, by place, from a table of real actions."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ...models.set_pieces import PLACE_TERMS, Rates, Weights, place_terms
from ...schema.play import RestartKind
from ..data.actions import Actions

_KINDS: dict[RestartKind, tuple[str, ...]] = {
    "throw_in": ("throw_in",),
    "goal_kick": ("goal_kick",),
    "corner": ("corner",),
    "free_kick": ("free_kick", "free_kick_cross", "free_kick_shot"),
    "penalty": ("penalty",),
}
_OPEN_PLAY = ("pass", "high_pass", "through_pass", "cross", "carry", "shot")
_FROM_ONE_PLACE = ("goal_kick", "corner", "penalty")


def fit_rates(actions: Actions) -> Rates:
    set_pieces = {}
    for kind, names in _KINDS.items():
        taken = actions.of_kind(*names)
        fit = _flat if kind in _FROM_ONE_PLACE else _by_place
        set_pieces[kind] = (fit(taken.x, taken.y, taken.shot_10s), fit(taken.x, taken.y, taken.goal_15s))
    # Tables do not mark kick-offs. With every opponent behind the ball, one is much like a goal kick.
    set_pieces["kick_off"] = set_pieces["goal_kick"]

    play = actions.of_kind(*_OPEN_PLAY)
    # With goals as successes, and shots less goals as failures, the rate of success is goals for each shot.
    weights = np.r_[play.goal_15s, play.shot_10s * 1.0 - play.goal_15s]
    labels = np.arange(len(weights)) < len(play.x)
    return Rates(set_pieces, _by_place(np.tile(play.x, 2), np.tile(play.y, 2), labels, weights))


def terms_of(x: NDArray[np.floating], y: NDArray[np.floating]) -> NDArray[np.float64]:
    """(n, PLACE_TERMS)"""
    return np.array([place_terms(*place) for place in zip(x.tolist(), y.tolist(), strict=True)])


def _flat(x: NDArray[np.float64], y: NDArray[np.float64], labels: NDArray[np.bool_]) -> Weights:
    odds = (labels.sum() + 0.5) / ((~labels).sum() + 0.5)
    return (round(float(np.log(odds)), 4), *[0.0] * (PLACE_TERMS - 1))


def _by_place(
    x: NDArray[np.float64], y: NDArray[np.float64], labels: NDArray[np.bool_], weights: NDArray | None = None
) -> Weights:
    """A logistic regression, on the totals of each cell of two metres."""
    cells, cell = np.unique(
        np.column_stack([np.round(x / 2), np.round(np.abs(y) / 2), labels]), axis=0, return_inverse=True
    )
    totals = np.bincount(cell, weights).clip(0)
    line = LogisticRegression(max_iter=2000).fit(
        terms_of(2 * cells[:, 0], 2 * cells[:, 1])[:, 1:], cells[:, 2], totals
    )
    return tuple(np.r_[line.intercept_, line.coef_[0]].round(4).tolist())
