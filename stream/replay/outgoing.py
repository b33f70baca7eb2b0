"""Messages as a replay sends them: under its run, and under each name that their match is given."""

import secrets
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from ...errors import PitchpulseError
from ...schema.codec import BadMessage, decode, encode, event_time
from ...schema.frames import MAX_ID_LENGTH, Frame, Marker, MarkerEvent, Match

MAX_COPIES = 10_000
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Outgoing(NamedTuple):
    """One message for the frames topic."""

    at_s: float
    """When it is due, in seconds of match time from the start of the replay."""
    match: str
    run: str | None
    kind: Literal["frame"] | MarkerEvent
    frame_id: int | None
    value: bytes


class Line(NamedTuple):
    """A usable line of a match file."""

    raw: bytes
    message: Frame | Marker
    match: str
    time_s: float
    """The frame's event time; 0 for a marker."""

    @classmethod
    def read(cls, raw: bytes) -> Line:
        """Raises BadMessage."""
        message = decode(raw)
        if message.match.id == "":
            raise BadMessage("schema", "the match id is empty")
        time_s = event_time(message.timestamp) if isinstance(message, Frame) else 0.0
        return cls(raw, message, str(message.match.id), time_s)


class Names:
    """The ids under which matches are sent. Two different matches never get the same one."""

    def __init__(self, match_id: str | None = None, copies: int = 1) -> None:
        if not 1 <= copies <= MAX_COPIES:
            raise PitchpulseError(f"--copies must be from 1 to {MAX_COPIES:,}")
        if match_id is not None and not (0 < len(match_id) <= MAX_ID_LENGTH - 20 and match_id.isprintable()):
            raise PitchpulseError(f"--match-id must have from 1 to {MAX_ID_LENGTH - 20} printable characters")
        self._match_id, self._copies = match_id, copies
        self._renamed: dict[str, str] = {}

    def of(self, match: str) -> list[str]:
        if self._match_id is not None:
            further = f".{len(self._renamed) + 1}" if self._renamed else ""
            match = self._renamed.setdefault(match, self._match_id + further)
        if self._copies == 1:
            return [match]
        return [f"{match}-{number}" for number in range(1, self._copies + 1)]

    def passed_on(self, at_s: float, marker: Marker) -> Iterator[Outgoing]:
        """A marker for a match that is not being sent: an operator's word about another feed."""
        return (outgoing_marker(at_s, marker, name, marker.run) for name in self.of(str(marker.match.id)))


def fresh_run() -> str:
    return secrets.token_hex(6)


def outgoing_marker(at_s: float, marker: Marker, match: str, run: str | None) -> Outgoing:
    sent = msgspec.structs.replace(marker, match=Match(match), run=run)
    return Outgoing(at_s, match, run, marker.event, None, encode(sent))


def match_end(at_s: float, match: str, run: str | None) -> Outgoing:
    return outgoing_marker(at_s, Marker("match_end", Match(match)), match, run)


class Stamper:
    """Stamps the frames of one match. Their other fields, known to us or not, go through byte for byte."""

    def __init__(self, names: list[str], run: str) -> None:
        self.id = run
        self._names = names
        self._about = b""
        self._heads: list[bytes] = []

    def frames(self, at_s: float, line: Line) -> Iterator[Outgoing]:
        assert isinstance(line.message, Frame)
        try:
            fields = _fields(line.raw)
        except msgspec.DecodeError, ValueError, RecursionError:  # NaN, which only the codec reads.
            fields = _fields(encode(line.message))
        fields.pop("run", None)
        if (about := bytes(fields.pop("match"))) != self._about:
            self._about = about
            self._heads = [self._head(name, line.match) for name in self._names]
        # The body is encoded once, however many copies there are.
        body, frame_id = encode(fields)[1:], line.message.frame_id
        for name, head in zip(self._names, self._heads, strict=True):
            yield Outgoing(at_s, name, self.id, "frame", frame_id, head + body)

    def markers(self, at_s: float, marker: Marker) -> Iterator[Outgoing]:
        return (outgoing_marker(at_s, marker, name, self.id) for name in self._names)

    def _head(self, name: str, own_name: str) -> bytes:
        about = _fields(self._about) | ({} if name == own_name else {"id": name})
        return encode({"match": about, "run": self.id})[:-1] + b","
