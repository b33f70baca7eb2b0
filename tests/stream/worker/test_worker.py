"""A worker process on the real broker, in fair weather and with messy input."""

import asyncio
import signal
import subprocess
import time
import zlib
from itertools import cycle

import msgspec
import psutil
import pytest
from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient
from support.matchday import Play, end_offsets, messages, start_worker
from support.processes import http_get, read_topic, tool, wait_until

from pitchpulse.stream.kafka.partitioning import partition_of
from pitchpulse.tracking.examples import match_lines


def committed(settings):
    with KafkaAdminClient(**settings.client_args()) as admin:
        offsets = admin.list_group_offsets(settings.group_id)[settings.group_id]
    return {where.partition: commit.offset for where, commit in offsets.items()}


def test_worker_gives_exactly_what_the_engine_gives_and_says_so_in_its_metrics(settings, run):
    worker = start_worker(run, settings, "--checkpoint-interval", 0.5)
    play = Play(settings).advance(100)  # A backlog first, then live frames.
    worker.ready()
    assert http_get(worker.port, "/readyz") == http_get(worker.port, "/healthz") == (200, "ok\n")
    play.kick_off()
    worker.wait_for_work(300)
    play.pause()
    worker.wait_for("live_matches", 12)
    assert abs(worker.metric("match_last_heard_timestamp_seconds", match="m0") - time.time()) < 120

    # Half time must not look like a stall.
    play.send(b"m0", b'{"event": "period_end", "match": {"id": "m0"}}')
    worker.wait_for("matches_in_break", 1)
    assert worker.metric("live_matches") == 11
    assert worker.metric("match_last_heard_timestamp_seconds", match="m0") == 0
    lint = [tool("promtool"), "check", "metrics"]
    assert subprocess.run(lint, input=http_get(worker.port, "/metrics")[1], text=True).returncode == 0

    play.full_time()
    assert play.check() == 0
    expected = play.expected()
    worker.wait_for("frames_total", len(expected.valuations))
    for name in ("live_matches", "matches_in_break", "lag_messages", "checkpoint_age_seconds"):
        worker.wait_for(name, 0)
    live = [valuation.threat for valuation in expected.valuations if valuation.status == "live"]
    assert worker.metric("frames_total", status="live") == worker.metric("threat_count") == len(live)
    assert worker.metric("threat_sum") == pytest.approx(sum(live))
    assert worker.metric("phase_events_total") == len(expected.phases)
    assert worker.metric("events_total") == len(expected.events) > 0
    worker.process.wait_for(
        lambda: worker.metric("reading_latency_seconds_count") == len(expected.readings) > 0
    )
    assert worker.metric("batch_size_sum") == len(play.sent)
    # The frames are dated 2026, and latency is not the age of the match.
    assert worker.metric("latency_seconds_bucket", le="60.0") == len(expected.valuations)
    assert worker.metric("model_info", model=expected.valuations[0].model) == 1
    assert committed(settings) == end_offsets(settings, settings.frames_topic)

    def stamps(topic):
        frames = ((msgspec.json.decode(record.value), record) for record in read_topic(settings, topic))
        return {(r.key, m["frame_id"]): (r.partition, r.timestamp) for m, r in frames if "frame_id" in m}

    assert stamps(settings.topic("valuations")) == stamps(settings.frames_topic)
    worker.process.signal(signal.SIGTERM)
    assert worker.process.wait(60) == 0
    assert len(worker.process.output().splitlines()) == 2  # Its partitions, and "ready".


def test_messy_messages_are_rejected_with_cause_and_offset_and_harm_no_other(settings, run):
    worker = start_worker(run, settings, "--max-matches", 20)
    play = Play(settings, matches=3)
    frame = next(match_lines(match_id="m0"))
    messy = [
        ("not_json", b"m0", frame[:200]),
        ("not_json", b"m0", b"\xff\xfe\x00 not text"),
        ("not_json", b"m1", b"[" * 50_000),
        ("empty", b"m0", b""),
        ("empty", b"m0", None),
        ("schema", b"m0", b"null"),
        ("schema", b"m0", frame.replace(b'"frame_id":0', b'"frame_id":"one"')),
        ("timestamp", b"m0", frame.replace(b"2026-03-07T", b"teatime")),
        ("key", None, frame),
        ("key", b"m1", frame),
        ("key", b"\xff" * 900_000, frame),
        ("too_large", b"m0", b" " * 900_000 + frame),
    ]
    causes = {}
    for cause, key, value in messy:
        play.advance(20).flush()
        play.send(key, value)
        [sent] = play.flush()
        causes[sent.partition, sent.offset] = cause
    play.send(b"m0", frame)  # Late.
    play.advance(20).full_time()

    assert play.check() == 0
    rejects = messages(settings, settings.rejects_topic, len(messy))
    assert {(reject["partition"], reject["offset"]): reject["cause"] for reject in rejects} == causes
    assert [reject["detail"] for reject in rejects if not 0 < len(reject["detail"]) < 1000] == []
    worker.ready().wait_for("rejects_total", 3, cause="key")
    assert worker.metric("dropped_total") == 1

    # Endless new ids are refused at the limit, and a running match carries on.
    play = Play(settings, matches=1).advance(5)
    for number in range(100):
        play.send(b"junk%d" % number, next(match_lines(match_id=f"junk{number}")), partition_of("m0", 3))
    play.advance(5).flush()
    worker.wait_for("rejects_total", 81, cause="too_many_matches")
    worker.wait_for("frames_total", len(play.sent) - 81 + 3 * 20 * (len(messy) + 1))


def test_compressed_and_transactional_producers_work_and_aborted_frames_are_not_valued(settings, run):
    worker = start_worker(run, settings)
    play = Play(settings, matches=1)
    lines = play.sources["m0"]

    async def produce():
        for codec in ("gzip", "snappy", "lz4", "zstd"):
            args = settings.client_args() | {"compression_type": codec, "transactional_id": settings.prefix}
            async with AIOKafkaProducer(**args) as producer:
                for commit in (False, True):
                    await producer.begin_transaction()
                    for _ in range(40):
                        line = next(lines)
                        await producer.send(settings.frames_topic, line, b"m0")
                        play.sent += [(b"m0", line)] * commit
                    await producer.flush()
                    await (producer.commit_transaction() if commit else producer.abort_transaction())

    asyncio.run(produce())
    worker.ready().wait_for("frames_total", 160)
    worker.wait_for("lag_messages", 0)  # Although the log ends with a marker that no consumer sees.
    play.full_time()
    assert play.check() == 0


def test_any_partitioner_works_and_a_match_split_between_two_is_reported(settings, run):
    def librdkafka(key):
        return zlib.crc32(key) % 3

    workers = [start_worker(run, settings, "--checkpoint-interval", 0.5) for _ in range(2)]
    for worker in workers:
        worker.ready()
    wait_until(lambda: sorted(worker.metric("partitions") for worker in workers) == [1, 2])
    play = Play(settings).advance(150, librdkafka)
    stray = next(match for match in play.sources if librdkafka(match.encode()) != partition_of(match, 3))
    play.flush()
    play.check()
    assert messages(settings, settings.rejects_topic) == []

    play.send(stray.encode(), next(play.sources[stray]))  # From a second producer, with Java's partitioner.
    notice = messages(settings, settings.rejects_topic, 1)[0]
    assert notice["cause"] == "split" and repr(stray) in notice["detail"]
    assert sum(worker.metric("split_matches_total") for worker in workers) >= 1
    assert any(notice["detail"] in worker.process.output() for worker in workers)


def test_a_silent_match_is_closed_but_not_one_whose_frames_are_waiting(settings, run):
    def markers():
        sent = messages(settings, settings.frames_topic)
        return {message["match"]["id"] for message in sent if message.get("event") == "match_end"}

    worker = start_worker(run, settings, "--silence-timeout", 3).ready()
    play = Play(settings, matches=4)
    play.kick_off()
    worker.wait_for_work(200)
    play.pause()
    abandoned = {"m0": play.sources.pop("m0")}
    play.kick_off()
    # To a worker that wakes, every match seems to have been silent for too long.
    worker.process.signal(signal.SIGSTOP)
    time.sleep(3.5)
    worker.process.signal(signal.SIGCONT)
    worker.wait_for("live_matches", 3)
    assert markers() == abandoned.keys()

    play.sent.append((b"m0", b'{"event": "match_end", "match": {"id": "m0"}}'))
    play.full_time()
    play.check()
    worker.wait_for("live_matches", 0)


def test_a_new_group_can_skip_the_backlog_and_ctrl_c_stops_it_cleanly(settings, run):
    play = Play(settings).advance(10)
    play.flush()
    worker = start_worker(run, settings, "--skip-backlog").ready()
    play.advance(3).flush()
    worker.wait_for("frames_total", 36)
    worker.process.signal(signal.SIGINT)
    assert worker.process.wait(60) == 0
    assert len(messages(settings, settings.topic("valuations"))) == 36
    assert committed(settings) == end_offsets(settings, settings.frames_topic)


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [("--model", "missing.onnx", "missing.onnx"), ("--shot-cells", 0, "cells")],
)
def test_an_unfit_option_ends_the_worker_with_its_cause(settings, run, option, value, complaint):
    worker = start_worker(run, settings, option, value).process
    assert worker.wait(120) == 1
    assert complaint in worker.output() and "Traceback" not in worker.output()


def test_a_split_match_has_no_values_until_one_part_has_played_alone(settings, run):
    def newest_statuses():
        valuations = sorted(messages(settings, settings.topic("valuations")), key=lambda one: one["frame_id"])
        return {one["status"] for one in valuations[-10:]}

    def play_until(condition, partitions):
        def step():
            play.advance(10, lambda _: next(partitions)).flush()
            time.sleep(0.2)
            return condition(newest_statuses())

        wait_until(step, "the statuses to change")

    workers = [start_worker(run, settings, "--checkpoint-interval", 0.5).ready() for _ in range(2)]
    wait_until(lambda: sorted(worker.metric("partitions") for worker in workers) == [1, 2])
    play = Play(settings, matches=1)
    play_until(lambda statuses: statuses == {"split"}, cycle(range(3)))
    wait_until(lambda: sum(worker.metric("frames_total", status="split") for worker in workers))
    play_until(
        lambda statuses: "live" in statuses and "split" not in statuses, cycle([partition_of("m0", 3)])
    )


@pytest.mark.parametrize("codec", ["gzip", "zstd", "lz4"])
def test_a_message_that_inflates_enormously_is_rejected_in_little_memory(settings, run, codec):
    async def send(value):
        options = {"compression_type": codec, "max_request_size": 2**30}
        async with AIOKafkaProducer(**settings.client_args(), **options) as producer:
            await producer.send_and_wait(settings.frames_topic, value, b"m0")

    worker, play = start_worker(run, settings).ready(), Play(settings, matches=1)
    process = psutil.Process(worker.process.pid)
    before = peak = process.memory_info().rss
    for megabytes in (200, 10):
        asyncio.run(send(b" " * (megabytes << 20)))
    play.advance(50).flush()
    deadline = time.monotonic() + 60
    while worker.metric("frames_total") < 50:
        assert time.monotonic() < deadline
        peak = max(peak, process.memory_info().rss)
    assert [one["cause"] for one in messages(settings, settings.rejects_topic, 2)] == ["too_large"] * 2
    assert "too large to unpack" in messages(settings, settings.rejects_topic)[0]["excerpt"]
    assert peak - before < 150e6
