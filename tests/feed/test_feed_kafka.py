"""The `feed` command on a real broker."""

import json
import re
import signal
import subprocess
import time
import urllib.request
from dataclasses import replace
from itertools import count

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource
from support.matchday import start_worker
from support.on_air import (
    LIVE,
    checked_page,
    chromium,
    event,
    frame,
    marker,
    phase_end,
    valuation,
    wait_until_off,
)
from support.processes import free_port, http_get, tool

from pitchpulse.stream import Engine
from pitchpulse.stream.offline import value_file


class Feed:
    def __init__(self, run, folder):
        self._run, self._state, self.port = run, folder / "state.json", free_port()

    def start(self, settings, *options):
        self.process = self._run(
            "feed", "--port", self.port, "--state", self._state, *options, settings=settings
        )
        return self

    def ready(self):
        self.process.wait_until_ready(self.port)
        return self

    def get(self, path):
        status, body = http_get(self.port, f"/api/{path}")
        return json.loads(body) if status == 200 else {}

    def wait_for(self, path, name, value):
        self.process.wait_for(lambda: self.get(path).get(name) == value, f"{name} = {value} at {path}")

    def change(self, match, **change):
        address = f"http://127.0.0.1:{self.port}/api/matches/{match}/settings"
        request = urllib.request.Request(
            address, json.dumps(change).encode(), {"Content-Type": "application/json"}
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60).close()


@pytest.fixture
def feed(run, tmp_path):
    return Feed(run, tmp_path)


def send(settings, messages, partition=0):
    """Each is (topic, value, age in seconds)."""
    producer = KafkaProducer(**settings.client_args())
    for topic, value, age_s in messages:
        stamp = round((time.time() - age_s) * 1000)
        producer.send(f"{settings.prefix}.{topic}", value, b"m", partition=partition, timestamp_ms=stamp)
    producer.flush()
    producer.close()


def test_a_restart_at_half_time_brings_back_history_names_and_settings(feed, settings):
    def keep_the_tests_timestamps():
        """They stand for a half that ended ten minutes ago, and later for a broker whose clock is slow."""
        with KafkaAdminClient(**settings.client_args()) as admin:
            stamps = {"message.timestamp.type": "CreateTime"}
            admin.alter_configs([ConfigResource("TOPIC", settings.frames_topic, stamps)])
        time.sleep(0.5)

    keep_the_tests_timestamps()
    half = [("valuations", valuation(1500 * m, (m + 1) / 100), 600 + 60 * (44 - m)) for m in range(45)]
    # The names came only at the kick-off, and the operator marked half time five minutes late.
    ending = [("frames", frame(0), 3240), ("frames", frame(1, names=None), 605), ("frames", b"garbage", 604)]
    ending += [("frames", marker("period_end"), 300), ("events", event(9, "goal", confirmed=True), 900)]
    send(
        settings, [*half, *half[-5:], *ending, ("phases", phase_end(9, 0.5), 900), ("valuations", None, 600)]
    )

    feed.start(settings).ready().change("m", delay_s=0.5, swapped=True)
    feed.process.kill()
    feed.start(settings, "--stale-after", 30).ready().wait_for("matches/m/latest", "status", "break")
    history = feed.get("matches/m/history")
    assert history["momentum"] == [["first_half", m, (m + 1) / 100, 0] for m in range(45)]
    assert (history["teams"]["home"]["name"], history["top_phases"][0]["peak"]) == ("Rovers", 0.5)
    assert feed.get("matches/m/settings").items() >= {"swapped": True, "delays": {"main": 0.5}}.items()
    assert (history["totals"]["home"]["goals"], history["goals"][0]["name"]) == (1, "Ada Striker")

    send(settings, [("valuations", valuation(70_000, 0.9), 100)])
    feed.wait_for("matches/m/latest", "frame_id", 70_000)
    assert feed.get("matches/m/latest")["threat"] is None
    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.create_partitions({settings.topic("valuations"): 4})
    send(settings, [("valuations", valuation(70_001, 0.3), 0)], partition=3)
    feed.wait_for("matches/m/latest", "threat", 0.3)

    assert 'pitchpulse_feed_valuations_total{outcome="late"} 1.0' in http_get(feed.port, "/metrics")[1]

    keep_the_tests_timestamps()
    numbers = count(70_002)

    def airs_although_kafkas_clock_is_slow():
        n = next(numbers)
        send(settings, [("frames", frame(n), 50), ("valuations", valuation(n, 0.7), 50)])
        return feed.get("matches/m/latest")["threat"] == 0.7 and "seconds 0.0" not in skew()

    def skew():
        return re.search(r"^pitchpulse_feed_clock_skew_seconds .*", http_get(feed.port, "/metrics")[1], re.M)[
            0
        ]

    feed.process.wait_for(airs_although_kafkas_clock_is_slow, "the skew to be learned")
    metrics = http_get(feed.port, "/metrics")[1]
    subprocess.run([tool("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    feed.process.signal(signal.SIGTERM)
    assert feed.process.wait() == 0 and "Traceback" not in feed.process.output()


def test_the_feed_rides_out_an_outage_and_says_so(feed, own_broker, settings):
    settings = replace(settings, broker=own_broker.address)
    feed.start(settings, "--stale-after", 30).ready()
    own_broker.kill()
    feed.process.wait_for(lambda: http_get(feed.port, "/readyz")[0] == 503, "/readyz to fail")
    assert http_get(feed.port, "/healthz")[0] == 200
    assert "pitchpulse_feed_kafka_connected 0.0" in http_get(feed.port, "/metrics")[1]
    own_broker.start()
    feed.ready()
    send(settings, [("valuations", valuation(1, 0.4), 0)])
    feed.wait_for("matches/m/latest", "threat", 0.4)
    assert feed.process.output().count("cannot read Kafka") == 1


def an_attack(path):
    """Write a passage of the sample that builds to a surge and a sight of goal, whatever the model."""
    lines, valued, surges = [], [], []
    for chunk, results in value_file("sample", Engine()):
        valued += zip(
            results.valuations, (len(lines) + n for n in results.topics["valuations"].positions), strict=True
        )
        lines += chunk.lines
        surges += (event for event in results.phases if event.event == "surge")
    for surge in surges:
        at = next(n for v, n in valued if v.frame_id == surge.frame_id)
        named = next(line for line in reversed(lines[: at - 150]) if b'"colour"' in line)
        passage = [named, *lines[at - 150 : at + 50]]
        alone = Engine().process(passage)
        surged = any(event.event == "surge" for event in alone.phases)
        if (
            surged
            and sum(bool(v.shot) for v in alone.valuations) > 25
            and alone.valuations[-25].team == surge.team
        ):
            path.write_bytes(b"\n".join(passage))
            return path
    raise AssertionError("the sample has no such passage")


WATCH = """() => {
  window.seen = {};
  setInterval(() => {
    for (const group of document.querySelectorAll("svg > g[display=inline]")) {
      const name = group.parentNode.dataset.overlay;
      (seen[name] = seen[name] || new Set()).add(group.innerHTML);
    }
  }, 50);
}"""


def test_a_replay_moves_every_overlay_which_fades_without_the_feed_and_recovers(
    feed, run, settings, tmp_path
):
    worker = start_worker(run, settings)
    feed.start(settings, "--stale-after", 5)
    attack = an_attack(tmp_path / "attack.jsonl")
    worker.ready()
    feed.ready().change("m", graphics={"goal": "on", "surge": "on"})

    def replay_until(page, names):
        """A busy machine may miss the few seconds of a surge, so the attack is played again if need be."""
        page.evaluate("seen = {}")
        for _ in range(5):
            replay = run("replay", attack, "--match-id", "m", settings=settings)
            while replay.poll() is None:
                if page.evaluate(
                    "(names) => names.every((name) => seen[name] && seen[name].size > 2)", names
                ):
                    return replay
                page.wait_for_timeout(50)
            assert replay.poll() == 0
        raise AssertionError(f"only these were seen: {page.evaluate('Object.keys(seen)')}")

    with chromium() as browser, checked_page(browser) as page:
        page.goto(f"http://127.0.0.1:{feed.port}/graphics/all.html?match=m")
        page.evaluate(WATCH)
        replay = replay_until(page, list(LIVE))
        feed.process.kill()
        wait_until_off(page, *LIVE)
        feed.start(settings, "--stale-after", 2).ready()
        replay.kill()
        replay = replay_until(page, list(LIVE))
        replay.kill()
        wait_until_off(page, *LIVE)


def test_an_aborted_match_end_takes_no_match_off_air(feed, settings):
    feed.start(settings, "--stale-after", 30).ready()
    send(settings, [("valuations", valuation(0), 0)])
    feed.wait_for("matches/m/latest", "status", "live")
    with KafkaProducer(**settings.client_args(), transactional_id=settings.prefix) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(settings.frames_topic, marker("match_end"), b"m", partition=0).get(60)
        producer.abort_transaction()
    send(settings, [("frames", frame(1, names=("After", "City")), 0)])
    feed.process.wait_for(lambda: feed.get("matches/m/history")["teams"]["home"]["name"] == "After")
    assert feed.get("matches/m/latest")["status"] == "live"
