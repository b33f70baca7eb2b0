"""The stage itself. Few frames give an event, and only those are looked at closely."""

import numpy as np
from numpy.typing import NDArray

from ....schema.codec import BadMessage, event_time
from ....schema.frames import OFFICIAL_EVENTS, SIDES
from ....schema.outputs import Valuation
from ....schema.topics import EVENTS
from ....tracking.kernels import records as R
from ....tracking.memory import Memory
from ....tracking.open_matches import MarkerRow
from ..results import Results
from ..stage import Setup, Stage, TrackedBatch
from . import officials, play
from .book import Book, Step, Teller
from .choices import options_by_state


class EventsStage(Stage):
    name = "events"

    def __init__(self, setup: Setup) -> None:
        self.memory = Memory([], note=Book)
        self._setup = setup

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        books, steps, strikes = self.memory.notes, tracked.steps, tracked.strikes
        notables = steps["notable"].tolist()
        options = options_by_state(tracked, self._setup) if any(notables) else {}
        for index, (row, now, notable) in enumerate(zip(tracked.batch.rows, tracked.by_row, notables)):
            book = books.get(row.of.slot) or books.setdefault(row.of.slot, Book())
            if notable or book.official_shot or (strikes and now and now.ball_state == "shot"):
                numbers = steps[index].item()
                step = Step._make([numbers[column] for column in _COLUMNS])
                teller = Teller(book, step, out.topics[EVENTS.name], row.position)
                if isinstance(row, MarkerRow):
                    _on_marker(teller, row)
                elif now:
                    _on_frame(teller, now, tracked)
                    if now.team and step.state in options and book.flight:
                        book.flight.options = options[step.state]
            if now and now.period_s is not None:
                book.last = now
                if now.ball_state:
                    book.live = now
                    if now.ball_state == "controlled":
                        book.on_ball, book.deed = now, "carry"

    def is_sound(self, tracking: NDArray[np.void]) -> bool:
        try:
            for book in self.memory.notes.values():
                flight = (book.flight.before, book.flight.as_pass, book.flight.as_shot) if book.flight else ()
                for one in filter(
                    None, (book.last, book.live, book.on_ball, book.official_shot, book.unconfirmed, *flight)
                ):
                    event_time(one.timestamp)
        except BadMessage:
            return False
        return True


_COLUMNS = [(R.STEP.names or ()).index(name) for name in Step._fields]


def _on_frame(teller: Teller, now: Valuation, tracked: TrackedBatch) -> None:
    step = teller.step
    _close(teller)
    if step.starts_phase and (restart := play.start_phase(teller, now)):
        officials.see_restart(teller, restart)
        teller.tell(restart)
    if step.happened:
        play.follow_ball(teller, now, tracked)
    if (
        step.status == R.LIVE
        and (flight := teller.book.flight)
        and (strike := tracked.strikes.get(step.state))
    ):
        flight.as_shot.xg, flight.as_shot.shot = strike
    officials.release_official_shot(teller)


def _on_marker(teller: Teller, row: MarkerRow) -> None:
    marker = row.marker
    if marker.event == "goal" and teller.step.ended:
        _take_for_shot(teller, marker.team)
    _close(teller)
    if marker.event in OFFICIAL_EVENTS:
        officials.hear(teller, marker)
    else:
        officials.release_official_shot(teller, now=True)


def _close(teller: Teller) -> None:
    """What ends before this message's own doings."""
    step = teller.step
    if step.happened & R.IN_THE_NET:
        _take_for_shot(teller, SIDES[step.scorer], sure=True)
    if step.ended:
        play.end_phase(teller)
    if step.happened & R.IN_THE_NET:
        officials.release_official_shot(teller, now=True)
        officials.see_goal(teller)


def _take_for_shot(teller: Teller, scorer: str | None, *, sure: bool = False) -> None:
    """A ball that goes in was on target and, if it was seen to, a shot however softly it was struck."""
    flight = teller.book.flight
    if flight and flight.as_shot.team == scorer and (sure or flight.is_shot):
        flight.is_shot = flight.as_shot.on_target = True
        play.end_flight(teller, None)
