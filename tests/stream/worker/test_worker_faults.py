"""Faults against the real broker, with a dozen matches in play.

`Play.check` compares every output with the engine's: none missing, none different, only identical repeats.
"""

import signal
from dataclasses import replace

import msgspec
import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from support.matchday import QUICK, Play, Watched, as_a_reader_keeps, end_offsets, identity, start_worker
from support.processes import free_port, http_get, read_topic, wait_until

from pitchpulse.models.value import WEIGHTS
from pitchpulse.stream.broker.local import LocalBroker
from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.kafka.topics import ensure_topics
from pitchpulse.stream.worker import checkpoints

SELDOM = ("--session-timeout", 3, "--checkpoint-interval", 3600)


def sharing(*workers):
    """Wait until each has some of the three partitions, and is at work."""

    def shared():
        held = [worker.metric("partitions") for worker in workers]
        return all(held) and sum(held) == 3

    wait_until(shared, "the partitions to be shared")
    for worker in workers:
        worker.wait_for_work()


def stop(worker):
    worker.process.signal(signal.SIGTERM)
    assert worker.process.wait(60) == 0


def wait_for_new_checkpoints(settings):
    before = end_offsets(settings, settings.checkpoints_topic)
    wait_until(
        lambda: all(end > before[n] for n, end in end_offsets(settings, settings.checkpoints_topic).items())
    )


def valued_and_stopped(run, settings, play, *options):
    """Have a worker value what has been sent so far."""
    play.flush()
    worker = start_worker(run, settings, *options).ready()
    worker.wait_for("lag_messages", 0)
    stop(worker)
    return worker


def test_kill_9_with_another_worker_up(settings, run):
    first, second = (start_worker(run, settings, *QUICK) for _ in range(2))
    play = Play(settings)
    play.kick_off()
    sharing(first.ready(), second.ready())
    wait_for_new_checkpoints(settings)
    first.process.kill()
    sharing(second)
    play.full_time()
    play.check()


def test_a_second_worker_joins_and_leaves_without_a_single_repeat(settings, run):
    first = start_worker(run, settings).ready()
    play = Play(settings)
    play.kick_off()
    sharing(first)
    second = start_worker(run, settings).ready()
    sharing(first, second)
    stop(second)
    sharing(first)
    play.full_time()
    assert play.check() == 0
    assert first.metric("rebalances_total") >= 3


def test_a_worker_frozen_past_the_group_timeout_and_then_resumed(settings, run):
    zombie, other = (start_worker(run, settings, *QUICK) for _ in range(2))
    play = Play(settings)
    play.kick_off()
    sharing(zombie.ready(), other.ready())
    zombie.process.signal(signal.SIGSTOP)
    sharing(other)
    wait_for_new_checkpoints(settings)
    zombie.process.signal(signal.SIGCONT)
    sharing(zombie, other)
    play.full_time()
    play.check()
    for number in range(3):  # The zombie never put an old checkpoint over a newer one.
        records = [one for one in read_topic(settings, settings.checkpoints_topic) if one.partition == number]
        offsets = [checkpoints.decode(record.value).offset for record in records]
        assert offsets == sorted(offsets)


def test_a_worker_waits_for_the_broker_and_rides_out_its_restart(tmp_path, run):
    broker, port = LocalBroker(tmp_path / "broker"), free_port()
    settings = KafkaSettings(broker=broker.address, partitions=3)
    worker = start_worker(run, settings, *QUICK, "--metrics-port", port)
    worker.process.wait_for_output("Waiting for it", 180)
    assert http_get(port, "/readyz") == (503, "waiting for Kafka\n")
    assert http_get(port, "/healthz")[0] == 200
    try:
        broker.start()
        worker.ready()
        play = Play(settings)
        play.kick_off()
        sharing(worker)
        broker.kill()
        worker.wait_for_status("/readyz", 503)
        assert worker.metric("broker_up") == 0
        broker.start()
        worker.wait_for_status("/readyz", 200)
        sharing(worker)
        play.full_time()
        play.check()
    finally:
        broker.kill()


def test_a_hot_pair_gives_identical_outputs_and_either_half_is_enough(settings, run):
    twin = replace(settings, group="twin")
    first, second = start_worker(run, settings), start_worker(run, twin)
    play = Play(settings)
    play.kick_off()
    sharing(first.ready())
    sharing(second.ready())
    first.process.kill()
    sharing(second)
    assert second.metric("rebalances_total") == 1  # It never noticed.
    play.full_time()
    assert play.check() >= 100


def test_a_new_model_after_a_crash_repeats_nothing_in_other_words(settings, run, tmp_path):
    retrained = tmp_path / "retrained.onnx"
    retrained.write_bytes((WEIGHTS / "default.onnx").read_bytes() + b"\x32\x03new")  # Adds a doc_string.
    play = Play(settings).advance(100)
    valued_and_stopped(run, settings, play)
    crashed = start_worker(run, settings, *SELDOM).ready()
    play.advance(300).flush()
    crashed.wait_for("frames_total", 3600)
    crashed.process.kill()
    before = play.expected()
    play.advance(30).full_time()
    valued_and_stopped(run, settings, play, "--model", retrained)

    records = read_topic(settings, settings.topic("valuations"))
    assert sorted(map(identity, records)) == sorted(
        (v.match, v.run, v.seq) for v in play.expected().valuations
    )
    old = {msgspec.json.encode(valuation) for valuation in before.valuations}
    new = [msgspec.json.decode(record.value) for record in records if record.value not in old]
    assert len(new) == 360
    assert all(valuation["model"].startswith("retrained") for valuation in new)

    records = read_topic(settings, settings.topic("phases"))
    assert list(as_a_reader_keeps(records)) == records
    assert {msgspec.json.encode(event) for event in before.phases} < {record.value for record in records}
    events = [msgspec.json.decode(record.value) for record in records]
    starts, ends = (
        [(e["match"], e["phase"]) for e in events if e["event"] == kind] for kind in ("start", "end")
    )
    assert sorted(starts) == sorted(ends)
    assert {(v["match"], v["phase"]) for v in new if v["status"] == "live"} <= set(starts)
    assert any(event.get("reason") == "model_change" for event in events)


def test_frames_lost_to_retention_are_reported_loudly(settings, run):
    worker = start_worker(run, settings).ready()
    worker.process.signal(signal.SIGSTOP)
    play = Play(settings)
    for _ in range(2):  # A fetch that was already waiting may take some of the first lot.
        play.advance(10).flush()
    ends = end_offsets(settings, settings.frames_topic)
    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.delete_records({TopicPartition(settings.frames_topic, n): end for n, end in ends.items()})
    play.advance(10).flush()
    worker.process.signal(signal.SIGCONT)
    worker.process.wait_for(
        lambda: worker.metric("frames_total") + worker.metric("lost_messages_total") == 360
    )
    assert 120 <= worker.metric("lost_messages_total") <= 240
    assert "ERROR FRAMES LOST" in worker.process.output()


def test_damaged_and_newer_checkpoints_give_way_to_the_last_good_one(settings, run):
    play = Play(settings).advance(100)
    valued_and_stopped(run, settings, play)
    producer = KafkaProducer(**settings.client_args())
    for record in read_topic(settings, settings.checkpoints_topic)[-1:]:
        good = checkpoints.decode(record.value)
        bad_engine = checkpoints.encode(msgspec.structs.replace(good, engine=good.engine[:-9]))
        for value in (record.value[:-1], b"PPCK\x09" + record.value[5:], bad_engine, None):
            producer.send(record.topic, value, record.key, partition=record.partition)
    producer.close()
    play.advance(50).full_time()
    worker = valued_and_stopped(run, settings, play)
    assert play.check() == 0
    assert worker.process.output().count("passing over the checkpoint") == 4


def test_a_deleted_topic_is_fatal_and_its_successor_is_valued_from_the_start(settings, run):
    worker = start_worker(run, settings, *QUICK).ready()
    Play(settings).advance(20).flush()
    worker.wait_for("frames_total", 240)
    worker.wait_for("checkpoint_age_seconds", 0)
    doomed = [settings.frames_topic, *map(settings.topic, ("valuations", "phases", "events", "players"))]
    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.delete_topics(doomed)
    assert worker.process.wait(90) == 1
    assert "was deleted" in worker.process.output()

    ensure_topics(settings, timeout_s=60)
    play = Play(settings).advance(150)  # Already past the offsets in the checkpoints.
    play.full_time()
    worker = valued_and_stopped(run, settings, play)
    assert play.check() == 0
    assert "was recreated" in worker.process.output()


def test_outputs_that_kafka_refuses_are_fatal_and_are_not_lost(settings, run):
    def recreate_valuations(**configs):
        with KafkaAdminClient(**settings.client_args()) as admin:
            admin.delete_topics([settings.topic("valuations")])
            shape = {"num_partitions": 3, "replication_factor": 1, "configs": configs}
            admin.create_topics({settings.topic("valuations"): shape}, wait_for_metadata=True)

    recreate_valuations(**{"max.message.bytes": "100"})
    play = Play(settings).advance(150)
    play.full_time()
    worker = start_worker(run, settings, *QUICK)
    assert worker.process.wait(180) == 1
    assert "MessageSizeTooLarge" in worker.process.output()

    recreate_valuations()
    valued_and_stopped(run, settings, play)
    play.check()


@pytest.mark.parametrize(
    ("hang", "complaint", "last_words"),
    [
        ("asyncio.Future()", "has not confirmed", "stuck for 2 s"),
        ("time.sleep(999)", "loop is blocked", "in deliver"),
    ],
)
def test_a_stuck_worker_says_so_and_then_exits(settings, run, tmp_path, hang, complaint, last_words):
    (tmp_path / "sitecustomize.py").write_text(
        f"import asyncio, time, aiokafka\naiokafka.AIOKafkaProducer.send_batch = lambda *_, **__: {hang}\n"
    )
    options = ("--metrics-port", 0, "--stuck-timeout", 1)
    worker = Watched(run("worker", *options, settings=settings, env={"PYTHONPATH": str(tmp_path)})).ready()
    Play(settings).advance(5).flush()
    worker.process.wait_for(lambda: complaint in http_get(worker.port, "/healthz")[1], "/healthz to fail")
    assert worker.process.wait(90) == 1
    assert last_words in worker.process.output()


def test_a_slow_model_on_a_backlog_does_not_cost_the_worker_its_place(settings, run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import time\n"
        "from pitchpulse.stream.worker.partition import Partition\n"
        "value = Partition.value\n"
        "Partition.value = lambda one, batch, at, **how: (\n"
        "    time.sleep(0.003 * len(batch)) or value(one, batch, at, **how))\n"
    )
    Play(settings).advance(120).flush()  # As one batch, this would outlast the session.
    options = ("--metrics-port", 0, *QUICK)
    worker = Watched(run("worker", *options, settings=settings, env={"PYTHONPATH": str(tmp_path)})).ready()
    worker.wait_for("frames_total", 1440)
    assert worker.metric("batch_size_bucket", le="64.0") >= worker.metric("batch_size_count") - 1
    assert worker.metric("rebalances_total") == 1


def test_partitions_added_between_matches_are_taken_up(settings, run):
    worker = start_worker(run, settings, *QUICK).ready()
    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.create_partitions({settings.frames_topic: 5})
    wait_until(lambda: len(end_offsets(settings, settings.frames_topic)) == 5)
    play = Play(settings).advance(150)
    assert {sent.partition for sent in play.full_time()} > {3, 4}
    worker.wait_for("partitions", 5)
    assert play.check() == 0
