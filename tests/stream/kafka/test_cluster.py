"""The whole chain on three real brokers while one dies or hangs, and on an older Kafka."""

import asyncio
import signal
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest
from kafka import KafkaAdminClient
from kafka.errors import CoordinatorNotAvailableError
from support import live
from support.live import Adapter, Feed
from support.matchday import start_worker
from support.processes import wait_until

from pitchpulse.stream.broker.local import Cluster, LocalBroker
from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.kafka.topics import output_topics

pytestmark = pytest.mark.cluster
OFFSETS = "__consumer_offsets"
ROLES = ("coordinator", "leader of frames", "leader of checkpoints")


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """With Kafka's own patience for a silent broker, and not the local broker's shorter one."""
    cluster, folder = Cluster(3), tmp_path_factory.mktemp("cluster")
    properties = {
        "offsets.topic.replication.factor": 3,
        "broker.session.timeout.ms": 9000,
        "broker.heartbeat.interval.ms": 2000,
        "auto.leader.rebalance.enable": "false",
    }
    nodes = {n: LocalBroker(folder / str(n), member=(cluster, n), properties=properties) for n in (1, 2, 3)}
    try:
        for node in nodes.values():
            node.launch()
        for node in nodes.values():
            node.wait_until_ready()
        with (
            KafkaAdminClient(bootstrap_servers=nodes[1].address) as admin,
            suppress(CoordinatorNotAvailableError),
        ):
            admin.describe_groups(["any"])  # Makes the topic whose leader is every group's coordinator.
        wait_until(lambda: OFFSETS in leaders_and_copies(nodes[1]))
        yield nodes
    finally:
        for node in nodes.values():
            node.kill()


def leaders_and_copies(node):
    """For each topic, each partition's leader and the brokers that are in step, as this broker sees them."""

    async def ask():
        with closing(await create_conn("127.0.0.1", node.port)) as connection:
            return (await connection.send(MetadataRequest(None))).topics

    return {topic[1]: [(part[2], set(part[4])) for part in topic[-1]] for topic in asyncio.run(ask())}


def in_step(node):
    return [copies for parts in leaders_and_copies(node).values() for _, copies in parts]


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("fault", ["dies", "hangs"])
def test_nothing_is_lost_and_values_return_when_a_broker(nodes, run, tmp_path, fault, role):
    wait_until(lambda: all(len(copies) == 3 for node in nodes.values() for copies in in_step(node)))
    coordinator = leaders_and_copies(nodes[1])[OFFSETS][0][0]
    leaders = dict(zip(ROLES, (coordinator, *(n for n in nodes if n != coordinator)), strict=True))
    addresses = ",".join(node.address for node in nodes.values())
    settings = KafkaSettings(broker=addresses, prefix=f"test-{uuid.uuid4().hex[:8]}")
    led_by = dict.fromkeys([settings.frames_topic, *output_topics(settings)], leaders["leader of frames"])
    led_by[settings.checkpoints_topic] = leaders["leader of checkpoints"]
    with KafkaAdminClient(**settings.client_args()) as admin:
        for name, leader in led_by.items():
            order = sorted(nodes, key=lambda n: n != leader)
            shape = {"assignments": dict.fromkeys(range(2), order), "configs": {"min.insync.replicas": "2"}}
            admin.create_topics({name: shape}, wait_for_metadata=True)
    workers, feed = [start_worker(run, settings).ready() for _ in range(2)], Feed(run, settings, tmp_path)
    number = leaders[role]
    victim, survivor = nodes[number], nodes[number % 3 + 1]

    with Adapter(settings, tmp_path / "replay.log") as adapter:
        wait_until(lambda: [worker.metric("partitions") for worker in workers] == [1, 1])
        feed.ready().wait_until_aired(adapter)
        victim.kill() if fault == "dies" else victim.process.signal(signal.SIGSTOP)
        try:
            wait_until(lambda: not any(number in copies for copies in in_step(survivor)), "Kafka to recover")
            recovered_s = time.monotonic()
            feed.wait_until_aired(adapter)
            back_s = time.monotonic() - recovered_s
            wait_until(lambda: sum(worker.metric("partitions") for worker in workers) == 2)
            time.sleep(3)
            feed.wait_until_aired(adapter, timeout_s=10)
            wait_until(lambda: all(worker.metric("checkpoint_age_seconds") < 3 for worker in workers))
        finally:
            victim.start() if fault == "dies" else victim.process.signal(signal.SIGCONT)
        print(f"{role} {fault}: on air {back_s:.1f} s after Kafka recovered")
        assert back_s < 10
        assert adapter.finish() == 0
    adapter.check_nothing_was_lost()
    assert [worker.process.poll() for worker in workers] == [None, None]


def test_every_command_works_on_kafka_3_6(run, tmp_path):
    with LocalBroker(tmp_path / "kafka", pins=Path(live.__file__).with_name("kafka-3.6.sha256")) as kafka:
        assert "kafka_2.13-3.6" in " ".join(map(str, kafka.process._process.args))
        settings = KafkaSettings(broker=kafka.address)
        worker, feed = start_worker(run, settings), Feed(run, settings, tmp_path)
        with Adapter(settings, tmp_path / "replay.log") as adapter:
            feed.ready().wait_until_aired(adapter)
            backfill = run("replay", "sample", "--speed", "max", "--duration", 60, settings=settings)
            assert backfill.wait(120) == 0
            assert worker.process.stop() == 0
            start_worker(run, settings).ready()
            feed.wait_until_aired(adapter)
            assert adapter.finish() == 0
        adapter.check_nothing_was_lost()
