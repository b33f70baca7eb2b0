"""What a provider's data says, whatever its format: a sheet for the match, and a sighting for each frame."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from msgspec import Struct

from ..schema.codec import encode
from ..schema.frames import MAX_ID_LENGTH, SIDES, Marker

HOME, AWAY = 0, 1
_MOST_KNOWN = 5000
_FULL_SIDE, _AT_AN_END_M = 7, 20.0
_OVER_THE_LINE_M = 2.0
_PROBLEMS_SHOWN = 20


class Person(Struct, eq=False, gc=False):
    id: str
    keeper: bool = False
    name: str | None = None
    number: int | None = None
    before_x: str = ""
    after_y: str = ""
    """This player's JSON, around the coordinates."""

    def __post_init__(self) -> None:
        self.before_x = f'{{"id":{encode(self.id).decode()},"x":'
        self.after_y = ',"keeper":true}' if self.keeper else "}"


Spot = tuple[Person, float, float]
"""x and y are NaN for a player who is listed but not seen."""


class Sighting(Struct, gc=False):
    """One frame at its real ends, from the centre spot, with +y on the left of a team that attacks +x."""

    frame_id: int
    period: int
    """Index into PERIODS."""
    seconds: float
    """Since the period's kick-off."""
    home: list[Spot]
    away: list[Spot]
    ball: tuple[float, float, float | None] | None
    in_play: bool | None = None
    holder: int | None = None
    """HOME or AWAY."""
    kick_off_s: float | None = None
    """When `seconds` was 0: since 1970, or on any clock that runs through the breaks."""
    unit_m: float = 1.0
    late_s: float = 0.0
    """How much later the kick-off has turned out to be than `seconds` assumes."""
    turned: bool = False
    """The provider has itself turned the picture round."""


Entry = Sighting | Marker


class Known[K: Hashable](dict[K, Person]):
    """People by what the tracking calls them. One who is new is made on the spot."""

    def __init__(self, make: Callable[[K], Person]) -> None:
        self._make = make

    def __missing__(self, key: K) -> Person:
        if len(self) >= _MOST_KNOWN:
            self.clear()
        person = self[key] = self._make(key)
        return person


class Squad:
    """One side. Whoever the tracking has plays for it, whether or not the line-up lists them."""

    def __init__(
        self, side: int, team_id: object = None, name: str | None = None, colour: str | None = None
    ) -> None:
        self.side = SIDES[side]
        self.id = self.side if team_id in (None, "") else str(team_id)[:MAX_ID_LENGTH]
        self.name = None if (name or "").lower() in ("", *SIDES) else name
        self.colour = colour.lower() if colour and re.fullmatch(r"#[0-9a-fA-F]{6}", colour) else None
        self.by_id: dict[str, Person] = {}
        self.by_number: dict[int, Person] = {}
        self.numbered = Known[int](lambda number: self.by_number.get(number) or self.person(None, number))
        self.unnamed = Known[Any](lambda track: self.person(f"{self.side}_anon_{track}"))

    def add(self, ids: Iterable[str | None], number: int | None, name: str | None, keeper: bool) -> None:
        """The first of `ids` that is given is the one that frames will have."""
        ids = [one for one in ids if one]
        if ids or number is not None:
            person = self.person(ids[0] if ids else None, number, name, keeper)
            self.by_id |= dict.fromkeys(ids, person)
            if number is not None:
                self.by_number.setdefault(number, person)

    def person(
        self, own_id: object, number: int | None = None, name: str | None = None, keeper: bool = False
    ) -> Person:
        own_id = (f"{self.side}_{number}" if own_id is None else str(own_id))[:MAX_ID_LENGTH]
        return Person(own_id, keeper, name, number if number is not None and 0 <= number < 1000 else None)


class Span(NamedTuple):
    """A period's frame numbers."""

    first: int
    last: int | None


@dataclass
class Sheet:
    """A match's metadata. All of it may be missing."""

    match_id: str | None = None
    squads: tuple[Squad, Squad] = field(default_factory=lambda: (Squad(HOME), Squad(AWAY)))
    pitch_m: tuple[float, float] | None = None
    kick_off_s: float | None = None
    """Since 1970."""
    fps: float | None = None
    periods: dict[int, Span] = field(default_factory=dict)
    directions: dict[int, int] = field(default_factory=dict)
    """By period: 1 if home is said to attack +x, and -1 if not."""
    own: Any = None
    """What only this provider's decoder needs."""

    def __post_init__(self) -> None:
        if self.match_id in ("", "0", "-1"):  # Placeholders, which every match would share.
            self.match_id = None
        home, away = self.squads
        if home.id == away.id:
            home.id, away.id = SIDES


class LeftOut(Exception):
    """A readable frame that has no place in the match. The text completes "left out 12 ..."."""


OUTSIDE_PERIODS = "frames outside the periods of play"
IMPOSSIBLE = "frames with an impossible time or number"
UNREADABLE = "unreadable lines"


class Omissions:
    """Counts all that is left out, and names the first bad lines."""

    def __init__(self, tell: Callable[[str], None] = lambda text: None, again_after_s: float = inf) -> None:
        self.counts: Counter[str] = Counter()
        self.tell, self._again_after_s, self._told_at_s = tell, again_after_s, 0.0

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self.counts[what] += count

    def bad(self, where: str, why: object) -> None:
        self.add(UNREADABLE)
        # A feed that has gone wholly wrong must neither flood the log nor fall out of it.
        if self.counts[UNREADABLE] <= _PROBLEMS_SHOWN or monotonic() > self._told_at_s + self._again_after_s:
            self._told_at_s = monotonic()
            self.tell(f"{where}: {why}")

    def summary(self) -> list[str]:
        return [f"left out: {what} ({count:,})" for what, count in self.counts.items()]


def xs_of(seen: Sighting) -> tuple[list[float], list[float]]:
    """Of each side's players who are in view, in metres."""
    home, away = ([x * seen.unit_m for _, x, _ in side if x == x] for side in (seen.home, seen.away))
    return home, away


def plain_direction(seen: Sighting) -> int:
    """1 if home attacks +x and -1 if not, when each end has a last player of its own side. Else 0."""
    home, away = xs_of(seen)
    if min(len(home), len(away)) >= _FULL_SIDE:
        for direction, left, right in ((1, home, away), (-1, away, home)):
            if min(left) < min(*right, -_AT_AN_END_M) and max(right) > max(*left, _AT_AN_END_M):
                return direction
    return 0


def is_lined_up(seen: Sighting) -> bool:
    """Each side is in its own half, as for a kick-off."""
    direction, (home, away) = plain_direction(seen), xs_of(seen)
    return bool(direction) and (
        max(*(direction * x for x in home), *(-direction * x for x in away)) < _OVER_THE_LINE_M
    )
