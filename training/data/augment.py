"""States as a live feed might give them: noisy, without velocities, or cut to a broadcast camera's view."""

import numpy as np
from numpy.typing import NDArray

from ...tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States, in_view

BROADCAST_SHARE, STILL_SHARE, LOST_KEEPER_SHARE, AT_FOOT_SHARE = 0.3, 0.1, 0.05, 0.3


def roughen(states: States, random: np.random.Generator) -> States:
    count, rough = len(states), states.copy()
    ball, players = rough["ball"], rough["players"]
    # Some feeds, and every reception that is only foreseen, have the player exactly on the ball.
    rows = np.flatnonzero((random.random(count) < AT_FOOT_SHARE) & (rough["counts"][:, ATTACK] > 0))
    squared = sum((players[axis][rows, ATTACK] - ball[axis][rows, None]) ** 2 for axis in "xy")
    nearest = np.where(in_view(rough)[rows, ATTACK], squared, np.inf).argmin(axis=1)
    for axis in "xy":
        players[axis][rows, ATTACK, nearest] = ball[axis][rows]
    misplaced = random.normal(0, 0.3, (count, 2))
    ball["x"] += misplaced[:, 0]
    ball["y"] += misplaced[:, 1]
    noise = random.standard_normal((count, 2, MAX_PLAYERS, 2), np.float32)
    scale = random.uniform(0.8, 1.1, (count, 1, 1)).astype(np.float32)
    noisiness = random.uniform(0, 0.8, (count, 1, 1)).astype(np.float32)
    still = random.random(count) < STILL_SHARE
    for axis, name in enumerate(("vx", "vy")):
        players[name] = players[name] * scale + noise[..., axis] * noisiness
        players[name][still] = ball[name][still] = 0
    rough["keeper"][random.random(count) < LOST_KEEPER_SHARE] = NOBODY
    return broadcast_view(rough, random, BROADCAST_SHARE)


def shifted(states: States, spread_m: float, random: np.random.Generator) -> States:
    """Each state moved as a whole, and each of its players by half as much again."""
    moved = states.copy()
    for axis in "xy":
        shift = random.normal(0, spread_m, len(states))
        moved["ball"][axis] += shift
        moved["players"][axis] += shift[:, None, None] + random.normal(
            0, spread_m / 2, moved["players"].shape
        )
    return moved


def broadcast_view(states: States, random: np.random.Generator, share: float = 1.0) -> States:
    """Keep, in that share of the states, only the players in a window around the ball: about 13 of 22."""
    count = len(states)
    behind, ahead, aside = random.uniform((10, 17, 25), (24, 31, 55), (count, 3)).T[..., None, None]
    x, y = (states["players"][axis] - states["ball"][axis][:, None, None] for axis in "xy")
    seen = ((x > -behind) & (x < ahead) & (np.abs(y) < aside)) | (random.random((count, 1, 1)) >= share)
    return _only(states, seen & in_view(states))


def less_one_defender(states: States, random: np.random.Generator) -> States:
    """Take away one outfield defender, at random, from each state that has any."""
    seen = in_view(states)
    outfield = seen[:, DEFENCE] & (np.arange(MAX_PLAYERS) != states["keeper"][:, None])
    chosen = (outfield * (1 + random.random(outfield.shape))).argmax(axis=1)
    seen[np.arange(len(states)), DEFENCE, chosen] &= ~outfield.any(axis=1)
    return _only(states, seen)


def _only(states: States, seen: NDArray[np.bool_]) -> States:
    count, view = len(states), states.copy()
    view["counts"], view["players"] = seen.sum(axis=2), 0
    view["players"][in_view(view)] = states["players"][seen]
    new_rows = np.where(seen, seen.cumsum(axis=2) - 1, NOBODY)
    for name, side in (("keeper", DEFENCE), ("carrier", ATTACK)):
        view[name] = np.where(states[name] == NOBODY, NOBODY, new_rows[np.arange(count), side, states[name]])
    return view
