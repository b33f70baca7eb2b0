"""TLS and SASL, against a real broker."""

import json
import logging
from dataclasses import replace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient
from kafka.admin import UserScramCredentialUpsertion
from support.processes import free_port, http_get, read_topic

from pitchpulse.errors import PitchpulseError
from pitchpulse.stream.broker.local import LocalBroker
from pitchpulse.stream.kafka.reaching import BrokerUnreachable
from pitchpulse.stream.kafka.settings import SASL_MECHANISMS, KafkaSettings
from pitchpulse.stream.kafka.topics import ensure_topics

PASSWORD = "a throwaway-pass,word=1"


def pkcs8(certificate, password=None):
    """Kafka reads no other form of key."""
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    lock = (
        serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    )
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """Settings for each way in: the three SASL mechanisms over TLS, and a client certificate."""
    folder, authority = tmp_path_factory.mktemp("secure"), trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("studio")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "server.pem").write_bytes(pkcs8(server) + server.cert_chain_pems[0].bytes())
    (folder / "client.pem").write_bytes(client.cert_chain_pems[0].bytes())
    (folder / "client.key").write_bytes(pkcs8(client, PASSWORD))
    modules, listener = "org.apache.kafka.common.security", "listener.name.sasl_ssl"
    plain = f'{modules}.plain.PlainLoginModule required user_tv="{PASSWORD}";'
    scram = f"{modules}.scram.ScramLoginModule required;"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(SASL_MECHANISMS),
        f"{listener}.plain.sasl.jaas.config": plain,
        f"{listener}.scram-sha-256.sasl.jaas.config": scram,
        f"{listener}.scram-sha-512.sasl.jaas.config": scram,
    }
    ports = {"SASL_SSL": free_port(), "SSL": free_port()}
    with LocalBroker(folder, listeners=ports, properties=properties) as kafka:
        with KafkaAdminClient(bootstrap_servers=kafka.address) as admin:
            for mechanism in SASL_MECHANISMS[1:]:
                user = UserScramCredentialUpsertion("tv", mechanism, PASSWORD)
                assert admin.alter_user_scram_credentials([user]) == {"tv": None}
        ensure_topics(KafkaSettings(broker=kafka.address, partitions=1))
        tls = KafkaSettings(broker=f"127.0.0.1:{ports['SASL_SSL']}", ca_file=folder / "ca.pem")
        ways = {
            name: replace(tls, sasl_mechanism=name, username="tv", password=PASSWORD)
            for name in SASL_MECHANISMS
        }
        ways["certificate"] = replace(
            tls,
            broker=f"127.0.0.1:{ports['SSL']}",
            cert_file=folder / "client.pem",
            key_file=folder / "client.key",
            key_password=PASSWORD,
        )
        yield ways


def test_replay_worker_and_feed_work_over_sasl_and_tls_and_log_no_secret(run, secure, tmp_path):
    (tmp_path / "password").write_text(PASSWORD + "\n")
    worker_port, feed_port, loud = free_port(), free_port(), ("--log-level", "debug")
    worker = run("worker", "--metrics-port", worker_port, *loud, settings=secure["SCRAM-SHA-512"])
    feed = run("feed", "--port", feed_port, "--state", tmp_path / "state", *loud, settings=secure["PLAIN"])
    settings = secure["SCRAM-SHA-256"]
    replay = run(
        *("replay", "sample", "--start", "26:00", "--duration", 2, "--speed", "max", "--log-json", *loud),
        *("--broker", settings.broker, "--ca-file", settings.ca_file, "--sasl-mechanism", "scram-sha-256"),
        *("--username", "tv", "--password-file", tmp_path / "password"),
    )
    assert replay.wait(120) == 0
    worker.wait_until_ready(worker_port)
    assert len(read_topic(secure["certificate"], settings.topic("valuations"), at_least=50)) == 50
    feed.wait_for(lambda: '"2417"' in http_get(feed_port, "/api/matches")[1], "the match to reach the feed")

    assert (worker.stop(), feed.stop()) == (0, 0)
    for process in (worker, feed, replay):
        assert "SASL" in process.output()  # The Kafka client's own log is there, and yet:
        assert "throwaway" not in process.output()
    logged = [json.loads(line) for line in replay.output().splitlines() if not line.startswith("sent ")]
    assert {"time", "level", "logger", "message"} <= logged[0].keys()


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_wrong_password_is_named_and_not_waited_out(secure, mechanism):
    with pytest.raises(PitchpulseError, match="refused the login of 'tv'") as refusal:
        ensure_topics(replace(secure[mechanism], password="wrong"))
    assert not isinstance(refusal.value, BrokerUnreachable)


def test_a_certificate_from_another_authority_or_for_another_name_is_refused(secure):
    good = secure["PLAIN"]
    for bad in (
        replace(good, ca_file=None),
        replace(good, broker=good.broker.replace("127.0.0.1", "localhost")),
    ):
        with pytest.raises(PitchpulseError, match="is not trusted"):
            ensure_topics(bad)


def test_missing_security_options_are_suggested(secure):
    with pytest.raises(BrokerUnreachable, match="--tls"):
        ensure_topics(KafkaSettings(broker=secure["PLAIN"].broker), timeout_s=0)
    with pytest.raises(PitchpulseError, match="SASL"):
        ensure_topics(
            replace(secure["PLAIN"], sasl_mechanism=None, username=None, password=None), timeout_s=0
        )


def test_a_password_is_in_no_repr_and_not_in_kafka_pythons_dump_of_its_settings(secure, caplog):
    for settings in secure.values():
        assert "throwaway" not in f"{settings} {settings!r} {settings.client_args()}"
    with caplog.at_level(logging.DEBUG, "kafka.admin"):
        ensure_topics(secure["SCRAM-SHA-256"])
    assert "sasl_plain_password" in caplog.text
    assert "throwaway" not in caplog.text


def test_a_password_goes_unencrypted_only_on_request():
    login = KafkaSettings(sasl_mechanism="PLAIN", username="tv", password=PASSWORD)
    assert login.client_args()["security_protocol"] == "SASL_SSL"
    assert replace(login, sasl_without_tls=True).client_args()["security_protocol"] == "SASL_PLAINTEXT"
