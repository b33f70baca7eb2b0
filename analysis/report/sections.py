"""The figures of each section of a match's report, ready for its template."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ...models.metadata import Metadata
from ...schema.events import Attempt
from ...schema.frames import SIDES, Side
from ...schema.outcomes import OUTCOME_BY_NAME
from ...schema.play import RESTARTS
from ..chances import Chance
from ..colours import kits, kits_on_white
from ..coverage import LIVE, MISSING, STOPPED, Stretch
from ..timeline import Timeline
from ..totals import Row
from . import scenes
from .collect import SITUATIONS_SHOWN, MatchRecord
from .scenes import Point, Scene

ATTACKS_SHOWN, GAPS_LISTED, TEAM = 4, 10, 11
NOT_IDENTIFIED = "Not identified"
_SCALES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)


class Comparison(NamedTuple):
    label: str
    meaning: str
    home: float
    away: float
    style: str = "{:,.0f}"


class SetPieces(NamedTuple):
    kind: str
    taken: int
    value: float | None
    shots: int
    xg: float
    goals: int


class Report:
    def __init__(self, record: MatchRecord, model: Metadata) -> None:
        self.record, self.timeline, line_ups = record, Timeline(record), record.line_ups
        self.names: dict[Side, str] = {side: line_ups.team_name(side) for side in SIDES}
        colours = [line_ups[side].colour for side in SIDES]
        self.kits, self.paper_kits = kits(*colours), kits_on_white(*colours)
        outcome = OUTCOME_BY_NAME[record.outcome]
        self.noun = "value" if outcome.zone else outcome.title.lower()
        self.meaning = outcome.say(outcome.meaning, model.zones)
        self.has_goal, self.discounted = "goal" in model.outcomes, model.settings.get("discount", 1) != 1
        self.rows = [*record.totals.rows({side: line_ups[side].name for side in SIDES})]
        self.has_play = bool(record.statuses["live"])

    @cached_property
    def chances(self) -> list[Chance]:
        return self.record.chances()

    def comparisons(self) -> list[Comparison]:
        record, teams = self.record, [row for row in self.rows if row["level"] == "team"]
        played_ms, bars = record.possession_ms.total() or 1, record.momentum.bars()

        def totals(name: str) -> tuple[float, float]:
            return teams[0][name], teams[1][name]

        shares = record.possession_ms["home"] / played_ms, record.possession_ms["away"] / played_ms
        on_top = sum(bar.net > 0 for bar in bars), sum(bar.net < 0 for bar in bars)
        return [
            Comparison("xG", "Goals that these shots would usually bring", *totals("xg"), style="{:.2f}"),
            Comparison("Shots", "Those that the data shows", *totals("shots")),
            Comparison("Possession", "Share of the play that was seen", *shares, style="{:.0%}"),
            Comparison("Passes", "Those that reached a team-mate", *totals("passes_completed")),
            Comparison("Minutes on top", "In which it had the better moment", *on_top),
        ]

    @staticmethod
    def scale(highest: float) -> float:
        return next((scale for scale in _SCALES if scale >= highest), highest)

    def clock_shares(self) -> dict[str, float]:
        seconds: Counter[int] = Counter()
        for stretch in self.timeline.stretches:
            seconds[stretch.kind] += stretch.length_s
        kinds = {"live": LIVE, "stopped": STOPPED, "missing": MISSING}
        return {name: seconds[kind] / seconds.total() for name, kind in kinds.items()}

    def longest_gaps(self) -> list[Stretch]:
        gaps = self.timeline.long_gaps()
        longest = sorted(gaps, key=lambda gap: -gap.length_s)[:GAPS_LISTED]
        return [gap for gap in gaps if gap in longest]

    def goals_without_a_shot(self) -> int:
        return sum(
            one.kind == "goal" and not one.shot and not (one.goal and one.goal.own_goal)
            for one in self.chances
        )

    def shots(self, side: Side) -> Iterator[tuple[Attempt, Point | None, bool]]:
        """Each with its place, as metres to the right of the goal and out from it, and whether it went in."""
        scored = {one.shot.seq for one in self.chances if one.shot and one.kind == "goal"}
        for shot in self.record.scoring.shots:
            if shot.team == side:
                place = None
                if shot.start:
                    turn = self.record.direction_of(shot.phase) or (1 if shot.start[0] > 0 else -1)
                    place = -turn * shot.start[1], self.record.line_ups.pitch_m[0] / 2 - turn * shot.start[0]
                yield shot, place, shot.seq in scored

    def attacks(self, side: Side) -> list[tuple[Chance, Scene | None]]:
        own = [one for one in self.chances if one.team == side]
        count = max(ATTACKS_SHOWN, sum(bool(one.goal) for one in own))
        found = [(one, self.record.scenes.get(one.peak.phase or -1) if one.peak else None) for one in own]
        return [(chance, scene) for chance, scene in found if scene or chance.goal][:count]

    def situations(self) -> tuple[list[Scene], list[Scene]]:
        """The best and the worst at the depth, from different phases unless there is only one."""
        phases = sorted(self.record.situations, key=lambda pair: -pair[0].value)
        count = min(SITUATIONS_SHOWN, (len(phases) + 1) // 2)
        others = phases[count:] or [pair for pair in phases if pair[0].at is not pair[1].at]
        worst = sorted((pair[1] for pair in others), key=lambda scene: scene.value)
        return [pair[0] for pair in phases[:count]], worst[:SITUATIONS_SHOWN]

    def set_pieces(self, side: Side) -> Iterator[SetPieces]:
        shots = self.record.scoring.shots
        scored = {
            (one.peak or one.at).phase for one in self.chances if one.kind == "goal" and one.team == side
        }
        for kind in filter(None, RESTARTS):
            if own := [
                (one, value) for one, value in self.record.restarts if (one.team, one.kind) == (side, kind)
            ]:
                phases = {one.phase for one, _ in own} - {None}
                values = [value for _, value in own if value is not None]
                xgs = [shot.xg or 0.0 for shot in shots if shot.phase in phases and shot.team == side]
                mean = sum(values) / len(values) if values else None
                yield SetPieces(kind, len(own), mean, len(xgs), sum(xgs), len(phases & scored))

    def formation(self, side: Side) -> list[tuple[int | None, str, Point]]:
        """The eleven who were seen longest, on a pitch that the team plays up."""
        record = self.record
        seen = [(sums, player) for (own, player), sums in record.places.items() if own == side]
        known = [(sums, player) for sums, player in seen if record.player_name(side, player)]
        chosen = sorted(known, key=lambda one: -one[0][2])[:TEAM]
        places = scenes.spread([(-y / count, -x / count) for (x, y, count), _ in chosen])
        return [
            (record.line_ups[side].numbers.get(player), record.player_name(side, player) or "", place)
            for (_, player), place in zip(chosen, places, strict=True)
        ]

    def players(self, side: Side) -> list[Row]:
        """Tracks that nobody has identified share the last line."""
        lines: list[dict[str, Any]] = []
        unknown: Counter[str] = Counter()
        for row in self.rows:
            if row["level"] == "player" and row["team"] == side:
                if name := self.record.player_name(side, row["player"]):
                    lines.append(
                        row | {"name": name, "number": self.record.line_ups[side].numbers.get(row["player"])}
                    )
                else:
                    unknown.update({key: cell for key, cell in row.items() if isinstance(cell, int | float)})
        lines.sort(key=lambda row: row["value_lost"] - row["pass_value"] - row["carry_value"])
        return [*lines, *[{**unknown, "name": NOT_IDENTIFIED, "number": None}] * bool(unknown)]
