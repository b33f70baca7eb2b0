"""Three changes to aiokafka that it has no settings for.

They use its private names, so its version is pinned, and tests/stream/kafka/test_guards.py fails if one
moves.
"""

import asyncio
import gzip
import io
import mmap
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import cramjam
from aiokafka import client
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record._crecords import default_records

from ...schema.frames import MAX_MESSAGE_BYTES
from .settings import KafkaSettings

METADATA_AGE_MS = 2000
REQUEST_TIMEOUT_MS = 5000
MAX_INFLATED_BYTES = 32 * 2**20
"""Of one compressed batch. Kafka limits only its compressed size."""
_STAND_IN = b"(a compressed message, or its batch, that is too large to unpack)".ljust(MAX_MESSAGE_BYTES + 1)
_MOST_STAND_INS = 10_000
_PATIENCES_S = (1, 1, 1, 2, 4)
_CONNECT_S = 4


def aiokafka_args(settings: KafkaSettings, **more: Any) -> dict[str, Any]:
    """Keyword arguments for a guarded client."""
    _install()
    usual = {"metadata_max_age_ms": METADATA_AGE_MS, "request_timeout_ms": REQUEST_TIMEOUT_MS}
    return settings.client_args() | usual | more


@cache
def _install() -> None:
    _create_no_topics()
    _leave_hung_brokers()
    _limit_inflation()


def _create_no_topics() -> None:
    """Where brokers create topics on demand, asking about a deleted one would make it anew, wrongly."""
    module: Any = client
    module.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


def _leave_hung_brokers() -> None:
    """A broker that loses power closes no connection, so each request to it would wait out its timeout."""
    kind: Any = client.AIOKafkaClient
    update, connect = kind._metadata_update, kind._get_conn

    async def update_from_any_broker(self: Any, cluster: Any, topics: Any) -> bool:
        for patience_s in _PATIENCES_S:  # Each try asks a broker at random.
            try:
                async with asyncio.timeout(patience_s):
                    updated = await update(self, cluster, topics)
            except TimeoutError:
                continue
            alive = {broker.nodeId for broker in cluster.brokers()}
            for (node, _), connection in list(self._conns.items()):
                if updated and isinstance(node, int) and node not in alive:
                    connection.close()
            return updated
        cluster.failed_update(None)
        return False

    async def connect_soon(self: Any, node: Any, **options: Any) -> Any:
        """A client makes one connection at a time, so a hung broker would keep it from the others."""
        known = self._conns.get((node, options.get("group", client.ConnectionGroup.DEFAULT)))
        if known and known.connected():
            return known
        try:
            async with asyncio.timeout(_CONNECT_S):
                return await connect(self, node, **options)
        except TimeoutError:
            return None

    kind._metadata_update, kind._get_conn = update_from_any_broker, connect_soon


class _TooLarge(Exception):
    pass


def _limit_inflation() -> None:
    """A megabyte of gzip or zstd can hold gigabytes. Snappy cannot pack more than some twenty times."""
    module: Any = default_records
    module.gzip_decode = _gunzip
    module.lz4_decode = partial(_inflate_into, cramjam.lz4.decompress_into)
    module.zstd_decode = partial(_inflate_into, cramjam.zstd.decompress_into)
    kind: Any = PartitionRecords
    unpack = kind._unpack_records

    def unpack_bounded(self: Any) -> Any:
        batches = self._records

        def next_batch() -> Any:
            batch = batches.next_batch()
            return _Compressed(batch) if getattr(batch, "compression_type", 0) else batch

        self._records = SimpleNamespace(has_next=batches.has_next, next_batch=next_batch)
        return unpack(self)

    kind._unpack_records = unpack_bounded


def _gunzip(packed: bytes) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
        data = file.read(MAX_INFLATED_BYTES + 1)
    if len(data) > MAX_INFLATED_BYTES:
        raise _TooLarge
    return data


def _inflate_into(inflate: Callable[[Any, Any], int], packed: bytes) -> bytes:
    with mmap.mmap(-1, MAX_INFLATED_BYTES) as room:  # Pages that are not written to cost nothing.
        try:
            return room[: inflate(packed, room)]
        except cramjam.DecompressionError:  # The broker has checked that it is sound.
            raise _TooLarge from None


class _Compressed:
    """A batch that gives a stand-in for each message over the limit, and drops headers."""

    def __init__(self, batch: Any) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[Any]:
        batch = self._batch
        try:
            for record in batch:
                fits = (
                    len(record.value or b"") <= MAX_MESSAGE_BYTES
                    and len(record.key or b"") <= MAX_MESSAGE_BYTES
                )
                yield record if fits and not record.headers else self._smaller(record, fits)
        except _TooLarge:
            for offset in range(batch.base_offset, batch.next_offset)[:_MOST_STAND_INS]:
                yield self._record(offset, None, _STAND_IN)

    def _smaller(self, record: Any, fits: bool) -> Any:
        key = record.key and record.key[:MAX_MESSAGE_BYTES]
        return self._record(record.offset, key, record.value if fits else _STAND_IN)

    def _record(self, offset: int, key: bytes | None, value: bytes | None) -> Any:
        stamps = {"timestamp": self._batch.max_timestamp, "timestamp_type": self._batch.timestamp_type}
        return SimpleNamespace(offset=offset, key=key, value=value, checksum=None, headers=(), **stamps)
