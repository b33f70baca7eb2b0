"""The report as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...models.metadata import Metadata
from ...schema.frames import SIDES, Side
from ...schema.outcomes import OUTCOME_BY_NAME, OUTCOMES, Zones
from ...tracking.framing import REAL_TIME_S
from ..colours import kits
from . import charts, scenes
from .collect import SITUATIONS_SHOWN, Collector, MatchRecord, TeamRecord
from .findings import Credit, Passage

TOP_PHASES = 10
DAY_S = 86_400
NOT_IDENTIFIED = "Not identified"
PERIOD_NAMES = {
    "first_half": ("First half", "1H"),
    "second_half": ("Second half", "2H"),
    "first_half_extratime": ("Extra time 1", "ET1"),
    "second_half_extratime": ("Extra time 2", "ET2"),
    "shootout": ("Shoot-out", "PEN"),
}
ENDINGS = {
    "turnover": "Turnover",
    "dead_ball": "Dead ball",
    "period_end": "End of period",
    "gap": "Gap in the data",
    "model_change": "Model changed",
    "goal": "Goal",
}


class Comparison(NamedTuple):
    label: str
    home: float
    away: float
    style: str = ",.0f"


class PlayerLine(NamedTuple):
    number: int | None
    name: str
    credit: Credit


def render(collector: Collector, model: Metadata, source: str, problems: Sequence[str] = ()) -> Iterator[str]:
    """The page, in pieces. `problems` are shown to its reader, who did not see the command run."""
    environment = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, points=_points, clock=_clock, video=_video, path=_path)
    shared: dict[str, Any] = {"scenes": scenes, "charts": charts, "periods": PERIOD_NAMES, "endings": ENDINGS}
    environment.globals.update(shared)
    return environment.get_template("report.html").generate(
        matches=[_match(record, model) for record in collector.matches.values()],
        collector=collector,
        zones=model.zones,
        source=source,
        problems=problems,
        top_phases=TOP_PHASES,
        version=version("pitchpulse"),
    )


def player_lines(squad: TeamRecord) -> list[PlayerLine]:
    """By value added. Tracks that nobody has identified share the last line."""
    lines, unknown = [], Credit()
    for player, credit in squad.credits.items():
        name = _label(squad, player)
        if name == NOT_IDENTIFIED:
            unknown.add(credit)
        else:
            lines.append(PlayerLine(squad.line_up.numbers.get(player), name, credit))
    lines.sort(key=lambda line: -line.credit.total)
    return [*lines, PlayerLine(None, NOT_IDENTIFIED, unknown)] if unknown.spells else lines


def _label(squad: TeamRecord, player: str) -> str:
    """A bare id is shown only where there is nothing better for anyone."""
    fallback = NOT_IDENTIFIED if squad.line_up.names or squad.line_up.numbers else player
    return squad.line_up.names.get(player) or (
        f"No. {squad.line_up.numbers[player]}" if player in squad.line_up.numbers else fallback
    )


def situations(record: MatchRecord) -> tuple[list[Passage], list[Passage]]:
    """The best and the worst at the depth, from different phases unless there is only one."""
    phases = {passage.moments[0].valuation.phase for passage in (*record.best, *record.worst)}
    best = record.best[: (len(phases) + 1) // 2]
    shown = {passage.moments[0].valuation.phase for passage in best}
    worst = [passage for passage in record.worst if passage.moments[0].valuation.phase not in shown]
    if len(phases) == 1 and record.worst[0].clock_s != best[0].clock_s:
        worst = record.worst
    return best, worst[:SITUATIONS_SHOWN]


def _match(record: MatchRecord, model: Metadata) -> dict[str, Any]:
    squads, zones = record.squads, model.zones
    day = datetime.fromisoformat(
        max(record.days, key=record.days.__getitem__, default=record.first.timestamp)
    )
    players = {side: player_lines(squad) for side, squad in squads.items()}
    totals = [abs(line.credit.total) for lines in players.values() for line in lines]
    outcome = OUTCOME_BY_NAME[record.outcome]
    return {
        "record": record,
        "date": f"{day.day} {day:%B %Y}" if day.timestamp() > REAL_TIME_S else "",
        "names": {side: record.line_ups.team_name(side) for side in SIDES},
        "kits": dict(
            zip(SIDES, kits(squads["home"].line_up.colour, squads["away"].line_up.colour), strict=True)
        ),
        "noun": "value" if outcome.zone else outcome.title.lower(),
        "meaning": outcome.say(outcome.meaning, zones),
        "discounted": model.settings.get("discount", 1) != 1,
        "comparisons": _comparisons(record, zones),
        "momentum": charts.momentum_chart(record.momentum.bars()),
        "ranked": sorted(record.phases, key=lambda line: -line.gain),
        "situations": situations(record),
        "players": players,
        "most_added": max(totals, default=0) or 1,
        "player_name": lambda side, player: _label(squads[side], player),
    }


def _comparisons(record: MatchRecord, zones: Zones) -> list[Comparison]:
    def figures(side: Side) -> dict[tuple[str, str], float]:
        lines = [line for line in record.phases if line.team == side]
        played_s = sum(line.duration_s for line in record.phases) or 1
        minutes = sum((bar.net > 0) == (side == "home") for bar in record.momentum.bars() if bar.net)
        return {
            ("Possession", ".0%"): sum(line.duration_s for line in lines) / played_s,
            ("Minutes on top", ",.0f"): minutes,
            ("Phases", ",.0f"): len(lines),
            **{
                (one.say(one.zone.heading, zones), ",.0f"): sum(one.name in line.zones for line in lines)
                for one in OUTCOMES
                if one.zone
            },
            ("Surges", ",.0f"): record.squads[side].surges,
        }

    home, away = figures("home"), figures("away")
    return [Comparison(label, home[label, style], away[label, style], style) for label, style in home]


def _percent(chance: float) -> str:
    return f"{chance:.1%}" if chance < 0.0995 else f"{chance:.0%}"


def _points(change: float, decimals: int = 0) -> str:
    text = f"{change * 100:+.{decimals}f}".replace("-", "−")
    return text if text.strip("+−0.") else text[1:]


def _clock(seconds: float) -> str:
    return "{:02d}:{:02d}".format(*divmod(max(int(seconds), 0), 60)) if seconds < DAY_S else "–"


def _video(seconds: float) -> str:
    return f"{int(seconds) // 3600}:{_clock(seconds % 3600)}" if 0 <= seconds < DAY_S else "–"


def _path(points: Iterable[scenes.Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
