"""How long things stay on air, so that a viewer can read them and nothing flashes."""

from math import inf

LEAST_S, REST_S, CAPTION_S = 2.2, 2.2, 1.1
"""A graphic's least time on air and off it, and a caption's least time. Each has a tenth to spare."""


class Slot:
    """Whether one graphic is on air."""

    def __init__(self) -> None:
        self.up, self._since = False, -inf

    def may_change(self, now: float) -> bool:
        return not 0 <= now - self._since < (LEAST_S if self.up else REST_S)

    def want(self, wanted: bool, now: float) -> None:
        if wanted != self.up and self.may_change(now):
            self.up, self._since = wanted, now

    def cut(self, now: float) -> None:
        if self.up:
            self.up, self._since = False, now


class Caption[T]:
    """Something that a viewer reads."""

    def __init__(self, shown: T) -> None:
        self.shown, self._since = shown, -inf

    def has_been_read(self, now: float) -> bool:
        return not 0 <= now - self._since < CAPTION_S

    def offer(self, new: T, now: float) -> None:
        if new != self.shown and self.has_been_read(now):
            self.put(new, now)

    def put(self, new: T, now: float) -> None:
        self.shown, self._since = new, now
