"""What the director asks of a graphic."""

from typing import Any, ClassVar, NamedTuple

from ..match import RunState
from ..settings import Mode
from ..story import Told
from ..timing import Caption, Slot
from ..view import View


class Sight(NamedTuple):
    view: View
    run: RunState
    told: Told
    now: float


class Graphic:
    """`forced` means that the operator has it on: it then shows whenever it has something true to say."""

    name: ClassVar[str]
    default: ClassVar[Mode] = "auto"
    bridge_s: ClassVar[float] = 0.0
    """How long it may outlast fresh data."""
    takes_turns: ClassVar[bool] = True

    def __init__(self) -> None:
        self.slot = Slot()
        self.caption: Caption[Any] | None = None
        """What must have been read before it may leave."""

    def is_due(self, sight: Sight, forced: bool) -> bool:
        raise NotImplementedError

    def begin(self, sight: Sight) -> None:
        """It has just come on air."""

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        """Whether it would stay on air. While it is `leaving`, it must start no new caption."""
        return self.is_due(sight, forced)

    def has_been_read(self, now: float) -> bool:
        return self.caption is None or self.caption.has_been_read(now)

    def card(self) -> object:
        return {}
