"""What the events stage remembers of a match, and how it writes an event."""

from typing import NamedTuple

from msgspec import Struct

from ....schema.events import Attempt, Deed, Event, Goal, Pass, Score
from ....schema.frames import Side
from ....schema.outputs import Valuation
from ..results import Outputs

_MOST_REMEMBERED = 256


class Step(NamedTuple):
    """The fields of a STEP that events are made from."""

    status: int
    seq: int
    time_us: int
    ended: int
    happened: int
    toucher: int
    toucher_side: int
    toucher_at: int
    toucher_end: int
    touch_x: float
    touch_y: float
    speed: float
    header: float
    on_target: int
    scorer: int
    state: int
    starts_phase: int
    started_by: int
    frames_ahead: float


class Option(Struct, gc=False, array_like=True):
    """A team-mate who could have been passed to."""

    identity: int
    player: str | None
    heading: float
    """In the frame's own coordinates."""
    likely: float
    chance: float
    value: float


class Flight(Struct):
    """A ball that has been played, until it is known what became of it."""

    before: Valuation
    """The last frame before it left."""
    toucher: int
    as_pass: Pass
    as_shot: Attempt
    is_shot: bool = False
    cut_out_s: float | None = None
    """When an opponent got to it."""
    options: list[Option] = []
    receiver: int | None = None


class Told(Struct, array_like=True):
    """An event that must not be told twice."""

    kind: str
    team: Side | None
    player: str | None
    time_s: float
    seq: int
    official: bool
    head: bool | None = None


class Book(Struct):
    seq: int = -1
    last: Valuation | None = None
    """The newest whose time is known."""
    live: Valuation | None = None
    on_ball: Valuation | None = None
    """The phase's newest with the ball at a foot."""
    deed: Deed = "carry"
    """What that player did last."""
    flight: Flight | None = None
    official_shot: Attempt | None = None
    """One that waits a moment for tracking to describe it."""
    unconfirmed: Goal | None = None
    score: Score = (0, 0)
    kick_off_s: float = 0.0
    told: list[Told] = []

    def remember(self, told: Told) -> None:
        self.told.append(told)
        del self.told[:-_MOST_REMEMBERED]


class Teller(NamedTuple):
    """Writes the events that one message gives rise to."""

    book: Book
    step: Step
    out: Outputs
    position: int

    def tell[E: Event](self, event: E) -> E:
        event.seq = self.book.seq = max(self.book.seq + 1, self.step.seq)
        self.out.add(event, self.position)
        return event


def event_at[E: Event](kind: type[E], at: Valuation | Event, team: Side | None, player: str | None) -> E:
    return kind(
        at.match,
        at.run,
        0,
        at.phase,
        team,
        player,
        at.frame_id,
        at.period,
        at.timestamp,
        at.clock,
        at.period_s,
    )
