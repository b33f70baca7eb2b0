"""An output's view and cue, in the shapes that the socket and the JSON routes give."""

from msgspec import Struct

from ...analysis.momentum import Bar, Span, axis
from ...analysis.options import best_options
from ...schema.frames import PERIODS, SIDES, Period, Side
from ...schema.lineups import LineUps
from ...schema.outcomes import OUTCOME_NAMES, OUTCOMES, Zones, headline, headline_name
from ...schema.outputs import Valuation
from ...schema.readings import Control, PlayerReading
from ..style import Style
from .clips import read
from .director import Cue
from .history import Surge, TopPhase
from .match import RunState
from .moments import Dot, PathPoint, decode_valuation
from .story import Told
from .view import Interval, State, View

_SHOT_TO_GOAL_S = 5.0


class TeamCard(Struct, omit_defaults=True):
    name: str
    colour: str
    ink: str
    crest: str | None = None


class OutcomeCard(Struct):
    title: str
    caption: str
    zone: str | None


class GoalCard(Struct):
    id: int
    team: Side | None
    name: str | None
    own_goal: bool
    period: Period
    clock: float
    counts: bool


class TeamTotals(Struct):
    goals: int
    xg: float
    shots: int
    passes: int
    possession: float | None


class Board(Struct):
    """What changes slowly. `momentum` is None while the history is being rebuilt, and the rest incomplete."""

    run: str | None
    teams: dict[Side, TeamCard]
    pitch: tuple[float, float]
    outcomes: dict[str, OutcomeCard]
    momentum: list[Bar] | None = None
    top_phases: list[TopPhase] = []
    axis: list[Span] = []
    totals: dict[Side, TeamTotals] = {}
    goals: list[GoalCard] = []
    shots: list[tuple[Side, Period, float, float]] = []


class MeterCard(Struct):
    """Without a `team` there are no figures."""

    team: Side | None
    restart: str | None
    dead_ball: bool
    held: bool
    outcome: str | None = None
    values: dict[str, float | None] = {}
    delta: float | None = None


class Layers(Struct):
    """What the mini pitch draws of a reading of the players."""

    team: Side
    options: list[PlayerReading]
    control: Control | None


class Position(Struct):
    at_s: float
    playing: bool
    goal: bool
    """Whether it ends in one that counts now, whatever was known when it was cut."""


class Picture(Struct):
    """One message on the socket. Parts that change less often are added to it when they have."""

    match: str
    state: State
    sent: float
    fresh_for_s: float = 0.0
    period: Period | None = None
    clock: float | None = None
    turned: bool = False
    valuation: Valuation | None = None
    headline: str | None = None
    """The outcome that is the on-air number, if `valuation` has values."""
    carrier_name: str | None = None
    players: list[Dot] = []
    path: tuple[PathPoint, ...] = ()
    surge: Surge | None = None
    graphics: dict[str, object] = {}
    meter: MeterCard | None = None
    interval: Interval | None = None
    swapped: bool = False


def teams(run: RunState | None, style: Style) -> dict[Side, TeamCard]:
    line_ups = run.line_ups if run else LineUps()
    own = {side: style.team(line_ups[side].name) for side in SIDES}
    pair = style.kits(*(own[side].colour or line_ups[side].colour for side in SIDES))
    return {
        side: TeamCard(own[side].name or line_ups[side].name or style.words[side], *kit, own[side].crest)
        for side, kit in zip(SIDES, pair, strict=True)
    }


def board(view: View, cue: Cue, style: Style) -> Board:
    run = view.run or RunState(None, 0)
    history, told = run.history, cue.told or Told()
    shown = Board(run.id, teams(run, style), run.line_ups.pitch_m, _outcomes(history.zones, style))
    if view.rebuilding:
        return shown
    bars = [Bar(p, minute, round(h, 3), round(a, 3)) for p, minute, h, a in history.bars(view.until)]
    shown.momentum, shown.top_phases, shown.axis = bars, history.top_phases(view.until), _axis(view, bars)
    shown.shots, frames = told.marks(history.clock_of), history.possession.total()
    for side, goals in zip(SIDES, told.score, strict=True):
        sums, share = told.totals.of(side), round(history.possession[side] / frames, 2) if frames else None
        shown.totals[side] = TeamTotals(
            goals, round(sums["xg"], 2), int(sums["shots"]), int(sums["passes_completed"]), share
        )
    for goal in told.goals.values():
        event, player = goal.event, goal.event.player or ""
        name = run.line_ups[SIDES[(event.team == "away") ^ bool(event.own_goal)]].names.get(player)
        shown.goals.append(
            GoalCard(
                goal.id,
                event.team,
                name,
                bool(event.own_goal),
                event.period,
                history.clock_of(event),
                goal.counts,
            )
        )
    return shown


def _outcomes(zones: Zones, style: Style) -> dict[str, OutcomeCard]:
    cards = {}
    for one in OUTCOMES:
        title, caption = (
            style.say(f"{one.name}_{part}", size=one.say("{}", zones)) for part in ("title", "caption")
        )
        cards[one.name] = OutcomeCard(
            title, caption, one.zone and style.say(f"{one.name}_zone", size=one.say("{}", zones))
        )
    return cards


def _axis(view: View, bars: list[Bar]) -> list[Span]:
    """Both halves, with room for the minute in play. Extra time appears once it is played."""
    played: list[tuple[Period, int]] = [(bar.period, bar.minute) for bar in bars]
    if (now := view.moment) and now.period != "shootout" and now.clock_s is not None:
        played.append((now.period, int(now.clock_s // 60)))
    extra_time = any(period in PERIODS[2:] for period, _ in played)
    return axis(played, PERIODS[: 4 if extra_time else 2])


def picture(match_id: str, view: View, cue: Cue, now: float) -> Picture:
    shown = Picture(match_id, view.state, round(now, 4), graphics=cue.graphics, swapped=view.settings.swapped)
    if cue.replay:
        shown.graphics = {
            "replay": Position(round(cue.replay.position_s(now), 3), cue.replay.playing, _scores(cue))
        }
    shown.meter = meter = MeterCard(cue.band.team, cue.band.restart, cue.band.dead_ball, cue.held)
    if figures := cue.figures:
        meter.outcome, meter.delta = headline_name(figures), headline(figures.delta)
        meter.values = {name: getattr(figures, name) for name in OUTCOME_NAMES}
    run, moment = view.run, view.moment
    if run is None or moment is None:
        return shown
    shown.period, shown.clock, shown.interval, shown.surge = (
        moment.period,
        moment.clock_s,
        view.interval,
        cue.surge,
    )
    shown.turned = view.settings.swapped != bool(moment.positions and moment.positions.ends_swapped)
    if valuation := view.valuation:
        shown.fresh_for_s = round(view.fresh_for_s, 3)
        shown.valuation, shown.headline = valuation, headline_name(valuation)
        if valuation.team and valuation.carrier:
            shown.carrier_name = run.line_ups[valuation.team].names.get(valuation.carrier)
        shown.players, shown.path = run.dots(moment), moment.path
    return shown


def _scores(cue: Cue) -> bool:
    assert cue.replay and cue.told
    clip = cue.replay.clip
    return any(
        one.counts
        and (one.event.team, one.event.period) == (clip.listed.team, clip.listed.period)
        and abs((one.event.period_s or 0.0) - clip.deed_s) <= _SHOT_TO_GOAL_S
        for one in cue.told.goals.values()
    )


def reading_of(view: View, cue: Cue) -> bytes | None:
    if (
        view.run
        and view.moment
        and view.valuation
        and ("options" in cue.graphics or "control" in cue.graphics)
    ):
        return view.run.reading_for(view.moment)
    return None


def layers(raw: bytes | None, cue: Cue) -> Layers | None:
    if (reading := read(raw) if raw else None) is None:
        return None
    options = best_options(reading, 3) if "options" in cue.graphics else []
    return Layers(reading.team, options, reading.control if "control" in cue.graphics else None)


def latest(view: View) -> Valuation | None:
    """Off air, the valuation keeps its identity and loses its values, and `status` says why."""
    if view.valuation or view.moment is None:
        return view.valuation
    v = decode_valuation(view.moment.raw_valuation)
    return Valuation(v.match, v.run, v.seq, v.frame_id, v.period, v.timestamp, v.clock, view.state, v.model)


def summary(match_id: str, view: View, style: Style) -> dict[str, object]:
    """A row of the list of matches."""
    run = view.run
    valuation = latest(view)
    latencies_s = sorted(run.latencies_s) if run and view.state == "on_air" else []
    return {
        "id": match_id,
        "run": run.id if run else None,
        "state": view.state,
        "teams": teams(run, style),
        "period": view.moment and view.moment.period,
        "clock": view.moment and view.moment.clock_s,
        "model": valuation.model if valuation else None,
        "latency_ms": {
            name: round(1000 * latencies_s[int(share * len(latencies_s))], 1)
            for name, share in (("p50", 0.5), ("p99", 0.99))
        }
        if latencies_s
        else None,
    }
