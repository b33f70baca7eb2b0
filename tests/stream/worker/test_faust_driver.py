"""Each private name of Faust and aiokafka that the driver uses. An upgrade that moves one fails here."""

import asyncio
import inspect
import math
import re
from pathlib import Path
from types import SimpleNamespace

import faust
import pytest
from aiokafka.producer.message_accumulator import BatchBuilder, MessageAccumulator
from faust.transport.consumer import Fetcher, ThreadDelegateConsumer
from faust.transport.drivers import aiokafka as stock

from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.worker import faust_driver
from pitchpulse.stream.worker.faust_driver import BatchApp

# An override is worth nothing unless the library still calls it, so each name comes with its caller.
USES = {
    "_new_consumer_thread": (ThreadDelegateConsumer.__init__, "self._new_consumer_thread()"),
    "_drain_messages": (Fetcher, "await consumer._drain_messages(self)"),
    "_new_producer": (stock.Producer.on_start, "self._producer = self._new_producer()"),
    "_ensure_producer": (stock.Producer, "def _ensure_producer(self) -> aiokafka.AIOKafkaProducer"),
    "_fetcher": (faust.App, "def _fetcher(self)"),
    "_message_accumulator": (
        stock.aiokafka.AIOKafkaProducer,
        "self._message_accumulator = MessageAccumulator(",
    ),
    "_batch_ttl": (MessageAccumulator._append_batch, "self._batch_ttl"),
    "_builder": (
        BatchBuilder.append,
        "self._builder.append(\n            self._relative_offset,\n            timestamp,",
    ),
    "_relative_offset": (BatchBuilder.record_count, "return self._relative_offset"),
}


@pytest.mark.parametrize("name", USES)
def test_the_library_still_uses_the_private_name(name):
    owner, use = USES[name]
    assert use in inspect.getsource(owner)


def test_every_private_name_in_the_driver_is_listed():
    source = Path(faust_driver.__file__).read_text()
    assert set(re.findall(r"(?:\.|def )(_[a-z]\w+)", source)) - {"_enqueue", "_fill"} == USES.keys()


def test_the_app_is_not_steered_by_faust_s_variables_and_its_producer_never_gives_up(monkeypatch):
    monkeypatch.setenv("BROKER_URL", "kafka://127.0.0.1:2")

    async def agent(stream):
        pass

    async def look():
        app = BatchApp(KafkaSettings(broker="127.0.0.1:1"), SimpleNamespace(), agent)
        assert [str(url) for url in app.conf.broker] == ["kafka://127.0.0.1:1"]
        assert not app.conf.web_enabled
        producer = app.producer._new_producer()
        assert producer._message_accumulator._batch_ttl == math.inf
        await producer.stop()

    asyncio.run(look())
