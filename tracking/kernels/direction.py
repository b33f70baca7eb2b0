"""Which way the teams play, and who keeps goal. Both follow the positions, whatever the feed states."""

from ...compiled import Record, inner
from ..states import NOBODY
from .records import Counts, Players

_END_EVIDENCE, _SHAPE_EVIDENCE = 10.0, 4.0
_CERTAIN = 60.0
"""Belief stops here, so a full view of the teams at the other ends overturns it in a few seconds."""
_SURE, _SURE_OF_AXES = 25.0, 50.0
_OVER_THE_LINE_M, _LINED_UP_M = 3.0, 10.0
_KEEPER_M, _NAMED_KEEPER_M, _ALONE_M = 12.0, 25.0, 5.0
"""A player this near a goal is its keeper: if named as one, or if nobody else is nearly as deep."""
_IN_GOAL_M, _STAND_IN_S = 7.0, 2.0
_FULL_VIEW = 10
_PARTIAL_VIEW_WEIGHT = 0.2
"""A broadcast view hides the last defenders, and can mislead for many seconds."""


@inner
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inner
def _extent(players: Players, count: int, side: int, across: bool) -> tuple[float, float, float, float]:
    """A team's least, mean and greatest x, and the end (-1, 0 or 1) where a player named as its keeper is."""
    low, total, high, keeper_end = 1e9, 0.0, -1e9, 0.0
    for i in range(count):
        x = players[side, i].y if across else players[side, i].x
        low, total, high = min(low, x), total + x, max(high, x)
        if players[side, i].keeper and abs(x) > 20:
            keeper_end += 1.0 if x > 0 else -1.0
    return low, total / count, high, _clip(keeper_end, 1.0)


@inner
def _evidence(players: Players, counts: Counts, across: bool) -> float:
    """Positive when home seems to attack +x or, with `across`, +y.

    A team stands nearer its own goal than the opponents do, with the ball or without, and the last player
    towards each goal is a defender or the keeper, often by a long way.
    """
    if min(counts[0], counts[1]) == 0:
        return 0.0
    home, away = _extent(players, counts[0], 0, across), _extent(players, counts[1], 1, across)
    ends = _clip(away[0] - home[0], _END_EVIDENCE) + _clip(away[2] - home[2], _END_EVIDENCE)
    return ends + _clip(away[1] - home[1], _SHAPE_EVIDENCE) + _END_EVIDENCE / 2 * (away[3] - home[3])


@inner
def lined_up(players: Players, counts: Counts) -> int:
    """For a kick-off, with each team in its own half: 1 if home attacks +x and -1 if not. Else 0."""
    if min(counts[0], counts[1]) < 4:
        return 0
    home, away = _extent(players, counts[0], 0, False), _extent(players, counts[1], 1, False)
    if max(home[2], -away[0]) < _OVER_THE_LINE_M and away[1] - home[1] > _LINED_UP_M:
        return 1
    return -1 if max(away[2], -home[0]) < _OVER_THE_LINE_M and home[1] - away[1] > _LINED_UP_M else 0


@inner
def _plain_sign(memory: Record, players: Players, counts: Counts) -> int:
    """Home's direction if one frame shows it, by a keeper at a goal or a kick-off. Else 0."""
    sign = lined_up(players, counts)
    for end in (-1, 1):
        deepest_m = next_m = -1e9
        found = 0
        for side in range(2):
            for i in range(counts[side]):
                player = players[side, i]
                depth_m, from_goal_m2 = (
                    end * player.x,
                    (memory.length_m / 2 - end * player.x) ** 2 + player.y**2,
                )
                next_m = max(next_m, min(depth_m, deepest_m))
                if player.keeper and from_goal_m2 < _NAMED_KEEPER_M**2:
                    sign += end if side else -end
                if depth_m > deepest_m:
                    deepest_m, found = depth_m, (end if side else -end) if from_goal_m2 < _KEEPER_M**2 else 0
        if deepest_m - next_m > _ALONE_M:
            sign += found
    return sign


@inner
def update_direction(memory: Record, players: Players, counts: Counts, dt_s: float) -> tuple[int, bool]:
    """1 if home attacks +x, else -1, and whether that is sure. `dt_s` is 0 after a start or a gap."""
    full_view = min(counts[0], counts[1]) >= _FULL_VIEW
    weight = 1.0 if full_view else _PARTIAL_VIEW_WEIGHT
    evidence, before = weight * _evidence(players, counts, False), memory.belief
    plain_to_see = full_view and abs(evidence) > _END_EVIDENCE
    if dt_s > 0:
        memory.belief = _clip(before + evidence * dt_s, _CERTAIN)
    elif before == 0 or (plain_to_see and evidence * before < 0):
        memory.belief = 0.1 * evidence
    if memory.belief * before < 0:
        memory.direction_known = False

    if not memory.direction_known:
        # Until a player has been seen near a goal line, x and y may be swapped, and chance can look like a
        # sign.
        memory.belief_across += weight * _evidence(players, counts, True) * dt_s
        needed = _SURE if memory.units_proven else max(_SURE_OF_AXES, 3 * abs(memory.belief_across))
        memory.belief_across = _clip(memory.belief_across, _CERTAIN)
        shown = _plain_sign(memory, players, counts) * memory.belief > 0 or (
            plain_to_see and memory.units_proven
        )
        if abs(memory.belief) >= needed or (shown and evidence * memory.belief > 0):
            memory.direction_known = True
            memory.belief = max(memory.belief, _SURE) if memory.belief > 0 else min(memory.belief, -_SURE)
    contradicted = plain_to_see and evidence * memory.belief < 0
    return 1 if memory.belief >= 0 else -1, memory.direction_known and not contradicted


@inner
def watch_keepers(memory: Record, players: Players, counts: Counts, home_direction: int, dt_s: float) -> None:
    """Note whether the feed names each keeper. It has stopped if somebody else stays in goal."""
    for side in range(2):
        goal_x = (home_direction if side else -home_direction) * memory.length_m / 2
        named = in_goal = False
        for i in range(counts[side]):
            player = players[side, i]
            named |= player.keeper != 0
            in_goal |= (player.x - goal_x) ** 2 + player.y**2 <= _IN_GOAL_M**2
        memory.stand_in_s[side] = 0.0 if named else memory.stand_in_s[side] + dt_s * in_goal
        memory.names_keeper[side] = named or (
            memory.names_keeper[side] and memory.stand_in_s[side] < _STAND_IN_S
        )


@inner
def find_keeper(memory: Record, players: Players, counts: Counts, side: int, goal_x: float) -> int:
    """The row of this side's keeper, or NOBODY if out of view."""
    nearest, least, named = NOBODY, 1e9, 0
    for i in range(counts[side]):
        distance = (players[side, i].x - goal_x) ** 2 + players[side, i].y ** 2
        flag = players[side, i].keeper
        if flag > named or (flag == named and distance < least):
            nearest, least, named = i, distance, flag
    unseen = memory.names_keeper[side] or least > (16.5 if counts[side] >= 9 else _IN_GOAL_M) ** 2
    return NOBODY if not named and counts[side] < 11 and unseen else nearest
