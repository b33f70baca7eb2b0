"""What the engine gives back for a batch."""

from typing import Any, NamedTuple

from msgspec import Struct

from ...schema.events import Event
from ...schema.frames import Side
from ...schema.outputs import PhaseEvent, Valuation
from ...schema.readings import Reading
from ...schema.topics import EVENTS, OUTPUT_TOPICS, PHASES, PLAYERS, VALUATIONS


class Reject(NamedTuple):
    position: int
    """The message's index in the batch."""
    cause: str
    """One of a few fixed words, fit for a metric's label."""
    detail: str


class Named(NamedTuple):
    """The names that one frame gave to a side."""

    match: str
    run: str | None
    side: Side
    team: str | None
    players: dict[str, str]


class Outputs(Struct):
    """One topic's messages, in the order of the input."""

    messages: list[Any] = []
    positions: list[int] = []
    """For each, the index in the batch of the frame or marker that gave it."""

    def add(self, message: Any, position: int) -> None:
        self.messages.append(message)
        self.positions.append(position)


class Results(Struct):
    topics: dict[str, Outputs]
    """By the name of each output topic."""
    rejects: list[Reject] = []
    named: list[Named] = []
    dropped: int = 0
    """Frames that were repeated or late."""
    doubts: dict[str, int] = {}
    """How many frames gave each of the DOUBTS of schema/faults.py."""

    @classmethod
    def empty(cls) -> Results:
        return cls({topic.name: Outputs() for topic in OUTPUT_TOPICS})

    @property
    def valuations(self) -> list[Valuation]:
        return self.topics[VALUATIONS.name].messages

    @property
    def phases(self) -> list[PhaseEvent]:
        return self.topics[PHASES.name].messages

    @property
    def events(self) -> list[Event]:
        return self.topics[EVENTS.name].messages

    @property
    def readings(self) -> list[Reading]:
        return self.topics[PLAYERS.name].messages
