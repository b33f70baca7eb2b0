"""The stages, in the order in which they run. Each sees what those before it have filled in."""

from .events.stage import EventsStage
from .players.stage import PlayersStage
from .shots import ShotsStage
from .stage import Stage
from .values import ValuesStage

STAGES: list[type[Stage]] = [ShotsStage, ValuesStage, EventsStage, PlayersStage]
