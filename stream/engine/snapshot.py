"""The stored form of an engine's matches: a magic word, a version byte, then zlib around MessagePack.

Every field is stored under its name. So a release may add a field or a stage, which an older snapshot leaves
at its default, or drop one. An array may grow at its end. A field that changes its meaning needs a new name.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...tracking.memory import Memory

VERSION = 2
_MAGIC = b"PPSN"
_MAX_BYTES = 512 << 20
_LARGEST_FLOAT = 1e20


class Column(msgspec.Struct, array_like=True):
    """One field of every match's record."""

    dtype: str
    shape: list[int]
    data: bytes


class Part(msgspec.Struct):
    """What the tracker, or one stage, remembers. Its rows and notes are in the order of the matches."""

    columns: dict[str, Column]
    notes: list[Any] = []


class Snapshot(msgspec.Struct):
    model: str
    matches: list[tuple[str, str | None]]
    """The id and run of each."""
    parts: dict[str, Part]
    ended: list[tuple[str, str | None]] = []
    ended_columns: dict[str, Column] = {}
    """The little that the tracker keeps of matches that have ended."""


class Damaged(PitchpulseError):
    def __init__(self, how: object = "its contents do not fit together") -> None:
        super().__init__(f"the snapshot is damaged: {how}")


def dump(snapshot: Snapshot) -> bytes:
    return _MAGIC + bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(snapshot), 1)


def load(data: bytes) -> Snapshot:
    header = len(_MAGIC) + 1
    if len(data) < header or not data.startswith(_MAGIC):
        raise PitchpulseError("this is not a pitchpulse snapshot")
    if (version := data[header - 1]) not in (1, VERSION):
        raise PitchpulseError(
            f"the snapshot has format {version}, but this release reads up to {VERSION}: upgrade it"
        )
    try:
        inflater = zlib.decompressobj()
        body = inflater.decompress(data[header:], _MAX_BYTES)
        if version == 1:
            from .snapshot_1 import migrate

            snapshot = migrate(body)
        else:
            snapshot = msgspec.msgpack.decode(body, type=Snapshot)
    except (zlib.error, msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Damaged(error) from None
    named = snapshot.matches + snapshot.ended
    if not inflater.eof or len(set(named)) < len(named):
        raise Damaged
    return snapshot


def columns_of(records: NDArray[np.void]) -> dict[str, Column]:
    return {name: Column(one.dtype.str, list(one.shape), one.tobytes()) for name, one in _fields(records)}


def pack(memory: Memory, slots: list[int]) -> Part:
    notes = [memory.notes.get(slot) for slot in slots] if memory.note_type else []
    return Part(columns_of(memory.records.take(slots)), notes)


def unpack(part: Part, memory: Memory, count: int) -> None:
    """Fill slots 0 to `count` of a new memory."""
    memory.records = np.repeat(memory.blank, count)
    try:
        for name, field in _fields(memory.records):
            if column := part.columns.get(name):
                _copy(column, field)
        if memory.note_type:
            notes = msgspec.convert(part.notes[:count], list[memory.note_type | None])
            memory.notes = {slot: note for slot, note in enumerate(notes) if note is not None}
    except (msgspec.ValidationError, ValueError, TypeError, SyntaxError) as error:
        raise Damaged(error) from None


def _copy(column: Column, field: NDArray[Any]) -> None:
    stored = np.frombuffer(column.data, column.dtype).reshape(column.shape)
    if stored.dtype.kind not in "biuf" or stored.ndim != field.ndim or len(stored) != len(field):
        raise Damaged
    if stored.dtype.kind == "f" and not np.all(abs(stored) < _LARGEST_FLOAT):
        raise Damaged
    shared = tuple(slice(min(sizes)) for sizes in zip(stored.shape, field.shape, strict=True))
    field[shared] = stored[shared]


def _fields(records: NDArray[Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """A view of each field that holds numbers, by a name such as `ball.x`."""
    for name in records.dtype.names or ():
        field = records[name]
        if field.dtype.names:
            yield from _fields(field, f"{prefix}{name}.")
        else:
            yield prefix + name, field
