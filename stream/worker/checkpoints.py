"""The stored form of a partition's checkpoint.

A record is `PPCK`, one byte for the format, a CRC-32 of the rest, and a `Checkpoint` as MessagePack.
A later release may add fields with defaults. Any other change needs a new format, and a reader for this one.
"""

import struct
import zlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from ...errors import PitchpulseError

FORMAT = 1
_MAGIC = b"PPCK"
_HEADER = struct.Struct(">4sBI")

Offset = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Activity(Struct, array_like=True):
    """When a match last moved on. Silence is timed from here, whichever worker holds the partition."""

    match: str
    run: str | None
    seq: int
    at_s: float
    in_break: bool
    split: bool = False


class Checkpoint(Struct):
    offset: Offset
    """Of the next message to value. Kafka has confirmed every output of those before it."""
    model: str
    setup: str
    """Whatever else decides what an output says, such as the release. It is only ever compared."""
    engine: bytes
    """`Engine.snapshot()`, which has a format number of its own."""
    fingerprint: int | None = None
    """Of the message before `offset`, to tell this topic from a later one of the same name."""
    arrived_ms: Offset = 0
    """When that message arrived. No output of a later one has an earlier timestamp."""
    activity: list[Activity] = field(default_factory=list, name="heard")


def fingerprint(timestamp_ms: int, value: bytes | None) -> int:
    return zlib.crc32(value or b"", timestamp_ms & 0xFFFFFFFF)


def encode(checkpoint: Checkpoint) -> bytes:
    body = msgspec.msgpack.encode(checkpoint)
    return _HEADER.pack(_MAGIC, FORMAT, zlib.crc32(body)) + body


def decode(data: bytes) -> Checkpoint:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise PitchpulseError("it is not a pitchpulse checkpoint")
    _, version, checksum = _HEADER.unpack_from(data)
    if version != FORMAT:
        raise PitchpulseError(f"it has format {version}, and this release reads format {FORMAT}")
    body = memoryview(data)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise PitchpulseError("it is damaged: the checksum is wrong")
    try:
        return msgspec.msgpack.decode(body, type=Checkpoint)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise PitchpulseError(f"it is damaged: {error}") from None
