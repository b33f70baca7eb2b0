"""One partition of the frames topic in a worker's hands: its engine, its position and its matches. No I/O."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from aiokafka import ConsumerRecord

from ...schema.outputs import Rejection
from ...schema.topics import REJECTS
from ..engine.core import Engine
from ..engine.results import Results
from .checkpoints import Activity, Checkpoint, fingerprint

_LOG_APPEND_TIME = 1
_SHORTEST_RECREATION_MS = 250
_OLDEST_STAMP_MS = 3_600_000
_MAX_KEY_BYTES = 1024
_EXCERPT_BYTES = 200
_encode = msgspec.json.Encoder().encode

Record = tuple[bytes | None, bytes, int | None]
"""Key, value and timestamp in milliseconds."""


class Valued(NamedTuple):
    """What a batch gave, and the records to publish for it."""

    results: Results
    records: dict[str, list[Record]]
    """By the topic's name, without its prefix. The rejects are among them."""


class Partition:
    def __init__(self, number: int, engine: Engine, offset: int) -> None:
        self.number = number
        self.engine = engine
        self.offset = offset
        self.lag = 0
        self.activity: dict[tuple[str, str | None], Activity] = {}
        self.unsaved_since_s: float | None = None
        """On the monotonic clock: when the oldest work that no checkpoint holds was done."""
        self.arrived_ms = 0
        self._fingerprint: int | None = None
        self._keys: list[bytes | None] = []
        self._arrivals: list[int] = []
        """Of the last batch."""

    @classmethod
    def restored(cls, number: int, engine: Engine, checkpoint: Checkpoint) -> Partition:
        engine.restore(checkpoint.engine)
        partition = cls(number, engine, checkpoint.offset)
        partition.activity = {(one.match, one.run): one for one in checkpoint.activity}
        partition.arrived_ms = checkpoint.arrived_ms
        partition._fingerprint = checkpoint.fingerprint
        return partition

    def checkpoint(self, setup: str) -> Checkpoint:
        self.review_matches()
        return Checkpoint(
            offset=self.offset,
            model=self.engine.model.name,
            setup=setup,
            engine=self.engine.snapshot(),
            fingerprint=self._fingerprint,
            arrived_ms=self.arrived_ms,
            activity=list(self.activity.values()),
        )

    def had_paused(self, first: ConsumerRecord, fetched_ms: int) -> bool:
        """Whether there was time, before this next record, for the topic to be deleted and made again."""
        stamp_ms = first.timestamp if first.timestamp_type == _LOG_APPEND_TIME else fetched_ms
        return self._fingerprint is not None and stamp_ms - self.arrived_ms > _SHORTEST_RECREATION_MS

    def differs_from(self, last_valued: Iterable[ConsumerRecord]) -> bool:
        """Whether the message before `offset` is another than the one that was valued. False if not known."""
        return any(
            self._fingerprint not in (None, fingerprint(one.timestamp, one.value)) for one in last_valued
        )

    def skip_to(self, offset: int) -> None:
        self.offset, self._fingerprint = offset, None

    def value(self, records: Sequence[ConsumerRecord], fetched_ms: int, *, in_haste: bool = False) -> Valued:
        """After a batch that is valued `in_haste`, call `catch_up`."""
        keys = [record.key for record in records]
        results = self.engine.process([record.value or b"" for record in records], keys, in_haste=in_haste)
        last = records[-1]
        if last.timestamp_type == _LOG_APPEND_TIME:
            arrivals = [record.timestamp for record in records]
        else:
            # The topic was not yet set up. A frame that has waited must not look fresh, and one with the date
            # of an old match must not have its outputs deleted at once.
            oldest_ms = max(fetched_ms - _OLDEST_STAMP_MS, self.arrived_ms)
            arrivals = [max(min(record.timestamp, fetched_ms), oldest_ms) for record in records]

        self._keys, self._arrivals = keys, arrivals
        published = self._records(results)
        published[REJECTS] = [self._rejection(records[at], cause, why) for at, cause, why in results.rejects]

        self.offset = last.offset + 1
        self.arrived_ms = arrivals[-1]
        self._fingerprint = fingerprint(last.timestamp, last.value)
        if self.unsaved_since_s is None:
            self.unsaved_since_s = time.monotonic()
        return Valued(results, published)

    def catch_up(self) -> dict[str, list[Record]]:
        return self._records(self.engine.catch_up())

    def _records(self, results: Results) -> dict[str, list[Record]]:
        keys, arrivals = self._keys, self._arrivals
        return {
            name: [
                (keys[at], _encode(one), arrivals[at])
                for one, at in zip(out.messages, out.positions, strict=True)
            ]
            for name, out in results.topics.items()
        }

    def _rejection(self, record: ConsumerRecord, cause: str, detail: str) -> Record:
        excerpt = (record.value or b"")[:_EXCERPT_BYTES].decode(errors="replace")
        key = record.key if record.key and len(record.key) <= _MAX_KEY_BYTES else None
        return key, _encode(Rejection(cause, detail, self.number, record.offset, excerpt)), None

    def review_matches(self) -> None:
        """Note which matches have moved on. Asking the engine now and then costs nothing a frame."""
        now_s, before = time.time(), self.activity
        activity = {}
        for match, run, seq, in_break, split in self.engine.matches():
            last = before.get((match, run))
            at_s = last.at_s if last is not None and last.seq == seq else now_s
            activity[match, run] = Activity(match, run, seq, at_s, in_break, split)
        self.activity = activity

    def silent_matches(self, silence_s: float) -> list[Activity]:
        """Those to close. A marker without a run ends every run, so it waits until all are silent."""
        cutoff_s = time.time() - silence_s
        speaking = {one.match for one in self.activity.values() if one.at_s > cutoff_s}
        return [
            one
            for one in self.activity.values()
            if one.at_s <= cutoff_s and (one.run is not None or one.match not in speaking)
        ]
