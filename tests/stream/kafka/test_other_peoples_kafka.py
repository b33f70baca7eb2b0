"""A cluster that creates topics on demand, limits their settings, and allows each user the least it can."""

import re
import signal
import time
import uuid
from dataclasses import replace
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, errors
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ConfigResource, ResourcePattern, ResourceType
from support.live import Adapter, Feed
from support.matchday import QUICK, Play, final_whistle, messages, start_worker  # noqa: F401
from support.processes import free_port, wait_until

from pitchpulse.errors import PitchpulseError
from pitchpulse.stream.broker.local import LocalBroker
from pitchpulse.stream.kafka.settings import KafkaSettings
from pitchpulse.stream.kafka.topics import ensure_topics

USERS, PASSWORD = ("worker", "feed", "replay"), "a throwaway"
MANUAL = (Path(__file__).parents[3] / "docs" / "kafka.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    """Its plain port needs no login and may do anything."""
    users = " ".join(f'user_{user}="{PASSWORD}"' for user in USERS)
    properties = {
        "auto.create.topics.enable": "true",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {users};"
        ),
    }
    port = free_port()
    with LocalBroker(
        tmp_path_factory.mktemp("kafka"), listeners={"SASL_PLAINTEXT": port}, properties=properties
    ) as kafka:
        kafka.login_address = f"127.0.0.1:{port}"
        yield kafka


@pytest.fixture
def settings(kafka):
    return KafkaSettings(broker=kafka.address, prefix=f"test-{uuid.uuid4().hex[:8]}", partitions=2)


@pytest.fixture
def admin(kafka):
    with KafkaAdminClient(bootstrap_servers=kafka.address) as admin:
        yield admin


def configs(admin, name):
    described = admin.describe_configs([ConfigResource("TOPIC", name)], config_filter="all")["topic"][name]
    return {key: entry["value"] for key, entry in described.items()}


@pytest.fixture
def allowed(kafka, admin, settings):
    """Gives the settings of a user with just the rights that the manual lists for a command."""

    def grant(user, but=()):
        table = MANUAL[MANUAL.index("| Resource |") :].split("\n\n")[0].splitlines()
        column = [f"`{user}`" in cell for cell in table[0].split("|")].index(True)
        acls = []
        for row in (line.split("|") for line in table[2:]):
            for name in re.findall(r"`PREFIX\.(\w+)`", row[1]):
                kind = ResourceType.GROUP if "group" in row[1] else ResourceType.TOPIC
                for right in re.findall(r"Read|Write|Describe", row[column]):
                    if (name, right) not in but:
                        pattern = ResourcePattern(kind, settings.topic(name))
                        acls.append(
                            ACL(
                                f"User:{user}",
                                "*",
                                ACLOperation[right.upper()],
                                ACLPermissionType.ALLOW,
                                pattern,
                            )
                        )
        assert not admin.create_acls(acls)["failed"]
        time.sleep(0.5)
        login = {"sasl_mechanism": "PLAIN", "username": user, "password": PASSWORD, "sasl_without_tls": True}
        return replace(settings, broker=kafka.login_address, **login)

    return grant


def test_the_manuals_rights_are_enough_for_every_command_and_an_upgrade(run, settings, allowed, tmp_path):
    ensure_topics(settings)
    as_worker, as_replay = allowed("worker"), allowed("replay")
    worker, feed = start_worker(run, as_worker, *QUICK).ready(), Feed(run, allowed("feed"), tmp_path).ready()
    with Adapter(as_replay, tmp_path / "replay.log") as adapter:
        feed.wait_until_aired(adapter)
        assert run("replay", "sample", "--speed", "max", "--duration", 30, settings=as_replay).wait(90) == 0
        worker.process.kill()
        upgraded = start_worker(run, as_worker, *QUICK, "--shot-cells", 12, "--silence-timeout", 2).ready()
        feed.wait_until_aired(adapter)
    upgraded.process.wait_for(lambda: set(feed.states().values()) == {"ended"}, "silent matches to be closed")


@pytest.mark.parametrize(
    ("command", "name", "right"),
    [
        ("worker", "valuations", "Read"),
        ("worker", "frames", "Write"),
        ("worker", "workers", "Read"),
        ("feed", "phases", "Read"),
        ("replay", "frames", "Write"),
    ],
)
def test_a_missing_right_is_named_at_the_start_with_its_fix(
    run, settings, allowed, tmp_path, command, name, right
):
    ensure_topics(settings)
    options = {
        "worker": ["--metrics-port", 0],
        "feed": ["--port", 0, "--state", tmp_path / "f"],
        "replay": ["sample"],
    }
    process = run(command, *options[command], settings=allowed(command, but=[(name, right)]))
    assert process.wait(90) == 1
    kind = "group" if name == "workers" else "topic"
    assert (
        f"--allow-principal User:{command} --operation {right} --{kind} {settings.topic(name)}"
        in process.output()
    )
    assert "Traceback" not in process.output() and "ready" not in process.output()


def test_a_topic_that_may_not_be_created_or_mended_is_named_with_the_command(settings, allowed, admin):
    user = allowed("worker")
    with pytest.raises(PitchpulseError, match=r"lacks the right Create[\s\S]*--create .*=LogAppendTime"):
        ensure_topics(user)
    ensure_topics(settings)
    admin.alter_configs([ConfigResource("TOPIC", settings.checkpoints_topic, {"cleanup.policy": "delete"})])
    pattern = ResourcePattern(ResourceType.TOPIC, settings.checkpoints_topic)
    admin.create_acls(
        [ACL("User:worker", "*", ACLOperation.DESCRIBE_CONFIGS, ACLPermissionType.ALLOW, pattern)]
    )
    time.sleep(0.5)
    with pytest.raises(
        PitchpulseError, match=r"cleanup.policy=delete where[\s\S]*--add-config cleanup.policy=compact"
    ):
        ensure_topics(user)


def test_a_frames_topic_that_a_producer_made_is_mended_and_its_backlog_is_not_aired(
    run, settings, admin, tmp_path
):
    play = Play(settings, matches=1)
    for _ in range(50):
        line = next(play.sources["m0"])
        play.producer.send(settings.frames_topic, line, b"m0", timestamp_ms=round(time.time() - 52) * 1000)
    play.producer.flush()
    assert configs(admin, settings.frames_topic)["message.timestamp.type"] == "CreateTime"
    feed = Feed(run, settings, tmp_path).ready()
    assert "message.timestamp.type=CreateTime where it needs LogAppendTime" in feed.process.output()
    start_worker(run, settings).ready()
    wait_until(lambda: (feed.get("/m0/latest") or {}).get("frame_id") == 149)
    assert feed.metric('valuations_total{outcome="fresh"}') == 0
    play.kick_off()
    wait_until(lambda: feed.states() == {"m0": "on_air"})


def test_our_clients_never_bring_a_deleted_topic_back_with_the_clusters_defaults(
    run, settings, admin, tmp_path
):
    worker, feed = start_worker(run, settings, *QUICK).ready(), Feed(run, settings, tmp_path).ready()
    with Adapter(settings, tmp_path / "replay.log") as adapter:
        feed.wait_until_aired(adapter)
        ours = [name for name in admin.list_topics() if name.startswith(settings.prefix)]
        admin.delete_topics(ours)
        wait_until(lambda: settings.frames_topic in admin.list_topics(), "the live sender to make its topic")
        worker.process.stop()
        later = start_worker(run, settings, *QUICK).ready()
        feed.wait_until_aired(adapter)
        assert {len(topic["partitions"]) for topic in admin.describe_topics(ours)} == {2}
        assert "put right" not in adapter.log.read_text() + worker.process.output() + later.process.output()


def test_a_frames_topic_that_is_made_again_between_two_fetches_is_valued_from_its_start(run, settings, admin):
    worker = start_worker(run, settings, "--session-timeout", 30).ready()
    Play(settings, matches=1).advance(100).flush()
    worker.wait_for("frames_total", 100)
    worker.process.signal(signal.SIGSTOP)
    admin.delete_topics([settings.frames_topic])
    wait_until(lambda: settings.frames_topic not in admin.list_topics())
    ensure_topics(settings)
    again = Play(settings, matches=1)
    for _ in range(300):
        again.send(b"m0", next(again.sources["m0"])[:-1] + b',"run":"real"}')
    again.flush()
    worker.process.signal(signal.SIGCONT)
    valuations = messages(settings, settings.topic("valuations"), 400)
    assert [one["frame_id"] for one in valuations if one["run"]] == list(range(100, 400))


@pytest.mark.parametrize("names_it", [True, False])
def test_settings_that_a_policy_refuses_are_left_to_the_cluster(
    settings, admin, monkeypatch, caplog, names_it
):
    """A broker's policy is a Java class, so this stands in for one, in front of the real broker."""
    create = KafkaAdminClient.create_topics

    def with_policy(self, topics, **options):
        refused = [
            name
            for name, topic in topics.items()
            if int(topic["configs"].get("max.message.bytes", 0)) > 2**21
        ]
        rest = {name: topic for name, topic in topics.items() if name not in refused}
        answers = create(self, rest, **options)["topics"] if rest else []
        why = "max.message.bytes must not exceed 2097152" if names_it else "not allowed"
        refusal = {"error_code": errors.PolicyViolationError.errno, "error_message": why}
        return {"topics": [*answers, *({"name": name} | refusal for name in refused)]}

    monkeypatch.setattr(KafkaAdminClient, "create_topics", with_policy)
    ensure_topics(settings)
    made = configs(admin, settings.checkpoints_topic)
    assert made["cleanup.policy"] == "compact" and (made["segment.ms"] == "600000") == names_it
    assert "the cluster's own" in caplog.text and "max.message.bytes" in caplog.text
