"""The local broker, its jars, the settings and the topics."""

import functools
import hashlib
import re
import socket
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from support.processes import free_port, has_ended, read_topic, wait_until

from pitchpulse.errors import PitchpulseError
from pitchpulse.stream import Engine
from pitchpulse.stream.broker import jars
from pitchpulse.stream.broker.local import LocalBroker
from pitchpulse.stream.kafka.reaching import BrokerUnreachable
from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.kafka.topics import ensure_topics
from pitchpulse.tracking.examples import hawkeye_lines


def test_the_broker_listens_on_loopback_only_and_dies_with_its_parent(run, tmp_path):
    port = free_port()
    process = run("broker", "--port", port, "--dir", tmp_path / "Köln, 1")
    process.wait_for_output(f"ready 127.0.0.1:{port}")
    assert ensure_topics(KafkaSettings(broker=f"127.0.0.1:{port}", partitions=2)) == 2
    wait_until((tmp_path / "Köln, 1" / "data" / "pitchpulse.frames-1").is_dir, "the topic in its folder")
    children = psutil.Process(process.pid).children(recursive=True)
    sockets = [one for child in children for one in child.net_connections() if one.status == "LISTEN"]
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
    process.kill()
    wait_until(lambda: all(map(has_ended, children)), "Kafka to end")


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(PitchpulseError, match="--port"):
        LocalBroker(tmp_path, taken.getsockname()[1]).start()


def test_a_folder_in_use_is_refused_and_its_broker_is_unharmed(broker, settings):
    with pytest.raises(PitchpulseError, match="another broker"):
        LocalBroker(broker.folder).start()
    assert ensure_topics(settings) == 3


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A Maven repository of one small jar, pinned in place of Kafka's."""
    (tmp_path / "org/a/1").mkdir(parents=True)
    (tmp_path / "org/a/1/a-1.jar").write_bytes(b"jar")
    (tmp_path / "pins").write_text(f"{hashlib.sha256(b'jar').hexdigest()}  org/a/1/a-1.jar\n")
    monkeypatch.setattr(jars, "PINS", tmp_path / "pins")
    monkeypatch.setenv("PITCHPULSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_jars_are_fetched_once_and_again_only_if_damaged(mirror):
    (jar,) = jars.fetch_jars(mirror)
    assert jars.fetch_jars(f"{mirror}/nothing-here") == [jar]
    jar.write_bytes(b"ja")
    assert jars.fetch_jars(mirror)[0].read_bytes() == b"jar"


def test_a_jar_that_differs_from_its_pin_is_never_kept(mirror, tmp_path):
    (tmp_path / "org/a/1/a-1.jar").write_bytes(b"<html>Please log in to the proxy")
    with pytest.raises(jars.KafkaUnavailable, match="pinned checksum"):
        jars.fetch_jars(mirror)
    assert not list(jars.cache_folder().iterdir())


def test_a_failed_fetch_says_why_and_what_to_do_without_the_mirrors_password(mirror):
    for address, why in (
        (f"127.0.0.1:{free_port()}", "refused"),
        (f"{mirror[7:]}/elsewhere", "does not have"),
    ):
        with pytest.raises(jars.KafkaUnavailable, match=why) as failure:
            jars.fetch_jars(f"http://me:hunter2@{address}")
        assert "HTTPS_PROXY" in str(failure.value)
        assert "hunter2" not in str(failure.value)


def topic_facts(settings):
    with KafkaAdminClient(**settings.client_args()) as admin:
        names = [name for name in admin.list_topics() if name.startswith(settings.prefix + ".")]
        configs = admin.describe_configs([ConfigResource("TOPIC", name) for name in names])["topic"]
        return {
            topic["name"].removeprefix(settings.prefix + "."): {"partitions": len(topic["partitions"])}
            | {key: entry["value"] for key, entry in configs[topic["name"]].items()}
            for topic in admin.describe_topics(names)
        }


def test_topics_follow_the_frames_topic_and_each_group_has_its_checkpoints(settings):
    assert ensure_topics(replace(settings, partitions=7, group="twin")) == 3
    facts = topic_facts(settings)
    assert facts.keys() == {
        "frames",
        "valuations",
        "phases",
        "events",
        "players",
        "rejects",
        "checkpoints",
        "checkpoints.twin",
    }
    assert {topic["partitions"] for topic in facts.values()} == {3}
    assert facts["frames"]["message.timestamp.type"] == "LogAppendTime"
    assert facts["valuations"]["retention.ms"] == str(72 * 3_600_000)
    assert facts["checkpoints"]["cleanup.policy"] == "compact"

    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.create_partitions({settings.frames_topic: 4})
    wait_until(lambda: ensure_topics(settings) == 4)
    wait_until(lambda: topic_facts(settings)["valuations"]["partitions"] == 4)


def test_more_copies_than_brokers_is_an_error_not_worth_waiting_out(settings):
    with pytest.raises(PitchpulseError, match="replication factor") as refusal:
        ensure_topics(replace(settings, prefix=settings.prefix + "-3", replication=3))
    assert not isinstance(refusal.value, BrokerUnreachable)


def test_no_broker_is_an_error_worth_waiting_out_and_waiting_leaks_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(BrokerUnreachable, match="pitchpulse broker"):
        ensure_topics(KafkaSettings(broker=f"127.0.0.1:{free_port()}"), timeout_s=0.2)
    assert set(threading.enumerate()) <= before


def test_one_live_address_among_several_is_enough(settings):
    assert ensure_topics(replace(settings, broker=f"127.0.0.1:{free_port()}, {settings.broker}")) == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"broker": "localhost"}, "HOST:PORT"),
        ({"broker": "kafka://a:9092"}, "no scheme"),
        ({"prefix": "on air"}, "--prefix"),
        ({"username": "tv"}, "SASL needs all"),
        ({"sasl_mechanism": "GSSAPI", "username": "tv", "password": "x"}, "SCRAM-SHA-512"),
        ({"ca_file": Path(__file__)}, "--ca-file"),
        ({"retention_hours": float("nan")}, "--retention-hours"),
        ({"partitions": 0}, "--partitions"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(PitchpulseError, match=message):
        KafkaSettings(**given)


def test_the_producer_in_the_manual_sends_frames_that_are_valued(settings, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "kafka.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) <= 10
    (tmp_path / "match.jsonl").write_bytes(b"\n".join(hawkeye_lines()[:30]))
    monkeypatch.chdir(tmp_path)
    exec(
        code.replace("127.0.0.1:9092", settings.broker).replace("pitchpulse.frames", settings.frames_topic),
        {},
    )
    records = read_topic(settings, settings.frames_topic)
    results = Engine().process([record.value for record in records], [record.key for record in records])
    assert (len(results.valuations), results.rejects) == (30, [])
