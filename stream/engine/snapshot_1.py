"""Snapshot format 1, which 0.1.0 wrote. It held raw records, so their layout is frozen here."""

from typing import Any

import msgspec
import numpy as np

from .snapshot import Damaged, Part, Snapshot, columns_of

_MOTION = ("x", "y", "vx", "vy", "weight")
_BALL = np.dtype([(name, "<f8") for name in _MOTION], align=True)
_PLAYER = np.dtype([(name, "<f4") for name in (*_MOTION, "id_hash")], align=True)
_MEMORY = np.dtype(
    [
        ("seq", "<i8"), ("length_m", "<f8"), ("width_m", "<f8"), ("wrong_units", "<i8"),
        ("units_proven", "?"), ("frames", "<i8"), ("time_us", "<i8"), ("period", "<i8"), ("in_break", "?"),
        ("jumped", "?"), ("jump_us", "<i8"), ("jump_period", "<i8"), ("hole_us", "<i8", (2,)),
        ("strays", "<i8"),
        ("counts", "<i8", (2,)), ("players", _PLAYER, (2, 16)), ("ball_known", "?"), ("ball_unseen_s", "<f8"),
        ("ball", _BALL), ("ball_z", "<f8"), ("ball_trend", _BALL), ("belief", "<f8"),
        ("names_keeper", "u1", (2,)), ("holder", "<i8"), ("challenge_s", "<f8"), ("loose_s", "<f8"),
        ("dead", "?"), ("contrary_s", "<f8"), ("still_s", "<f8"), ("open", "?"), ("phase", "<i8"),
        ("team", "<i8"), ("direction", "<i8"), ("live_us", "<i8"), ("reached", "<i8"), ("model_changed", "?"),
    ],
    align=True,
)  # fmt: skip
_TREND = np.dtype(
    [
        ("start_us", "<i8"), ("last_us", "<i8"), ("shot_us", "<i8"), ("reached", "<i8"), ("weight", "<f8"),
        ("smooth", "<f8", (3,)), ("start", "<i2", (3,)), ("peak", "<i2", (3,)), ("headline", "<i2", (101,)),
        ("has_shot", "?"), ("surging", "?"),
    ],
    align=True,
)  # fmt: skip
_SEQS = np.dtype([("last_seq", "<i8"), ("event_seq", "<i8")])


class _LastLive(msgspec.Struct):
    last: dict[str, Any]
    """A valuation."""
    event_seq: int = -1


class _Stored(msgspec.Struct):
    model: str
    matches: list[tuple[str, str | None, _LastLive | None]]
    memory: bytes
    trends: bytes


def migrate(body: bytes) -> Snapshot:
    stored = msgspec.msgpack.decode(body, type=_Stored)
    memory, trends = np.frombuffer(stored.memory, _MEMORY), np.frombuffer(stored.trends, _TREND)
    notes = [note for *_, note in stored.matches]
    try:
        seqs = np.array([(note.last["seq"], note.event_seq) if note else (0, -1) for note in notes], _SEQS)
    except KeyError, TypeError, OverflowError:
        raise Damaged from None
    # One record served both stages. Each takes the fields that it knows.
    parts = {
        "tracking": Part(columns_of(memory)),
        "values": Part(columns_of(trends) | columns_of(seqs), [note and note.last for note in notes]),
        "shots": Part(columns_of(trends), [note and note.last.get("shot") for note in notes]),
    }
    return Snapshot(stored.model, [(match, run) for match, run, _ in stored.matches], parts)
