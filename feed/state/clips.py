"""Instant replays: an attack, cut from the last minute of play while the feed still holds it."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ...analysis.chances import before_key_pass, worth
from ...analysis.options import best_options
from ...schema.frames import Period, Side
from ...schema.lineups import LineUps
from ...schema.outcomes import headline, headline_name
from ...schema.outputs import Valuation
from ...schema.readings import Reading
from .moments import Dot, HeldFrame, decode_valuation

MAX_CLIPS = 48
BEFORE_S, AFTER_S, STEP_S = 10.0, 2.5, 0.1
STOP_S, END_S = 7.0, 2.5
"""How long a replay stands still at the key pass, and at its end."""
_LEAST_S, _HOLE_S, _TO_A_GOAL_S = 1.5, 1.5, 12.0


class Listed(Struct):
    """`id` is the phase's."""

    id: int
    kind: str
    team: Side
    player: str | None
    period: Period
    clock: float | None
    peak: float
    duration_s: float


class Clip(NamedTuple):
    listed: Listed
    deed_s: float
    """The `period_s` of the shot, the goal or the phase's end."""
    packed: bytes

    def content(self) -> bytes:
        return zlib.decompress(self.packed)


class Wish(NamedTuple):
    """For a clip of a phase or, if that is not known, of a team's last."""

    due: float
    kind: str
    team: Side
    phase: int | None
    period: Period
    period_s: float
    clock: float
    player: str | None = None


KINDS = ("chance", "shot", "goal")


class Clips:
    def __init__(self) -> None:
        self.kept: dict[int, Clip] = {}
        self.wishes: list[Wish] = []

    def cut_those_due(self, now: float, cut: Callable[[Wish], Clip | None]) -> None:
        due, self.wishes = (
            [one for one in self.wishes if one.due <= now],
            [one for one in self.wishes if one.due > now],
        )
        for clip in filter(None, map(cut, due)):
            listed, earlier = clip.listed, self.kept.get(clip.listed.id)
            if earlier is None or KINDS.index(listed.kind) > KINDS.index(earlier.listed.kind):
                self.kept[listed.id] = clip
            if len(self.kept) > MAX_CLIPS:
                least = min(
                    self.kept.values(), key=lambda one: (KINDS.index(one.listed.kind), one.listed.peak)
                )
                del self.kept[least.listed.id]


def cut(
    wish: Wish,
    moments: Sequence[HeldFrame],
    readings: Mapping[int, bytes],
    dots: Callable[[HeldFrame], list[Dot]],
    line_ups: LineUps,
) -> Clip | None:
    near, until_s = (
        [one for one in moments if one.period == wish.period and one.period_s is not None],
        wish.period_s,
    )
    own = [
        one
        for one in near
        if one.team == wish.team and one.phase is not None and (one.period_s or 0) <= until_s + 0.01
    ]
    if not own or until_s - (own[-1].period_s or 0) > _TO_A_GOAL_S or wish.phase not in (None, own[-1].phase):
        return None
    phase = [decode_valuation(one.raw_valuation) for one in own if one.phase == own[-1].phase]
    on_ball = [one for one in phase if one.ball_state == "controlled"]
    if not on_ball:
        return None
    last_s = on_ball[-1].period_s or 0.0
    peak = max(
        (one for one in on_ball if wish.kind == "chance" or (one.period_s or 0.0) > last_s - BEFORE_S / 2),
        key=worth,
    )
    focus_s = (peak if wish.kind == "chance" else phase[-1]).period_s or 0.0
    shown = _unbroken(near, max(focus_s - BEFORE_S, phase[0].period_s or 0.0), focus_s + AFTER_S)
    start_s = (shown[0].period_s or 0.0) if shown else 0.0
    if not shown or (played_s := (shown[-1].period_s or 0.0) - start_s) < _LEAST_S:
        return None

    key = before_key_pass([one for one in phase if (one.period_s or 0.0) >= start_s], readings, peak)
    stop = key and _stop(key, readings[key.seq], start_s)
    player = wish.player or {"chance": peak.carrier, "shot": on_ball[-1].carrier}.get(wish.kind)
    listed = Listed(
        phase[0].phase or 0,
        wish.kind,
        wish.team,
        line_ups[wish.team].names.get(player or ""),
        wish.period,
        wish.clock - (until_s - focus_s) * (wish.kind == "chance"),
        max(headline(one) or 0.0 for one in on_ball),
        round(played_s + STOP_S * bool(stop) + END_S, 2),
    )
    people: dict[tuple[Side, str], int] = {}
    frames = []
    for moment in shown:
        play = decode_valuation(moment.raw_valuation)
        places = [(people.setdefault((one.team, one.id), len(people)), one.x, one.y) for one in dots(moment)]
        # After the last touch of a move that ends in a shot, there is nothing left to foresee.
        is_open = wish.kind == "chance" or play.seq <= on_ball[-1].seq or play.ball_state == "shot"
        value = headline(play) if play.phase == peak.phase and is_open else None
        frames.append((round((moment.period_s or 0.0) - start_s, 2), value, play.ball, play.carrier, places))
    content = msgspec.structs.asdict(listed) | {
        "outcome": headline_name(peak),
        "direction": peak.direction,
        "ends_swapped": bool(shown[0].positions and shown[0].positions.ends_swapped),
        "people": [
            (side, one, line_ups[side].numbers.get(one), line_ups[side].names.get(one))
            for side, one in people
        ],
        "frames": frames,
        "stop": stop,
    }
    return Clip(listed, until_s, zlib.compress(msgspec.json.encode(content), 1))


def _unbroken(moments: Sequence[HeldFrame], from_s: float, to_s: float) -> list[HeldFrame]:
    """Thinned out, and only as far as the first hole."""
    shown: list[HeldFrame] = []
    for one in moments:
        if one.positions and from_s <= (one.period_s or 0.0) <= to_s:
            step_s = (one.period_s or 0.0) - (shown[-1].period_s or 0.0) if shown else STEP_S
            if step_s > _HOLE_S:
                break
            if step_s >= STEP_S - 0.021:
                shown.append(one)
    return shown


def _stop(key: Valuation, raw: bytes, start_s: float) -> dict[str, Any] | None:
    if (reading := read(raw)) is None:
        return None
    free = next((one.player for one in reading.reasons if one.kind in ("free_runner", "free_player")), None)
    return {
        "at_s": round((key.period_s or 0.0) - start_s, 2),
        "for_s": STOP_S,
        "carrier": key.carrier,
        "options": best_options(reading, 3),
        "free": free,
        "reasons": reading.reasons,
        "control": reading.control,
    }


def read(raw: bytes) -> Reading | None:
    try:
        return msgspec.json.decode(raw, type=Reading)
    except msgspec.DecodeError, UnicodeDecodeError:
        return None


class Playhead(Struct, frozen=True):
    """Where an output is in a clip."""

    clip: Clip
    at_s: float
    since: float
    playing: bool

    def position_s(self, now: float) -> float:
        return min(self.at_s + (now - self.since) * self.playing, self.clip.listed.duration_s)

    def has_ended(self, now: float) -> bool:
        return self.playing and self.position_s(now) >= self.clip.listed.duration_s
