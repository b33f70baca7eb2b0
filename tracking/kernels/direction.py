"""Which way the teams play, and who keeps goal. Both follow the positions, whatever the feed states."""

from ...compiled import Record, inner
from ..states import NOBODY
from .records import Counts, Players

_END_EVIDENCE, _SHAPE_EVIDENCE = 10.0, 4.0
_CERTAIN = 60.0
"""Belief stops here, so a full view of the teams at the other ends overturns it in a few seconds."""
_FULL_VIEW = 10
_PARTIAL_VIEW_WEIGHT = 0.2
"""A broadcast view hides the last defenders, and can mislead for many seconds."""


@inner
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inner
def _extent(players: Players, count: int, side: int) -> tuple[float, float, float, float]:
    """A team's least, mean and greatest x, and the end (-1, 0 or 1) where a player named as its keeper is."""
    low, total, high, keeper_end = 1e9, 0.0, -1e9, 0.0
    for i in range(count):
        x = players[side, i].x
        low, total, high = min(low, x), total + x, max(high, x)
        if players[side, i].keeper and abs(x) > 20:
            keeper_end += 1.0 if x > 0 else -1.0
    return low, total / count, high, _clip(keeper_end, 1.0)


@inner
def _evidence(players: Players, counts: Counts) -> float:
    """Positive when home seems to attack +x.

    A team stands nearer its own goal than the opponents do, with the ball or without, and the last player
    towards each goal is a defender or the keeper, often by a long way.
    """
    if min(counts[0], counts[1]) == 0:
        return 0.0
    home, away = _extent(players, counts[0], 0), _extent(players, counts[1], 1)
    ends = _clip(away[0] - home[0], _END_EVIDENCE) + _clip(away[2] - home[2], _END_EVIDENCE)
    return ends + _clip(away[1] - home[1], _SHAPE_EVIDENCE) + _END_EVIDENCE / 2 * (away[3] - home[3])


@inner
def update_direction(memory: Record, players: Players, counts: Counts, dt_s: float) -> int:
    """1 if home attacks +x, else -1. `dt_s` is 0 on the first frame after a start or a gap."""
    full_view = min(counts[0], counts[1]) >= _FULL_VIEW
    evidence = _evidence(players, counts) * (1.0 if full_view else _PARTIAL_VIEW_WEIGHT)
    plain_to_see = full_view and abs(evidence) > _END_EVIDENCE
    if dt_s > 0:
        memory.belief = _clip(memory.belief + evidence * dt_s, _CERTAIN)
    elif memory.belief == 0 or (plain_to_see and evidence * memory.belief < 0):
        memory.belief = 0.1 * evidence
    return 1 if memory.belief >= 0 else -1


@inner
def find_keeper(memory: Record, players: Players, counts: Counts, side: int, goal_x: float) -> int:
    """The row of this side's keeper, or NOBODY if out of view."""
    nearest, least, named = NOBODY, 1e9, 0
    for i in range(counts[side]):
        distance = (players[side, i].x - goal_x) ** 2 + players[side, i].y ** 2
        flag = players[side, i].keeper
        if flag > named or (flag == named and distance < least):
            nearest, least, named = i, distance, flag
    if named:
        memory.names_keeper[side] = True
    elif counts[side] < 11 and (
        memory.names_keeper[side] or least > (16.5 if counts[side] >= 9 else 7.0) ** 2
    ):
        return NOBODY
    return nearest
