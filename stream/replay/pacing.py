"""Playing messages against the clock."""

import math
import time
from collections.abc import Callable, Iterable, Iterator

from .outgoing import Outgoing
from .sender import FrameSender

_LONGEST_SLEEP_S = 0.1


def pace(messages: Iterable[Outgoing | None], speed: float = 1) -> Iterator[tuple[Outgoing, float] | None]:
    """Yield each message when it is due, with that moment on `time.monotonic`. `speed` may be infinite.

    Every moment is counted from the first message, so a late frame makes no later one late. While it waits
    it yields None, ten times a second, so that the caller can stop or do its chores.
    """
    origin: float | None = None
    for message in messages:
        if message is None:
            yield None
        elif math.isinf(speed) or math.isinf(message.at_s):
            yield message, time.monotonic()
        else:
            if origin is None:
                origin = time.monotonic() - message.at_s / speed
            due = origin + message.at_s / speed
            while (wait_s := due - time.monotonic()) > _LONGEST_SLEEP_S:
                time.sleep(min(_LONGEST_SLEEP_S, wait_s - _LONGEST_SLEEP_S / 2))
                yield None
            if wait_s > 0:
                time.sleep(wait_s)
            yield message, due


def replay(
    messages: Iterable[Outgoing | None],
    sender: FrameSender,
    speed: float = 1,
    *,
    stopped: Callable[[], bool] = lambda: False,
    on_due: Callable[[Outgoing, float], None] = lambda message, due: None,
) -> None:
    """Send each message when it is due. `on_due` hears of it first, and of when it was due."""
    for step in pace(messages, speed):
        if stopped():
            return
        sender.check()
        if step is not None:
            on_due(*step)
            sender.send(step[0])
