"""The topics that the engine writes to. Workers, takeovers and the creation of topics follow this list."""

from typing import NamedTuple

from msgspec import Struct

from .outputs import PhaseEvent, Valuation


class OutputTopic(NamedTuple):
    """Each message has `match`, `run` and a `seq` that rises within them, and is delivered at least once."""

    name: str
    """In Kafka it follows the prefix and a dot."""
    message: type[Struct]


VALUATIONS = OutputTopic("valuations", Valuation)
PHASES = OutputTopic("phases", PhaseEvent)

OUTPUT_TOPICS = [VALUATIONS, PHASES]

REJECTS = "rejects"
"""The worker's own topic. Its messages have no `seq`, and may be repeated."""
