"""The topics that the engine writes to. Workers, takeovers and the creation of topics follow this list."""

from typing import Any, NamedTuple

from .events import Event
from .outputs import PhaseEvent, Valuation
from .readings import Reading


class OutputTopic(NamedTuple):
    """Each message has `match`, `run` and a `seq` that rises within them, and is delivered at least once."""

    name: str
    """In Kafka it follows the prefix and a dot."""
    message: Any
    """A type that msgspec can decode."""


VALUATIONS = OutputTopic("valuations", Valuation)
PHASES = OutputTopic("phases", PhaseEvent)
EVENTS = OutputTopic("events", Event)
PLAYERS = OutputTopic("players", Reading)

OUTPUT_TOPICS = [VALUATIONS, PHASES, EVENTS, PLAYERS]

REJECTS = "rejects"
"""The worker's own topic. Its messages have no `seq`, and may be repeated."""
