"""Real matches sent through Kafka, and the check of a worker's outputs against the engine's."""

import re
import threading
import time
from collections import defaultdict

import msgspec
import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import match_lines
from support.processes import http_get, read_topic, wait_until

QUICK = ("--session-timeout", 3, "--checkpoint-interval", 1)
_plays = []


@pytest.fixture(autouse=True)
def final_whistle():
    """Import it, and no `Play` goes on sending after its test."""
    yield
    while _plays:
        play = _plays.pop()
        play.pause()
        play.producer.close(timeout=1)


def match_end(match, run=None):
    return msgspec.json.encode({"event": "match_end", "match": {"id": match}, "run": run})


class Play:
    """Matches that are each at a different moment of the Hawk-Eye frames. `sent` keeps every message."""

    def __init__(self, settings, matches=12):
        self.settings = settings
        self.producer = KafkaProducer(**settings.client_args(), linger_ms=5, reconnect_backoff_max_ms=500)
        self.sources = {f"m{n}": match_lines(match_id=f"m{n}") for n in range(matches)}
        for n, lines in enumerate(self.sources.values()):
            for _ in range(100 + 211 * n):
                next(lines)
        self.sent, self._confirmations = [], []
        self._playing, self._thread = False, None
        _plays.append(self)

    def send(self, key, value, partition=None):
        self.sent.append((key, value))
        topic = self.settings.frames_topic
        self._confirmations.append(self.producer.send(topic, value, key, partition=partition))

    def advance(self, frames, partition_of=lambda key: None):
        for _ in range(frames):
            for match, lines in self.sources.items():
                self.send(match.encode(), next(lines), partition_of(match.encode()))
        return self

    def flush(self):
        """Returns where each message since the last flush went."""
        self.producer.flush()
        confirmations, self._confirmations = self._confirmations, []
        return [confirmation.get(60) for confirmation in confirmations]

    def kick_off(self):
        """Keep sending, in real time."""

        def keep_sending():
            while self._playing:
                self.advance(1)
                time.sleep(0.04)

        self._playing, self._thread = True, threading.Thread(target=keep_sending, daemon=True)
        self._thread.start()

    def pause(self):
        self._playing = False
        if self._thread:
            self._thread.join()

    def full_time(self, partition_of=lambda key: None):
        self.pause()
        for match in self.sources:
            self.send(match.encode(), match_end(match), partition_of(match.encode()))
        return self.flush()

    def expected(self, model="default"):
        return Engine(model, players_hz=5).process(
            [value or b"" for _, value in self.sent], [key for key, _ in self.sent]
        )

    def check(self):
        """Wait for every output. None may be missing, differ or be out of order. Counts the repeats."""
        results = self.expected()
        assert any(valuation.threat for valuation in results.valuations)
        assert any(event.event == "end" for event in results.phases)
        topics = {self.settings.topic(name): out.messages for name, out in results.topics.items()}
        return sum(check_topic(self.settings, topic, outputs) for topic, outputs in topics.items())


def check_topic(settings, topic, outputs):
    expected = {(one.match, one.run, one.seq): msgspec.json.encode(one) for one in outputs}
    assert len(expected) == len(outputs)
    deadline, at_least = time.monotonic() + 90, len(outputs)
    while True:
        records = read_topic(settings, topic, at_least)
        kept = {identity(record) for record in as_a_reader_keeps(records)}
        if len(kept) >= len(expected) or time.monotonic() > deadline:
            break
        at_least = len(records) + 1
    for record in records:
        assert record.value == expected.get(identity(record))
        assert record.key.decode() == identity(record)[0]
    assert kept == expected.keys()
    return len(records) - len(expected)


def identity(record):
    message = msgspec.json.decode(record.value)
    return message["match"], message.get("run"), message["seq"]


def as_a_reader_keeps(records):
    last = defaultdict(lambda: float("-inf"))
    for record in records:
        match, run, seq = identity(record)
        if seq > last[match, run]:
            last[match, run] = seq
            yield record


def messages(settings, topic, at_least=0):
    return [msgspec.json.decode(record.value) for record in read_topic(settings, topic, at_least)]


def end_offsets(settings, topic):
    consumer = KafkaConsumer(**settings.client_args())
    try:
        ends = consumer.end_offsets([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
        return {where.partition: end for where, end in ends.items()}
    finally:
        consumer.close()


class Watched:
    """A worker process, seen as an operator sees it."""

    def __init__(self, process):
        self.process = process

    def ready(self):
        self.process.wait_for_output("ready: ", 180)
        self.port = int(re.search(r":(\d+)/metrics", self.process.output())[1])
        return self

    def samples(self):
        families = text_string_to_metric_families(http_get(self.port, "/metrics")[1])
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for sample in self.samples()
            if sample.name == f"pitchpulse_worker_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_for(self, name, value, **labels):
        self.process.wait_for(lambda: self.metric(name, **labels) == value, f"{name} {labels} = {value}")

    def wait_for_work(self, frames=100):
        before = self.metric("frames_total")
        self.process.wait_for(lambda: self.metric("frames_total") >= before + frames, "more valuations")

    def wait_for_status(self, path, status):
        return wait_until(
            lambda: (reply := http_get(self.port, path))[0] == status and reply[1], f"{path} {status}"
        )


def start_worker(run, settings, *options):
    return Watched(run("worker", "--metrics-port", 0, *options, settings=settings))
