"""Shots, goals and the score, from tracking and from official events, with nothing counted twice."""

from math import hypot

from msgspec import structs

from ....schema.codec import event_time, format_time
from ....schema.events import Attempt, Event, Goal, NewScore, RedCard, Restart
from ....schema.frames import SIDES, Marker, Side
from ....schema.pitch import GOAL_LINE_X
from .book import Book, Teller, Told, event_at

SAME_SHOT_S, SAME_GOAL_S = 3.0, 45.0
"""How far apart an official's time and ours may be."""
_UNTIMED_LAG = 4.0
"""So many times that, if the message has no time of its own."""
_RESENT_S, _WAIT_S = 0.5, 2.0
_KICK_OFF_AFTER_S, _NEAR_GOAL_M = (15.0, 300.0), 35.0


def _find(
    book: Book, kind: str, team: Side | None, time_s: float, within_s: float, official: bool
) -> Told | None:
    """The nearest in time of those that an official has told, or of those that only tracking has."""
    alike = [one for one in book.told if (one.kind, one.team, one.official) == (kind, team, official)]
    nearest = min(alike, key=lambda one: abs(one.time_s - time_s), default=None)
    return nearest if nearest and abs(nearest.time_s - time_s) <= within_s else None


def _tell_once(
    teller: Teller, event: Attempt | Goal | RedCard | NewScore, time_s: float | None = None
) -> None:
    teller.tell(event)
    time_s, head = time_s or event_time(event.timestamp), event.head if isinstance(event, Attempt) else None
    teller.book.remember(
        Told(event.event, event.team, event.player, time_s, event.seq, event.source == "official", head)
    )


def tell_shot(teller: Teller, shot: Attempt) -> None:
    """A shot that tracking has seen."""
    book, time_s = teller.book, event_time(shot.timestamp)
    official = book.official_shot
    if (
        official
        and official.team == shot.team
        and abs(event_time(official.timestamp) - time_s) <= SAME_SHOT_S
    ):
        book.official_shot, shot.source, shot.player = None, "official", official.player or shot.player
        shot.head = shot.head if official.head is None else official.head
        _tell_once(teller, shot, event_time(official.timestamp))
    elif not _find(book, "shot", shot.team, time_s, _WAIT_S, official=True) or _find(
        book, "seen", shot.team, time_s, SAME_SHOT_S, False
    ):
        _tell_once(teller, shot)
    book.remember(Told("seen", shot.team, shot.player, time_s, 0, False))


def release_official_shot(teller: Teller, *, now: bool = False) -> None:
    """Tell an official shot as it is, once tracking has had its chance to describe it."""
    book = teller.book
    shot, in_flight = book.official_shot, book.flight is not None and book.flight.is_shot
    if shot and (
        now or (abs(teller.step.time_us / 1e6 - event_time(shot.timestamp)) > _WAIT_S and not in_flight)
    ):
        book.official_shot = None
        _tell_once(teller, shot)


def see_goal(teller: Teller) -> None:
    """The ball is in the net."""
    book, team = teller.book, SIDES[teller.step.scorer]
    if book.live is None:
        return
    time_s = event_time(book.live.timestamp)
    if _find(book, "goal", team, time_s, SAME_GOAL_S, official=True):
        return
    shot = _find(book, "seen", team, time_s, SAME_SHOT_S, official=False)
    goal = event_at(Goal, book.live, team, shot and shot.player)
    goal.score = book.score
    book.unconfirmed = teller.tell(goal)


def see_restart(teller: Teller, restart: Restart) -> None:
    """A kick-off in the middle of a period confirms a goal, if play was last seen at the right end."""
    book, time_s = teller.book, event_time(restart.timestamp)
    goal, book.unconfirmed = book.unconfirmed, None
    if restart.kind != "kick_off" or restart.team is None:
        return
    since_s, book.kick_off_s = max(book.kick_off_s, time_s - _KICK_OFF_AFTER_S[1]), time_s
    if any(one.kind in ("goal", "score") and since_s < one.time_s for one in book.told):
        return
    scorer = SIDES[1 - SIDES.index(restart.team)]
    if goal and goal.team == scorer:
        goal = structs.replace(goal, replaces=goal.seq)
    elif (live := book.live) and live.ball and live.direction:
        goal_x = GOAL_LINE_X * (live.direction if live.team == scorer else -live.direction)
        near = hypot(goal_x - live.ball[0], live.ball[1]) < _NEAR_GOAL_M
        waited = time_s - event_time(live.timestamp) > _KICK_OFF_AFTER_S[0]
        goal = event_at(Goal, live, scorer, None) if near and waited else None
    else:
        return
    if goal and goal.period == restart.period and event_time(goal.timestamp) > since_s:
        _count(teller, goal)


def _count(teller: Teller, goal: Goal, *, is_in_score: bool = False) -> None:
    book = teller.book
    if not is_in_score:
        book.score = (book.score[0] + (goal.team == "home"), book.score[1] + (goal.team == "away"))
    goal.confirmed, goal.score = True, book.score
    _tell_once(teller, goal)


def hear(teller: Teller, marker: Marker) -> None:
    """An official event."""
    book, time_s = teller.book, teller.step.time_us / 1e6
    timed = (marker.timestamp, marker.frame_id, marker.clock) != (None, None, None)
    player = None if marker.player is None else str(marker.player)
    earlier = _find(book, marker.event, marker.team, time_s, _RESENT_S, official=True)
    if marker.event == "score":
        if book.last and (timed <= (earlier is None)):
            book.score, book.unconfirmed = (marker.home or 0, marker.away or 0), None
            score = _official(NewScore, teller, marker, None)
            score.score = book.score
            _tell_once(teller, score)
    elif book.last is None or (earlier and (marker.event != "red_card" or earlier.player == player)):
        return
    elif marker.event == "red_card":
        _tell_once(teller, _official(RedCard, teller, marker, player))
    elif marker.event == "shot":
        shot = _official(Attempt, teller, marker, player)
        shot.head = marker.head
        _hear_shot(teller, shot, SAME_SHOT_S * (1 if timed else _UNTIMED_LAG))
    else:
        goal = _official(Goal, teller, marker, player)
        goal.own_goal = marker.own_goal
        _hear_goal(teller, goal, SAME_GOAL_S * (1 if timed else _UNTIMED_LAG))


def _official[E: Event](kind: type[E], teller: Teller, marker: Marker, player: str | None) -> E:
    """With the times of the last frame, moved to those of the event."""
    last, step = teller.book.last, teller.step
    assert last is not None
    event, time_s = event_at(kind, last, marker.team, player), step.time_us / 1e6
    ahead_s = time_s - event_time(last.timestamp)
    event.source, event.timestamp = "official", format_time(time_s)
    event.frame_id = last.frame_id + int(step.frames_ahead) if marker.frame_id is None else marker.frame_id
    event.frame_id = min(max(event.frame_id, -(2**63)), 2**63 - 1)
    event.clock = None if last.clock is None else round(last.clock + ahead_s, 3)
    event.period_s = None if last.period_s is None else round(last.period_s + ahead_s, 3)
    live = teller.book.live
    in_phase = live and -1 <= event_time(live.timestamp) - time_s <= (live.phase_s or 0)
    event.phase = live.phase if live and in_phase else None
    return event


def _correct(teller: Teller, event: Attempt | Goal, ours: Told) -> None:
    """An official's word on what tracking has told already. It is told again only if it changes something."""
    head = event.head if isinstance(event, Attempt) else None
    differs = event.player not in (None, ours.player) or head not in (None, ours.head)
    ours.official, ours.time_s = True, event_time(event.timestamp)
    if differs:
        event.replaces = ours.seq
        teller.tell(event)


def _hear_shot(teller: Teller, shot: Attempt, within_s: float) -> None:
    book, time_s = teller.book, event_time(shot.timestamp)
    if (
        (waiting := book.official_shot)
        and waiting.team == shot.team
        and abs(event_time(waiting.timestamp) - time_s) <= _RESENT_S
    ):
        return
    release_official_shot(teller, now=True)
    in_flight = book.flight is not None and book.flight.is_shot
    if ours := _find(book, "shot", shot.team, time_s, _RESENT_S if in_flight else within_s, official=False):
        return _correct(teller, shot, ours)
    on_ball = book.on_ball
    if (
        on_ball
        and on_ball.shot
        and on_ball.team == shot.team
        and abs(event_time(on_ball.timestamp) - time_s) < _WAIT_S
    ):
        shot.xg, shot.shot, shot.start = on_ball.shot.xg, on_ball.shot, on_ball.ball
    book.official_shot = shot
    assert book.last is not None
    if time_s < event_time(book.last.timestamp) - _WAIT_S and not in_flight:
        release_official_shot(teller, now=True)


def _hear_goal(teller: Teller, goal: Goal, within_s: float) -> None:
    book, time_s = teller.book, event_time(goal.timestamp)
    release_official_shot(teller, now=True)
    if ours := _find(book, "goal", goal.team, time_s, within_s, official=False):
        goal.confirmed, goal.score = True, book.score
        return _correct(teller, goal, ours)
    seen = book.unconfirmed
    if seen and seen.team == goal.team and abs(event_time(seen.timestamp) - time_s) <= within_s:
        goal.replaces, goal.phase, book.unconfirmed = seen.seq, seen.phase, None
    _count(
        teller,
        goal,
        is_in_score=any(one.kind == "score" and one.time_s > time_s + _RESENT_S for one in book.told),
    )
