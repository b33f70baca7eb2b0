"""Creating the topics, and saying plainly why Kafka cannot be used."""

import asyncio
import logging
import socket
import ssl
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from aiokafka import errors as aiokafka_errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest
from kafka import KafkaAdminClient
from kafka import errors as kafka_errors

from ...errors import PitchpulseError
from ...schema.topics import OUTPUT_TOPICS
from .settings import KafkaSettings

log = logging.getLogger(__name__)

MAX_CHECKPOINT_BYTES = 32 * 2**20


class BrokerUnreachable(PitchpulseError):
    """Kafka does not answer. Unlike a refused login, this may pass."""


def output_topics(settings: KafkaSettings) -> list[str]:
    """All that a worker publishes to, the rejects included."""
    return [*(settings.topic(topic.name) for topic in OUTPUT_TOPICS), settings.rejects_topic]


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """Turn kafka-python's errors into ours."""
    try:
        yield
    except kafka_errors.KafkaError as error:
        if isinstance(error, kafka_errors.KafkaTimeoutError) or error.retriable:
            raise BrokerUnreachable(f"Kafka at {settings.broker} does not answer: {error}") from error
        raise PitchpulseError(f"Kafka at {settings.broker} refused: {error}") from error


async def _wait_for_answer(settings: KafkaSettings, timeout_s: float) -> None:
    """Ask with aiokafka first. To kafka-python, no broker, a bad certificate and a wrong password are all
    the same timeout, and each one leaves a thread behind."""
    deadline, args = time.monotonic() + timeout_s, settings.client_args()
    where, addresses = f"Kafka at {settings.broker}", args.pop("bootstrap_servers")
    while True:
        advice = "Start one with `pitchpulse broker`, or check --broker"
        for host, _, port in (address.rpartition(":") for address in addresses):
            try:
                connection = await create_conn(host.strip("[]"), int(port), request_timeout_ms=5000, **args)
                with closing(connection):
                    await connection.send(MetadataRequest([]))  # A broker that wants a login hangs up here.
                return
            except ssl.SSLCertVerificationError as error:
                raise PitchpulseError(
                    f"the certificate of {where} is not trusted ({error.verify_message}): "
                    "check --ca-file, and that --broker has a name on the certificate"
                ) from None
            except aiokafka_errors.SaslAuthenticationFailed:
                raise PitchpulseError(
                    f"{where} refused the login of {settings.username!r}: "
                    f"check the password, and that the user has {settings.sasl_mechanism}"
                ) from None
            except (aiokafka_errors.UnsupportedSaslMechanismError, aiokafka_errors.IllegalSaslStateError):
                raise PitchpulseError(f"{where} offers no SASL with {settings.sasl_mechanism}") from None
            except (ConnectionRefusedError, socket.gaierror):
                pass
            except (OSError, aiokafka_errors.KafkaError):
                advice = "If it is running, check --broker, --tls, --cert-file and the SASL options"
        if time.monotonic() >= deadline:
            raise BrokerUnreachable(f"cannot reach {where}. {advice}")
        await asyncio.sleep(0.2)


def ensure_topics(settings: KafkaSettings, only: Collection[str] | None = None, timeout_s: float = 10) -> int:
    """Create the missing topics, or those of `only`, and return the frames topic's number of partitions.

    A frame's outputs and its checkpoint go to the partition of the same number, so the other topics
    follow the frames topic. Nothing else about an existing topic is changed.
    It blocks: call it from a thread that has no running event loop.
    """
    configs = _topic_configs(settings)
    others = [name for name in (configs if only is None else only) if name != settings.frames_topic]
    asyncio.run(_wait_for_answer(settings, timeout_s))
    connect: Any = KafkaAdminClient  # The type stubs that pyright bundles describe kafka-python 2.
    with explained(settings), connect(**settings.client_args()) as admin:
        replication = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
        existing = set(admin.list_topics())

        def create(names: list[str], partitions: int) -> dict[str, int]:
            # With three copies a write needs two, so one broker may fail with no loss and no stop.
            in_sync = {"min.insync.replicas": str(2 if replication > 2 else 1)}
            shape = {"num_partitions": partitions, "replication_factor": replication}
            missing = {
                name: shape | {"configs": configs[name] | in_sync} for name in names if name not in existing
            }
            if missing:
                _raise_unless_raced(admin.create_topics(missing, raise_errors=False))
            admin.wait_for_topics(names, timeout_ms=30_000)
            return {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics(names)}

        partitions = create([settings.frames_topic], settings.partitions)[settings.frames_topic]
        for name, count in (create(others, partitions) if others else {}).items():
            if count < partitions:
                log.warning(
                    "growing %s from %d to %d partitions, to follow the frames", name, count, partitions
                )
                with suppress(kafka_errors.InvalidPartitionsError):  # Another worker was first.
                    admin.create_partitions({name: partitions})
    return partitions


def _raise_unless_raced(created: dict) -> None:
    for topic in created["topics"]:
        if topic["error_code"] not in (0, kafka_errors.TopicAlreadyExistsError.errno):
            raise PitchpulseError(f"cannot create the topic {topic['name']}: {topic['error_message']}")


def _topic_configs(settings: KafkaSettings) -> dict[str, dict[str, str]]:
    retention = {"retention.ms": str(round(settings.retention_hours * 3_600_000))}
    # The broker's clock stamps each frame. Latency then runs from its arrival in Kafka, and a producer
    # that stamps an old match with its own date cannot make retention delete it at once.
    frames = retention | {"message.timestamp.type": "LogAppendTime"}
    # The worker gives each output its frame's stamp, so that any reader can tell how late it is.
    outputs = retention | {"message.timestamp.type": "CreateTime"}
    checkpoints = {
        "cleanup.policy": "compact",
        "max.message.bytes": str(MAX_CHECKPOINT_BYTES),
        # Only closed segments are compacted, so they are kept short.
        "segment.bytes": str(2 * MAX_CHECKPOINT_BYTES),
        "segment.ms": "600000",
    }
    return {
        settings.frames_topic: frames,
        **dict.fromkeys(output_topics(settings), outputs),
        settings.checkpoints_topic: checkpoints,
    }
