"""Excerpts laid out on a pitch, in SVG units of one metre: the attack runs left to right, and y runs down."""

from collections.abc import Sequence
from itertools import pairwise
from math import cos, dist, hypot, pi, sin
from typing import NamedTuple

from ...schema.codec import decode
from ...schema.frames import SIDES, Frame, Side
from .collect import MatchRecord
from .findings import LiveFrame, Passage

Point = tuple[float, float]
MAX_SPEED_M_S = 12.0
MARGIN_M = 6.0
FAR_M = 100.0
SHOWN_OF_OWN_HALF_M = 22.0
LABEL_SIZE_M = (5.6, 2.9)


class Figure(NamedTuple):
    """A player."""

    side: Side
    at: Point
    trail: list[Point]
    number: int | None
    name: str
    on_ball: bool


class Stop(NamedTuple):
    """The ball at one second of a phase."""

    at: Point
    label_at: Point | None
    value: float
    second: int


def ball_path(moments: Sequence[LiveFrame]) -> list[Point]:
    return [_turned(moment, *moment.valuation.ball) for moment in moments if moment.valuation.ball]


def left_edge(passages: Sequence[Passage], pitch_m: Point) -> float:
    """Where a set of drawings is cut off, so that the attacking half is large but the ball always in view."""
    deepest = min((x for passage in passages for x, _ in ball_path(passage.moments)), default=0.0)
    return max(min(deepest - MARGIN_M, -SHOWN_OF_OWN_HALF_M), -pitch_m[0] / 2 - 3)


def figures(record: MatchRecord, moments: Sequence[LiveFrame]) -> list[Figure]:
    """The players at the last moment, each with the unbroken way that he came through the earlier ones."""
    sightings = [_players(moment) for moment in moments]
    last = moments[-1].valuation
    found = []
    for key, at in sightings[-1].items():
        side, player = key
        trail = [at]
        for (before, now), seen in zip(reversed(list(pairwise(moments))), sightings[-2::-1], strict=False):
            reach_m = MAX_SPEED_M_S * (now.at_ms - before.at_ms) / 1000
            if not isinstance(player, str) or key not in seen or dist(seen[key], trail[-1]) > reach_m:
                break
            trail.append(seen[key])
        squad, name = record.squads[side], player if isinstance(player, str) else ""
        on_ball = side == last.team and player == last.carrier
        found.append(
            Figure(
                side,
                at,
                trail[::-1],
                squad.line_up.numbers.get(name),
                squad.line_up.names.get(name, name),
                on_ball,
            )
        )
    # Drawn in this order, so that the attack is on top.
    return sorted(found, key=lambda figure: (figure.side == last.team, figure.on_ball))


def stops(moments: Sequence[LiveFrame], taken: Sequence[Point], pitch_m: Point) -> list[Stop]:
    """Label the highest values first, each in the nearest place clear of `taken` and of other labels."""
    path = ball_path(moments)
    labels: dict[int, Point] = {}
    wide, high = LABEL_SIZE_M

    def clear(x: float, y: float) -> bool:
        return (
            abs(x) < pitch_m[0] / 2
            and abs(y) < pitch_m[1] / 2 + 1
            and all(abs(x - a) > wide or abs(y - b) > high for a, b in labels.values())
            and all(abs(x - a) > wide / 2 + 1 or abs(y - b) > high / 2 + 1 for a, b in (*path, *taken))
        )

    for index in sorted(range(len(path)), key=lambda index: -moments[index].value):
        x, y = path[index]
        places = (
            (x + 1.4 * reach * sin(turn * pi / 6), y - reach * cos(turn * pi / 6))
            for reach in (3.0, 4.5, 6.5, 9.0)
            for turn in (0, 6, 1, 11, 5, 7, 2, 10, 4, 8, 3, 9)
        )
        if place := next((place for place in places if clear(*place)), None):
            labels[index] = place
    return [
        Stop(at, labels.get(index), moment.value, round((moment.at_ms - moments[0].at_ms) / 1000))
        for index, (at, moment) in enumerate(zip(path, moments, strict=True))
    ]


def _players(moment: LiveFrame) -> dict[tuple[Side, str | int], Point]:
    """By side and id. A player with no id of his own has his place in the list instead."""
    frame = decode(moment.line)
    assert isinstance(frame, Frame)
    found: dict[tuple[Side, str | int], Point] = {}
    for side, team in zip(SIDES, (frame.teams.home, frame.teams.away), strict=True):
        for place, player in enumerate(team.players):
            if player.x is not None and player.y is not None and hypot(player.x, player.y) < FAR_M:
                own_id = player.id is not None and (side, str(player.id)) not in found
                found[side, str(player.id) if own_id else place] = _turned(moment, player.x, player.y)
    return found


def _turned(moment: LiveFrame, x: float, y: float) -> Point:
    direction = moment.valuation.direction or 1
    return x * direction, -y * direction
