"""A live match keeps its history and its place on air, through restarts, outages and backfills."""

import json
import time

from support.live import Adapter, Feed
from support.matchday import end_offsets, start_worker
from support.processes import free_port, http_get, read_topic, wait_until

from pitchpulse.schema.frames import Marker, Match
from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.replay.live_input import live_messages
from pitchpulse.stream.replay.outgoing import Names, Outgoing, outgoing_marker
from pitchpulse.stream.replay.sender import FrameSender
from pitchpulse.tracking.examples import match_lines


def test_a_live_feed_keeps_its_own_run_or_always_has_the_same(tmp_path):
    (line,) = match_lines(1)
    (tmp_path / "feed").write_bytes(line + b"\n" + line[:-1] + b',"run":"stadium"}')
    with (tmp_path / "feed").open("rb") as stream:
        sent = [json.loads(one.value) for one in live_messages(stream, Names(), print) if one]
    assert [frame["run"] for frame in sent] == ["live", "stadium"]


def test_restarting_the_adapter_or_the_feed_keeps_the_run_names_and_momentum(run, settings, tmp_path):
    def history(feed):
        board = feed.get("/m/history")
        return board["run"], board["teams"]["home"]["name"], [bar[1] for bar in board["momentum"] or ()]

    start_worker(run, settings).ready()
    feed = Feed(run, settings, tmp_path).ready()
    with Adapter(settings, tmp_path / "replay.log", matches=["m"]) as adapter:
        wait_until(lambda: feed.get("/m/history") and history(feed)[2] == [0])
        run_id, name, _ = history(feed)
        assert adapter.finish() == 0
    with Adapter(settings, tmp_path / "replay.log", matches=["m"], start=3010) as adapter:
        feed.wait_until_aired(adapter)
        wait_until(lambda: history(feed) == (run_id, name, [0, 2]))
        restarted = Feed(run, settings, tmp_path).ready()
        wait_until(lambda: restarted.get("/m/history") and history(restarted) == (run_id, name, [0, 2]))
    assert name != "Home"


def test_a_backfill_keeps_little_ahead_of_a_live_match(run, settings, tmp_path):
    def waiting():
        frames, valued = (end_offsets(settings, settings.topic(name)) for name in ("frames", "valuations"))
        return sum(frames.values()) - sum(valued.values()), sum(valued.values())

    start_worker(run, settings, "--model", "paper").ready()  # Slower than the replay.
    feed = Feed(run, settings, tmp_path).ready()
    with Adapter(settings, tmp_path / "replay.log", matches=["m"]) as adapter:
        feed.wait_until_aired(adapter)
        backfill = run("replay", "sample", "--fps", 10, "--speed", "max", "--copies", 30, settings=settings)
        backfill.wait_for_output("slows down")
        time.sleep(3)
        seen = []
        wait_until(lambda: seen.append(waiting()) or seen[-1][1] > seen[0][1] + 5000)
        assert max(queued for queued, _ in seen) < 500
        feed.wait_until_aired(adapter)
        assert backfill.stop() == 0


def test_a_live_sender_starts_without_kafka_and_loses_nothing(own_broker, run, tmp_path):
    settings = KafkaSettings(broker=own_broker.address)
    own_broker.kill()
    with Adapter(settings, tmp_path / "replay.log") as adapter:
        wait_until(lambda: "has not answered" in adapter.log.read_text() and adapter.frame_id > 100)
        own_broker.start()
        wait_until(lambda: "nothing was lost" in adapter.log.read_text())
        start_worker(run, settings).ready()
        assert adapter.finish() == 0
    adapter.check_nothing_was_lost()


def test_past_its_bound_a_live_sender_drops_the_oldest_frames_counts_them_and_keeps_markers(own_broker):
    settings = KafkaSettings(broker=own_broker.address, partitions=1)
    own_broker.kill()
    with FrameSender(settings, hold_bytes=125_000) as sender:
        for number in range(500):
            sender.send(Outgoing(0, "m", "live", "frame", number, b"%1000d" % number))
            if number == 50:
                sender.send(outgoing_marker(0, Marker("period_end", Match("m")), "m", "live"))
        assert (sender.dropped, sender.unconfirmed) == (400, 101)
        own_broker.start()
        sender.wait_until_fewer_than(1)
    first, *frames, last = (
        json.loads(record.value) for record in read_topic(settings, settings.frames_topic)
    )
    assert (first["event"], frames, last["event"]) == ("period_end", list(range(400, 500)), "match_end")


def test_a_replay_that_gives_up_says_so_in_one_line(own_broker, run):
    settings = KafkaSettings(broker=own_broker.address)
    replay = run(
        "replay", "sample", "--patience", 2, "--metrics-port", port := free_port(), settings=settings
    )
    replay.wait_for(lambda: "pitchpulse_replay_dropped_frames_total 0" in http_get(port, "/metrics")[1])
    own_broker.kill()
    assert replay.wait(60) == 1
    assert "Traceback" not in replay.output() and "did not confirm" in replay.output().splitlines()[-1]
