"""Frames and markers to and from JSON, and their timestamps."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from ..errors import PitchpulseError
from .frames import MAX_MESSAGE_BYTES, SIDES, Frame, Marker

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = datetime(1970, 1, 1)
_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_DATE_LENGTH = len("2026-03-07")
_decode_frame = msgspec.json.Decoder(Frame).decode
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)

encode = msgspec.json.Encoder().encode


Message = bytes | str | Mapping[str, Any] | Frame | Marker


class BadMessage(PitchpulseError):
    """A message that cannot be used. `cause` is one of a few fixed words, fit for a metric's label."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


def as_json(message: Message) -> bytes:
    """A dict may hold NumPy's and pandas' scalars and arrays."""
    if isinstance(message, str):
        return message.encode(errors="surrogatepass")
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    if not isinstance(message, Mapping | Frame | Marker):
        raise BadMessage(
            "schema",
            f"a frame must be JSON or a dict, and this is a {type(message).__module__} object. "
            "For a kloppy dataset or a data frame, use pitchpulse.value",
        )
    return msgspec.json.encode(message, enc_hook=_plain)


def _plain(thing: Any) -> Any:
    if isinstance(thing, Mapping):
        return dict(thing)
    if type(thing).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(thing, "isoformat"):
        return thing.isoformat()
    if type(thing).__name__ != "datetime64" and hasattr(thing, "tolist"):
        return thing.tolist()
    return str(thing)  # The decoder then says which field it does not fit.


def decode(raw: bytes | None) -> Frame | Marker:
    if not raw:
        raise BadMessage("empty", "the message is empty")
    if len(raw) > MAX_MESSAGE_BYTES:
        raise BadMessage(
            "too_large", f"the message has {len(raw):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}"
        )
    try:
        return _decode_frame(raw)
    except _UNREADABLE:
        return _decode_irregular(raw)


def _decode_irregular(raw: bytes) -> Frame | Marker:
    """The slow path: markers, the NaN that Python's own encoder writes, and whatever is to be rejected."""
    try:
        message = json.loads(raw, parse_constant=lambda _: None, parse_float=_number)
        encode(message)  # Refuses halves of surrogate pairs, which no output could carry.
    except _UNREADABLE as error:
        raise BadMessage("not_json", f"not JSON: {error}") from None
    is_marker = isinstance(message, dict) and "event" in message and "teams" not in message
    try:
        if is_marker:
            return msgspec.convert(message, Marker)
        _spell_out_nulls(message)
        return _decode_frame(encode(message))
    except _UNREADABLE as error:
        raise BadMessage(
            "schema", f"not {'a marker or an event' if is_marker else 'a frame'}: {str(error)[:300]}"
        ) from None


def _number(text: str) -> float | int:
    """Data frames write an id of 7 as 7.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _spell_out_nulls(frame: Any) -> None:
    """A null ball is a lost one, and a player without an id still counts."""
    try:
        if frame["ball"] is None:
            frame["ball"] = {"x": None, "y": None}
        for side in SIDES:
            for player in frame["teams"][side]["players"]:
                player.setdefault("id", None)
    except AttributeError, KeyError, TypeError:
        pass  # The decoder names what is missing.


def event_time(timestamp: str) -> float:
    """Seconds since 1970 of an ISO 8601 timestamp. One without an offset is in UTC."""
    try:
        moment = datetime.fromisoformat(timestamp)
        seconds = (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)).total_seconds()
        if len(timestamp) > _DATE_LENGTH and -1e10 < seconds < _LAST_SECOND:
            return seconds
    except ValueError, OverflowError:
        pass
    raise BadMessage("timestamp", f"timestamp {timestamp[:60]!r} is not a time like 2026-03-07T15:01:01.200Z")


def format_time(seconds: float) -> str:
    """The clean form of a timestamp: UTC, to the millisecond."""
    moment = _EPOCH + timedelta(milliseconds=round(seconds * 1e6) // 1000)
    return moment.isoformat(timespec="milliseconds")[:23] + "Z"


def clean_timestamp(timestamp: str) -> str:
    """The same instant in the clean form, however the feed spelled it."""
    if len(timestamp) == 24 and timestamp[10::9] == "T." and timestamp[23] == "Z":
        return timestamp
    return format_time(event_time(timestamp))
