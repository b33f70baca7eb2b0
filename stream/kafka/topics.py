"""Creating the topics, and checking those that exist: their settings, and this user's rights to them."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import KafkaAdminClient
from kafka import errors as kafka_errors
from kafka.admin import ConfigResource

from ...errors import PitchpulseError
from ...schema.topics import OUTPUT_TOPICS
from .reaching import count_brokers, explained
from .rights import MissingRights, Rights, worker_rights
from .settings import KafkaSettings

log = logging.getLogger(__name__)

MAX_CHECKPOINT_BYTES = 8_000_000
"""Managed services allow no larger message."""
_UNKNOWN, _DENIED = (
    kafka_errors.UnknownTopicOrPartitionError.errno,
    kafka_errors.TopicAuthorizationFailedError.errno,
)
_EXISTS = kafka_errors.TopicAlreadyExistsError.errno
_SETTING_REFUSED = (kafka_errors.PolicyViolationError.errno, kafka_errors.InvalidConfigurationError.errno)
_TOPIC: Any = "TOPIC"


class _Configs(NamedTuple):
    needed: dict[str, str]
    """With any other value, something would be lost or wrong."""
    wanted: dict[str, str]
    """For a new topic, as far as the cluster allows."""


def output_topics(settings: KafkaSettings) -> list[str]:
    """All that a worker publishes to, the rejects included."""
    return [*(settings.topic(topic.name) for topic in OUTPUT_TOPICS), settings.rejects_topic]


def ensure_topics(settings: KafkaSettings, rights: Rights | None = None, timeout_s: float = 10) -> int:
    """Make the topics of `rights`, or else a worker's, fit for use. Returns the frames topic's partitions.

    A frame's outputs and its checkpoint go to the partition of the same number, so the other topics follow
    the frames topic. It blocks: call it from a thread that has no running event loop.
    """
    rights = rights or worker_rights(settings)
    brokers = asyncio.run(count_brokers(settings, timeout_s))
    connect: Any = KafkaAdminClient  # The type stubs that pyright bundles describe kafka-python 2.
    with explained(settings), connect(**settings.client_args()) as admin:
        topics = _Topics(admin, settings, settings.replication or min(3, brokers))
        found = topics.describe(rights)
        _require_rights(settings, rights, found)
        if existing := [name for name, topic in found.items() if topic["error_code"] != _UNKNOWN]:
            topics.mend_settings(existing)
        frames = settings.frames_topic
        if frames not in existing:
            found |= topics.create([frames], settings.partitions)
        partitions = len(found[frames]["partitions"])
        if missing := [name for name in rights if name not in (*existing, frames)]:
            found |= topics.create(missing, partitions)
        _require_rights(settings, rights, found)
        for name, topic in found.items():
            if len(topic["partitions"]) < partitions:
                topics.grow(name, len(topic["partitions"]), partitions)
    return partitions


def _require_rights(settings: KafkaSettings, rights: Rights, found: dict[str, Any]) -> None:
    missing = {}
    for name, topic in found.items():
        allowed = {
            str(operation).rpartition(".")[2].upper()
            for operation in topic.get("authorized_operations") or ()
        }
        # A broker that lists no operations has not been asked in a version that can.
        if topic["error_code"] == _DENIED or (topic["error_code"] == 0 and allowed):
            missing[name] = [right for right in rights[name] if right.upper() not in allowed]
    if missing := {name: lacking for name, lacking in missing.items() if lacking}:
        raise MissingRights(settings, missing)


class _Topics:
    def __init__(self, admin: Any, settings: KafkaSettings, replication: int) -> None:
        self._admin, self._settings, self._replication = admin, settings, replication
        self._server = f"--bootstrap-server {settings.addresses[0]}"

    def describe(self, names: Collection[str]) -> dict[str, Any]:
        return {topic["name"]: topic for topic in self._admin.describe_topics(list(names))}

    def create(self, names: list[str], partitions: int) -> dict[str, Any]:
        shape = {"num_partitions": partitions, "replication_factor": self._replication}
        asked = {name: self._configs(name) for name in names}
        while asked:
            request = {name: shape | {"configs": one.needed | one.wanted} for name, one in asked.items()}
            for topic in self._admin.create_topics(request, raise_errors=False)["topics"]:
                name, code, why = topic["name"], topic["error_code"], topic["error_message"] or ""
                wanted = asked[name].wanted
                if code in (0, _EXISTS):
                    del asked[name]
                elif code in _SETTING_REFUSED and wanted:
                    refused = [key for key in wanted if key in why] or list(wanted)
                    log.warning("%s gets the cluster's own %s: %s", name, ", ".join(refused), why)
                    for key in refused:
                        del wanted[key]
                else:
                    configs = "".join(f" --config {key}={value}" for key, value in asked[name].needed.items())
                    raise PitchpulseError(
                        f"cannot create the topic {name}: "
                        f"{'this user lacks the right Create' if code == _DENIED else why}. To create it:\n"
                        f"  kafka-topics.sh {self._server} --create --topic {name} "
                        f"--partitions {partitions}{configs}"
                    )
        self._admin.wait_for_topics(names, timeout_ms=30_000)
        return self.describe(names)

    def grow(self, name: str, has: int, partitions: int) -> None:
        log.warning("growing %s from %d to %d partitions, to follow the frames", name, has, partitions)
        try:
            with suppress(kafka_errors.InvalidPartitionsError):  # Another worker was first.
                self._admin.create_partitions({name: partitions})
        except kafka_errors.TopicAuthorizationFailedError, kafka_errors.PolicyViolationError:
            raise PitchpulseError(
                f"{name} has {has} partitions and needs {partitions}, and this user may not add them. "
                "To do so:\n"
                f"  kafka-topics.sh {self._server} --alter --topic {name} --partitions {partitions}"
            ) from None

    def mend_settings(self, names: list[str]) -> None:
        """A topic that Kafka created by itself, for some other client, has the cluster's defaults."""
        resources = [ConfigResource(_TOPIC, name) for name in names]
        described = self._admin.describe_configs(resources, config_filter="all").get("topic", {})
        if unseen := [name for name in names if not described.get(name)]:
            log.warning(
                "cannot check the settings of %s without the right DescribeConfigs", ", ".join(unseen)
            )
        for name in set(names) - set(unseen):
            has = {key: entry["value"] for key, entry in described[name].items()}
            wrong = {
                key: value
                for key, value in self._configs(name).needed.items()
                if has.get(key, value) != value
            }
            if not wrong:
                continue
            fault = " and ".join(f"{key}={has[key]} where it needs {value}" for key, value in wrong.items())
            if self._try_to_set(name, wrong):
                log.warning("%s had %s, and has been put right", name, fault)
            else:
                raise PitchpulseError(
                    f"the topic {name} has {fault}, and this user may not change that. To do so:\n"
                    f"  kafka-configs.sh {self._server} --alter --topic {name} "
                    f"--add-config {','.join(f'{key}={value}' for key, value in wrong.items())}"
                )

    def _try_to_set(self, name: str, configs: dict[str, str]) -> bool:
        answer = self._admin.alter_configs([ConfigResource(_TOPIC, name, configs)], raise_on_unknown=False)
        return answer["topic"][name] == "OK"

    def _configs(self, name: str) -> _Configs:
        settings = self._settings
        # With three copies a write needs two, so one broker may fail with no loss and no stop.
        wanted = {"min.insync.replicas": str(2 if self._replication > 2 else 1)}
        if name == settings.checkpoints_topic:
            wanted["max.message.bytes"] = str(MAX_CHECKPOINT_BYTES)
            # Only closed segments are compacted, so they are kept short.
            wanted |= {"segment.bytes": str(64 * 2**20), "segment.ms": "600000"}
            return _Configs({"cleanup.policy": "compact"}, wanted)
        wanted["retention.ms"] = str(round(settings.retention_hours * 3_600_000))
        # The broker's clock stamps each frame. Latency then runs from its arrival in Kafka, and a producer
        # that stamps an old match with its own date cannot make retention delete it at once. The worker gives
        # each output its frame's stamp, so that any reader can tell how late it is.
        stamps = "LogAppendTime" if name == settings.frames_topic else "CreateTime"
        return _Configs({"message.timestamp.type": stamps, "cleanup.policy": "delete"}, wanted)
