"""Running pitchpulse commands as processes, and waiting on what they do."""

import os
import shutil
import sys
import time
import urllib.error
import urllib.request

import psutil
import pytest
from kafka import KafkaConsumer, TopicPartition

from pitchpulse.children import Child, free_port

__all__ = [
    "PITCHPULSE",
    "Process",
    "environment",
    "free_port",
    "has_ended",
    "http_get",
    "read_topic",
    "tool",
    "wait_until",
]

PITCHPULSE = [sys.executable, "-P", "-m", "pitchpulse"]


def environment(settings=None, **more):
    """The developer's own PITCHPULSE_* variables must not point a test at a real cluster."""
    kept = ("PITCHPULSE_CACHE", "PITCHPULSE_MAVEN_MIRROR")
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PITCHPULSE_") or name in kept
    }
    return env | {"PYTHONUNBUFFERED": "1"} | (settings.environment() if settings else {}) | more


def wait_until(condition, what="a condition", timeout_s=90):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what}"
        time.sleep(0.05)
    return result


class Process(Child):
    """A pitchpulse command. Tests get one from the `run` fixture."""

    def __init__(self, args, log, settings=None, env=None):
        super().__init__([*PITCHPULSE, *map(str, args)], log, environment(settings, **(env or {})))

    def wait_for(self, condition, what="a condition", timeout_s=90):
        """As `wait_until`, but fails at once if the process ends first."""

        def met():
            status = self.poll()
            result = condition()
            assert result or status is None, f"ended with {status} before {what}:\n{self.output()}"
            return result

        return wait_until(met, what, timeout_s)

    def wait_for_output(self, text, timeout_s=90):
        self.wait_for(lambda: text in self.output(), repr(text), timeout_s)

    def wait_until_ready(self, port, timeout_s=120):
        self.wait_for(lambda: http_get(port, "/readyz")[0] == 200, "/readyz", timeout_s)


def http_get(port, path):
    """(status, body) from loopback, or (None, "") if nothing answers."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}{path}", timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


def read_topic(settings, topic, at_least=0, timeout_s=90):
    """Every record now in a topic, in order within each partition, once there are `at_least`."""
    consumer = KafkaConsumer(**settings.client_args(), fetch_max_wait_ms=50, max_poll_records=100_000)
    try:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        ends, records = consumer.end_offsets(partitions), []

        def complete():
            for batch in consumer.poll(50).values():
                records.extend(batch)
            return len(records) >= at_least and all(consumer.position(p) >= ends[p] for p in partitions)

        wait_until(complete, f"{at_least} records in {topic}", timeout_s)
        return records
    finally:
        consumer.close()


def has_ended(process):
    """For a psutil.Process. An orphan stays a zombie where nothing reaps it, as in many containers."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def tool(name):
    """The path of a program. Without it a test is skipped, except in CI, where it fails."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
