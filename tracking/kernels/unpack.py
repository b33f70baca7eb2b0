"""Decoded frames into arrays, with no Python work for each player.

msgspec writes a frame as MessagePack in one call, and these kernels walk it. They see only that output,
never a user's bytes, so they check nothing.
"""

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from ...compiled import inner
from .records import Counts, Players

Packed = NDArray[np.uint8]

_NIL, _FALSE, _TRUE, _FLOAT, _UINT8, _INT8, _STR8, _ARRAY16 = 0xC0, 0xC2, 0xC3, 0xCB, 0xCC, 0xD0, 0xD9, 0xDC
_KEY_ID, _KEY_X, _KEY_Y, _KEY_KEEPER = (
    int.from_bytes(msgpack.encode(key)) for key in ("id", "x", "y", "keeper")
)
"""Each key as it is packed, length and all. Only those of up to seven letters can be told in this way."""


@inner
def _big_endian(packed: Packed, at: int, size: int) -> int:
    value = 0
    for i in range(size):
        value = (value << 8) | int(packed[np.uintp(at + i)])
    return value


@inner
def _scalar(packed: Packed, at: int) -> tuple[float, int]:
    """A number (NaN for null or text) and where the next item starts. Negative integers are not read."""
    tag = int(packed[at])
    if tag == _FLOAT:
        return float(np.int64(_big_endian(packed, at + 1, 8)).view(np.float64)), at + 9
    if tag < 0x80:
        return float(tag), at + 1
    if 0xA0 <= tag < _NIL:
        return np.nan, at + 1 + (tag & 0x1F)
    if tag == _FALSE or tag == _TRUE:  # noqa: SIM109
        return float(tag - _FALSE), at + 1
    if _UINT8 <= tag < _INT8 + 4:
        size = 1 << (tag & 3)
        return float(_big_endian(packed, at + 1, size)), at + 1 + size
    if _STR8 <= tag < _ARRAY16:
        size = 1 << (tag - _STR8)
        return np.nan, at + 1 + size + _big_endian(packed, at + 1, size)
    return np.nan, at + 1


@inner
def _array_header(packed: Packed, at: int) -> tuple[int, int]:
    """An array's length and where its first item starts."""
    tag = int(packed[at])
    if tag < _ARRAY16:
        return tag & 0x0F, at + 1
    size = 2 << (tag - _ARRAY16)
    return _big_endian(packed, at + 1, size), at + 1 + size


@inner
def _unpack_team(packed: Packed, at: int, players: Players, counts: Counts, side: int) -> int:
    listed, at = _array_header(packed, at)
    count = 0
    for _ in range(listed):
        fields = int(packed[at]) & 0x0F
        at += 1
        x, y, keeper, id_hash, id_at, id_end = np.nan, np.nan, 0.0, 0, 0, 0
        for _ in range(fields):
            key_size = 1 + (int(packed[at]) & 0x1F)
            key = _big_endian(packed, at, min(key_size, 8))
            start = at + key_size
            value, at = _scalar(packed, start)
            if key == _KEY_X:
                x = value
            elif key == _KEY_Y:
                y = value
            elif key == _KEY_KEEPER:
                keeper = value
            elif key == _KEY_ID and packed[start] != _NIL:
                id_at, id_end = start, at
                for i in range(start, at):
                    id_hash = (id_hash * 257 + int(packed[i]) + 1) & 0xFFFFFF  # Snapshots hold these.
        if abs(x) < 1e9 and abs(y) < 1e9:
            player = players[side, count]
            player.x, player.y, player.keeper = x, y, keeper
            player.id_hash, player.id_at, player.id_end = id_hash, id_at, id_end
            count += 1
    counts[side] = count
    return at


@inner
def unpack_sighting(
    packed: Packed, at: int, numbers: NDArray[np.float64], players: Players, counts: Counts
) -> int:
    """Read the Sighting at `at`: its numbers, then the home and the away players that have a position."""
    _, at = _array_header(packed, at)
    for i in range(len(numbers)):
        numbers[i], at = _scalar(packed, at)
    for side in range(2):
        at = _unpack_team(packed, at, players, counts, side)
    return at
