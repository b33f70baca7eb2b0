"""A real Kafka broker, and pitchpulse commands as processes."""

import uuid

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Shared by every test, so never stop it: see `own_broker`."""
    from pitchpulse.stream.broker.local import LocalBroker

    kafka = LocalBroker(tmp_path_factory.mktemp("broker"))
    kafka.start()
    yield kafka
    kafka.kill()


@pytest.fixture
def own_broker(tmp_path):
    """A running broker that the test may stop, kill and start again on the same port and data."""
    from pitchpulse.stream.broker.local import LocalBroker

    kafka = LocalBroker(tmp_path / "broker")
    kafka.start()
    yield kafka
    kafka.kill()


@pytest.fixture
def settings(broker):
    """Fresh, empty topics of three partitions on the shared broker."""
    from pitchpulse.stream.kafka.settings import KafkaSettings
    from pitchpulse.stream.kafka.topics import ensure_topics

    fresh = KafkaSettings(broker=broker.address, prefix=f"test-{uuid.uuid4().hex[:8]}", partitions=3)
    ensure_topics(fresh, timeout_s=60)
    return fresh


@pytest.fixture
def run(tmp_path):
    """`run("worker", "--model", "paper", settings=settings)` starts a command that ends with the test."""
    from support.processes import Process

    started = []

    def start(*args, settings=None, env=None):
        started.append(Process(args, tmp_path / f"{len(started)}-{args[0]}.log", settings, env))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        print(f"--- {process.log.name}\n{process.output()[-4000:]}")  # Shown when the test fails.
