"""How well a pass model foretells passes that it did not see."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...models.passes import PassModel
from ...tracking.states import NOBODY
from ..data.passes import Passes
from ..evaluation.scores import auc, calibration_error


def left_out_in_turn(passes: Passes) -> list[NDArray[np.bool_]]:
    """Each match or, with fewer than three, thirds of the passes."""
    if len(matches := np.unique(passes.match)) >= 3:
        return [passes.match == match for match in matches]
    return [np.arange(len(passes.match)) * 3 // len(passes.match) == third for third in range(3)]


def score_passes(
    passes: Passes, folds: list[NDArray[np.bool_]], model_without: Callable[[NDArray[np.bool_]], PassModel]
) -> dict[str, tuple[float, float]]:
    """Each measure as the states are, and with every velocity zero."""
    still, models = passes.states.copy(), [model_without(fold) for fold in folds]
    still["players"]["vx"] = still["players"]["vy"] = 0
    scored = passes.take(np.concatenate([np.flatnonzero(fold) for fold in folds]))
    moving, standing = (
        _measures(
            scored,
            np.concatenate([model.rate(states[fold]) for model, fold in zip(models, folds, strict=True)]),
        )
        for states in (passes.states, still)
    )
    return {name: (moving[name], standing[name]) for name in moving}


def _measures(passes: Passes, rated: NDArray[np.void]) -> dict[str, float]:
    likely, chance = np.nan_to_num(rated["likely"]), np.nan_to_num(rated["chance"])
    known, target = passes.target != NOBODY, (np.arange(len(likely)), passes.target)
    rank = (likely > likely[target][:, None]).sum(axis=1)[known]
    whoever, complete = (likely * chance).sum(axis=1), passes.complete * 1.0
    # Where only complete passes have a target, they cannot show how the chance for a target fares.
    fair = known & np.isin(passes.match, passes.match[known & ~passes.complete])
    return {
        "target ranked first": float(np.mean(rank == 0)),
        "target in the top three": float(np.mean(rank < 3)),
        "completion AUC, given the target": auc(complete[fair], chance[target][fair]),
        "calibration error, given the target": calibration_error(complete[fair], chance[target][fair]),
        "completion AUC, whoever the target": auc(complete, whoever),
        "calibration error, whoever the target": calibration_error(complete, whoever),
    }
