"""What an output shows at one instant, in each route's shape. Staleness and hiding are decided here."""

from typing import Literal

from msgspec import Struct

from ...analysis.colours import kits
from ...analysis.momentum import Bar, Span, axis
from ...schema.frames import PERIODS, SIDES, Period, Side
from ...schema.lineups import LineUps
from ...schema.outcomes import (
    FIRST_OUTCOMES,
    LATER_OUTCOMES,
    OUTCOMES,
    Zones,
    headline,
    headline_name,
)
from ...schema.outputs import VALUED, Valuation
from .history import Surge, TopPhase
from .match import Dot, HeldFrame, PathPoint, RunState, decode_valuation
from .settings import Settings

STALE_AFTER_S = 1.5

State = Literal["on_air", "waiting", "stale", "break", "ended", "hidden", "split"]


class View(Struct):
    """`until` is the arrival time that the output has reached: now, less its delay."""

    state: State
    run: RunState | None
    moment: HeldFrame | None
    settings: Settings
    until: float
    fresh_for_s: float
    rebuilding: bool


class TeamCard(Struct):
    name: str
    colour: str
    ink: str


class OutcomeCard(Struct):
    title: str
    caption: str
    zone: str | None


_OUTCOME_CARDS = {
    one.name: OutcomeCard(
        one.title, one.say(one.caption, Zones()), one.zone and one.say(one.zone.label, Zones())
    )
    for one in OUTCOMES
}


class Board(Struct):
    """What changes slowly. `momentum` is None while the history is being rebuilt."""

    run: str | None
    teams: dict[Side, TeamCard]
    pitch: tuple[float, float]
    momentum: list[Bar] | None
    top_phases: list[TopPhase]
    axis: list[Span]
    outcomes: dict[str, OutcomeCard]


class Picture(Struct):
    """One message on the socket. `board` is sent first, and then only when it has changed."""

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


def look(
    run: RunState | None, settings: Settings, until: float, stale_after_s: float, rebuilding: bool
) -> View:
    moment = run.moment_at(until) if run else None
    fresh_for_s = 0.0
    state: State
    if settings.hidden:
        state = "hidden"
    elif run is None or moment is None:
        state = "waiting"
    elif run.stop and moment.arrived <= run.stop.arrived <= until:
        state = run.stop.state
    elif until < run.split_until:
        state = "split"
    else:
        fresh_for_s = max(moment.arrived + stale_after_s - until, 0.0)
        state = "on_air" if fresh_for_s else "stale"
    return View(state, run, moment, settings, until, fresh_for_s, rebuilding)


def teams(run: RunState | None) -> dict[Side, TeamCard]:
    line_ups = run.line_ups if run else LineUps()
    pair = kits(line_ups["home"].colour, line_ups["away"].colour)
    return {side: TeamCard(line_ups.team_name(side), *kit) for side, kit in zip(SIDES, pair, strict=True)}


def board(view: View) -> Board:
    run = view.run or RunState(None, 0)
    if view.rebuilding:
        return Board(run.id, teams(run), run.line_ups.pitch_m, None, [], [], _OUTCOME_CARDS)
    bars = [Bar(p, minute, round(h, 3), round(a, 3)) for p, minute, h, a in run.history.bars(view.until)]
    top_phases = run.history.top_phases(view.until)
    return Board(
        run.id, teams(run), run.line_ups.pitch_m, bars, top_phases, _axis(view, bars), _OUTCOME_CARDS
    )


def _axis(view: View, bars: list[Bar]) -> list[Span]:
    """Both halves, with room for the minute in play. Extra time appears once it is played."""
    played: list[tuple[Period, int]] = [(bar.period, bar.minute) for bar in bars]
    if (now := view.moment) and now.period != "shootout" and now.clock_s is not None:
        played.append((now.period, int(now.clock_s // 60)))
    extra_time = any(period in PERIODS[2:] for period, _ in played)
    return axis(played, PERIODS[: 4 if extra_time else 2])


def picture(match_id: str, view: View, now: float) -> Picture:
    shown = Picture(match_id, view.state, round(now, 4))
    run, moment = view.run, view.moment
    if run is None or moment is None:
        return shown
    valuation = decode_valuation(moment.raw_valuation)
    shown.period, shown.clock = moment.period, moment.clock_s
    shown.turned = view.settings.swapped != bool(moment.positions and moment.positions.ends_swapped)
    if view.state == "on_air":
        shown.fresh_for_s = round(view.fresh_for_s, 3)
        shown.valuation, shown.headline = valuation, headline_name(valuation)
        if valuation.team and valuation.carrier:
            shown.carrier_name = run.line_ups[valuation.team].names.get(valuation.carrier)
        shown.players = run.dots(moment.positions) if moment.positions else []
        shown.path = moment.path
        surge = run.history.surge(view.until)
        # Once the ball is dead or the other side has it, the danger is no longer rising.
        if (
            surge
            and valuation.status not in ("dead_ball", "set_piece")
            and valuation.team in (None, surge.team)
        ):
            shown.surge = surge
    return shown


def latest(view: View) -> Valuation | None:
    """Off air, the valuation keeps its identity and loses its values, and `status` says why."""
    if view.moment is None:
        return None
    v = decode_valuation(view.moment.raw_valuation)
    if view.state == "on_air":
        return v
    return Valuation(v.match, v.run, v.seq, v.frame_id, v.period, v.timestamp, v.clock, view.state, v.model)


def vmix_row(match_id: str, view: View) -> dict[str, str]:
    """The same keys in the same order whatever the state: vMix may map columns by position."""
    cards = teams(view.run)
    shown = picture(match_id, view, 0)
    v = shown.valuation
    live = v if v and v.status in VALUED else None
    card = cards[live.team] if live and live.team else None
    shot = live.shot if live else None
    return {
        "match": match_id,
        "status": v.status if v else view.state,
        "clock": clock_text(shown.clock) if v else "",
        "home": cards["home"].name,
        "away": cards["away"].name,
        "team": card.name if card else "",
        "value": _percent(headline(live)),
        "delta": _points(headline(live and live.delta)),
        **{name: _percent(live and getattr(live, name)) for name in FIRST_OUTCOMES},
        "swing": _points(live and live.swing),
        "surge": cards[shown.surge.team].name if shown.surge else "",
        "shot_chance": _percent(shot and shot.chance),
        "carrier": shown.carrier_name or "",
        "team_colour": card.colour if card else "#00000000",
        "home_colour": cards["home"].colour,
        "away_colour": cards["away"].colour,
        "restart": (v.restart or "").replace("_", " ").capitalize() if v else "",
        "xg": _percent(shot and shot.xg),
        **{name: _percent(live and getattr(live, name)) for name in LATER_OUTCOMES},
    }


def summary(match_id: str, view: View) -> dict[str, object]:
    """A row of the list of matches."""
    run = view.run
    valuation = latest(view)
    latencies_s = sorted(run.latencies_s) if run and view.state == "on_air" else []
    return {
        "id": match_id,
        "run": run.id if run else None,
        "state": view.state,
        "teams": teams(run),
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


def clock_text(clock_s: float | None) -> str:
    return "" if clock_s is None else "{:02d}:{:02d}".format(*divmod(max(int(clock_s), 0), 60))


def _percent(chance: float | None) -> str:
    return "" if chance is None else f"{chance:.0%}"


def _points(change: float | None) -> str:
    return "" if change is None else f"{change * 100:+z.0f}".replace("+0", "0")
