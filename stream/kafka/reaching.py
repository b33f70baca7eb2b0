"""Reaching Kafka, and saying plainly why it cannot be used."""

import asyncio
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from aiokafka import errors as aiokafka_errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest
from kafka import errors as kafka_errors

from ...errors import PitchpulseError
from .settings import KafkaSettings


class BrokerUnreachable(PitchpulseError):
    """Kafka does not answer. Unlike a refused login, this may pass."""


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """Turn kafka-python's errors into ours."""
    try:
        yield
    except kafka_errors.KafkaError as error:
        if isinstance(error, kafka_errors.KafkaTimeoutError) or error.retriable:
            raise BrokerUnreachable(f"Kafka at {settings.broker} does not answer: {error}") from error
        raise PitchpulseError(f"Kafka at {settings.broker} refused: {error}") from error


def create_no_topics(cluster: Any) -> None:
    """kafka-python takes this setting, but does not pass it on to a client's view of the cluster."""
    cluster.config["allow_auto_create_topics"] = False


async def count_brokers(settings: KafkaSettings, timeout_s: float) -> int:
    """Wait for Kafka to answer. Do this before using kafka-python.

    To that, no broker, a bad certificate and a wrong password are all the same timeout, and each one leaves a
    thread behind.
    """
    deadline, args = time.monotonic() + timeout_s, settings.client_args()
    where, addresses = f"Kafka at {settings.broker}", args.pop("bootstrap_servers")
    while True:
        advice = "Start one with `pitchpulse broker`, or check --broker"
        for host, _, port in (address.rpartition(":") for address in addresses):
            try:
                connection = await create_conn(host.strip("[]"), int(port), request_timeout_ms=5000, **args)
                with closing(connection):
                    # A broker that wants a login hangs up here.
                    reply: Any = await connection.send(MetadataRequest([]))
                if reply.brokers:
                    return len(reply.brokers)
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
            except aiokafka_errors.UnsupportedSaslMechanismError, aiokafka_errors.IllegalSaslStateError:
                raise PitchpulseError(f"{where} offers no SASL with {settings.sasl_mechanism}") from None
            except ConnectionRefusedError, socket.gaierror:
                pass
            except OSError, aiokafka_errors.KafkaError:
                advice = "If it is running, check --broker, --tls, --cert-file and the SASL options"
        if time.monotonic() >= deadline:
            raise BrokerUnreachable(f"cannot reach {where}. {advice}")
        await asyncio.sleep(0.2)
