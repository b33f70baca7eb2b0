"""States as a live feed might give them: noisy, without velocities, or cut to a broadcast camera's view."""

import numpy as np

from ...tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States, in_view

BROADCAST_SHARE, STILL_SHARE, LOST_KEEPER_SHARE = 0.3, 0.06, 0.05


def roughen(states: States, random: np.random.Generator) -> States:
    count, rough = len(states), states.copy()
    ball, players = rough["ball"], rough["players"]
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


def broadcast_view(states: States, random: np.random.Generator, share: float = 1.0) -> States:
    """Keep, in that share of the states, only the players in a window around the ball: about 13 of 22."""
    count = len(states)
    behind, ahead, aside = random.uniform((10, 17, 25), (24, 31, 55), (count, 3)).T[..., None, None]
    x, y = (states["players"][axis] - states["ball"][axis][:, None, None] for axis in "xy")
    seen = ((x > -behind) & (x < ahead) & (np.abs(y) < aside)) | (random.random((count, 1, 1)) >= share)
    seen &= in_view(states)
    view = states.copy()
    view["counts"], view["players"] = seen.sum(axis=2), 0
    view["players"][in_view(view)] = states["players"][seen]
    new_rows = np.where(seen, seen.cumsum(axis=2) - 1, NOBODY)
    for name, side in (("keeper", DEFENCE), ("carrier", ATTACK)):
        view[name] = np.where(states[name] == NOBODY, NOBODY, new_rows[np.arange(count), side, states[name]])
    return view
