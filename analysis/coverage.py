"""Which seconds of a match's clock the data shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..schema.frames import Period
from .momentum import MAX_MINUTE, Span

MISSING, STOPPED, LIVE = range(3)
_KINDS = {"live": LIVE, "set_piece": STOPPED, "dead_ball": STOPPED, "shootout": STOPPED}


class Stretch(NamedTuple):
    period: Period
    start_s: int
    end_s: int
    kind: int

    @property
    def length_s(self) -> int:
        return self.end_s - self.start_s


class Coverage:
    def __init__(self) -> None:
        self._seconds: defaultdict[Period, bytearray] = defaultdict(lambda: bytearray(60 * MAX_MINUTE))

    def add(self, period: Period, clock_s: float, status: str) -> None:
        if 0 <= clock_s < 60 * MAX_MINUTE and (kind := _KINDS.get(status)):
            seconds = self._seconds[period]
            if kind > seconds[int(clock_s)]:
                seconds[int(clock_s)] = kind

    def minutes(self) -> Iterator[tuple[Period, int]]:
        """The first and the last that each period has."""
        for period, seconds in self._seconds.items():
            yield period, (len(seconds) - len(seconds.lstrip(b"\0"))) // 60
            yield period, (len(seconds.rstrip(b"\0")) - 1) // 60

    def stretches(self, spans: Sequence[Span]) -> list[Stretch]:
        """Of each period, from its kick-off to the end of its regular time or of its data."""
        found = []
        for span in spans:
            seconds, at_s = self._seconds.get(span.period, bytearray(60 * MAX_MINUTE)), 60 * span.minute
            for kind, same in groupby(seconds[at_s : max(60 * span.regular[1], len(seconds.rstrip(b"\0")))]):
                found.append(Stretch(span.period, at_s, at_s := at_s + len([*same]), kind))
        return found
