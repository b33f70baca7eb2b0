"""Touches, passes, shots, turnovers and restarts."""

from math import dist

from ....schema.codec import event_time
from ....schema.events import Attempt, Pass, Place, Restart, Touch, Turnover
from ....schema.frames import SIDES
from ....schema.outcomes import OUTCOME_NAMES
from ....schema.outputs import Valuation, Values, values_of
from ....schema.play import AFTER_TURNOVER, RESTARTS
from ....tracking.kernels import records as R
from ..stage import TrackedBatch
from .book import Flight, Teller, event_at
from .choices import judge
from .officials import tell_shot

_SHORTEST_PASS_M, _SHORTEST_FAILED_M = 2.5, 4.0
_GRAZE_S = 0.5
"""A pass that reaches a team-mate this soon after an opponent seemed to touch it has arrived."""
_SURE_SHOT_SPEED = 20.0
_JUST_S = 1.5
"""A restart is seen to have been taken within this time of its kick."""


def follow_ball(teller: Teller, now: Valuation, tracked: TrackedBatch) -> None:
    book, step = teller.book, teller.step
    live, place = step.status == R.LIVE, (step.touch_x, step.touch_y)
    team, player = SIDES[step.toucher_side], tracked.batch.player_id(step.toucher_at, step.toucher_end)
    if step.happened & R.TOUCHED and live:
        _arrive(teller, now, player)
        touch = event_at(Touch, now, team, player)
        touch.start = place
        teller.tell(touch)
    elif step.happened & R.SHOT_OVER and book.flight and book.flight.is_shot:
        end_flight(teller, None)
    if step.happened & R.RELEASED and book.last:
        if book.flight and book.flight.toucher != step.toucher:
            end_flight(teller, None)
        before = book.last
        sent, shot = event_at(Pass, before, team, player), event_at(Attempt, before, team, player)
        sent.start, sent.phase = shot.start, shot.phase = place, now.phase
        book.flight = Flight(before, step.toucher, sent, shot)
        if shown := before.shot:
            shot.xg, shot.shot = shown.xg, shown
    flight = book.flight
    if flight and step.happened & R.MISREAD:
        flight.is_shot = False
    if flight and flight.toucher == step.toucher and step.happened & (R.RELEASED | R.UNDER_WAY | R.STRUCK):
        flight.is_shot |= bool(step.happened & R.STRUCK)
        shot = flight.as_shot
        shot.speed, shot.on_target = round(step.speed, 1), bool(step.on_target)
        shot.head = bool(step.header) if step.header in (0, 1) else None
        if live and tracked.kept is not None and now.team == team:
            flight.as_pass.chance = round(float(tracked.kept[step.state]), 4)


def _arrive(teller: Teller, now: Valuation, player: str | None) -> None:
    """Somebody has got to the ball."""
    flight, step = teller.book.flight, teller.step
    if flight is None:
        return
    sent, now_s = flight.as_pass, step.time_us / 1e6
    for_team_mate = SIDES[step.toucher_side] == sent.team and step.toucher != flight.toucher
    if flight.cut_out_s is None or (for_team_mate and now_s - flight.cut_out_s < _GRAZE_S):
        _note_end(flight, (step.touch_x, step.touch_y), now)
        if for_team_mate and (flight.as_shot.speed or 0) < _SURE_SHOT_SPEED:
            flight.is_shot = False
        if for_team_mate:
            sent.complete, sent.receiver, flight.receiver = True, player, step.toucher
        elif SIDES[step.toucher_side] != sent.team and not flight.is_shot:
            flight.cut_out_s = now_s
            return
    elif SIDES[step.toucher_side] != sent.team:
        return
    end_flight(teller, now)


def _note_end(flight: Flight, place: Place | None, now: Valuation) -> None:
    sent = flight.as_pass
    sent.end, sent.duration_s = place, round(event_time(now.timestamp) - event_time(sent.timestamp), 3)


def end_flight(teller: Teller, now: Valuation | None) -> None:
    """Tell of the pass or shot, if it was one. `now` is the frame at which it ended, unless all was lost."""
    book = teller.book
    flight, book.flight = book.flight, None
    if flight is None or flight.as_pass.phase is None:
        return
    sent, in_possession = flight.as_pass, flight.before.team in (flight.as_pass.team, None)
    if flight.is_shot:
        book.deed = "shot"
        tell_shot(teller, flight.as_shot)
        return
    length_m = dist(sent.start, sent.end) if sent.start and sent.end else 0.0
    if length_m >= _SHORTEST_PASS_M if sent.complete else in_possession and length_m >= _SHORTEST_FAILED_M:
        book.deed = "pass"
        judge(sent, flight.options, flight.receiver)
        if flight.before.team == sent.team:
            sent.delta = _change(
                flight.before, now if now and sent.complete and now.team == sent.team else None
            )
        teller.tell(sent)


def _change(before: Valuation, after: Valuation | None) -> Values:
    changes = []
    for name in OUTCOME_NAMES:
        then, now = getattr(before, name), getattr(after, name, None)
        changes.append(None if then is None else round((now or 0.0) - then, 4))
    return Values(*changes)


def end_phase(teller: Teller) -> None:
    book, reason = teller.book, teller.step.ended
    flight, live, lost = book.flight, book.live, book.on_ball
    if reason == R.BY_MODEL_CHANGE or live is None:
        return
    if flight and flight.as_pass.team == live.team:
        if reason in (R.BY_TURNOVER, R.BY_DEAD_BALL) and flight.cut_out_s is None:
            _note_end(flight, live.ball, live)
        if reason == R.BY_DEAD_BALL and flight.is_shot:  # Nobody stopped it, and it is no goal.
            flight.as_shot.on_target = False
        end_flight(teller, None)
    if reason == R.BY_TURNOVER:
        turnover = event_at(Turnover, live, live.team, lost and lost.carrier)
        turnover.after, turnover.lost = book.deed, values_of(lost or live)
        teller.tell(turnover)
    book.on_ball = None


def start_phase(teller: Teller, now: Valuation) -> Restart | None:
    book, started_by = teller.book, teller.step.started_by
    flight = book.flight if book.flight and book.flight.as_pass.team == now.team else None
    if flight and started_by != AFTER_TURNOVER:
        flight = (
            flight
            if 0 <= teller.step.time_us / 1e6 - event_time(flight.as_pass.timestamp) < _JUST_S
            else None
        )
    book.flight, book.deed = flight, "carry"
    if flight:
        flight.as_pass.phase = flight.as_shot.phase = now.phase
    if not 0 < started_by < AFTER_TURNOVER:
        return None
    restart = event_at(
        Restart, flight.as_pass if flight else now, now.team, flight.as_pass.player if flight else now.carrier
    )
    restart.kind = RESTARTS[started_by]
    restart.start = book.last.ball if book.last and book.last.restart else None
    restart.start = restart.start or (flight.as_pass.start if flight else now.ball)
    return restart
