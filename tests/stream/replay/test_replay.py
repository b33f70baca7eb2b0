"""`pitchpulse replay` against a real broker."""

import json
import signal
import subprocess
from dataclasses import replace

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from msgspec.structs import replace as replace_fields
from support.processes import PITCHPULSE, environment, free_port, http_get, read_topic, tool, wait_until

from pitchpulse.errors import PitchpulseError
from pitchpulse.stream import Engine
from pitchpulse.stream.kafka.partitioning import partition_of
from pitchpulse.stream.replay.outgoing import Outgoing
from pitchpulse.stream.replay.sender import FrameSender
from pitchpulse.tracking.examples import hawkeye_lines


@pytest.fixture
def match_file(tmp_path):
    path = tmp_path / "match.jsonl"
    path.write_bytes(b"\n".join(hawkeye_lines()))
    return path


def sent(settings, at_least=0):
    return [json.loads(record.value) for record in read_topic(settings, settings.frames_topic, at_least)]


def test_what_is_sent_is_valued_exactly_as_the_file_is(run, settings, match_file):
    with match_file.open("ab") as file:
        file.write(b"\n{broken")
    process = run("replay", match_file, "--speed", "max", "--copies", 2, settings=settings)
    assert process.wait(120) == 0
    assert "match.jsonl:3001: not JSON" in process.output()
    assert "sent 6,000 frames" in process.output()

    records = [record for record in read_topic(settings, settings.frames_topic) if record.key == b"hawkeye-2"]
    replayed = Engine().process([record.value for record in records], [record.key for record in records])
    engine = Engine()
    direct = engine.process(hawkeye_lines())

    def unnamed(messages):
        return [replace_fields(message, match="", run=None) for message in messages]

    assert len(replayed.valuations) == 3000
    assert unnamed(replayed.valuations) == unnamed(direct.valuations)
    assert unnamed(replayed.phases) == unnamed(direct.phases + engine.finish().phases)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_ends_its_match(run, settings, match_file, number):
    process = run("replay", match_file, settings=settings)
    sent(settings, at_least=3)
    process.signal(number)
    assert process.wait(60) == 0
    *frames, last = sent(settings)
    assert len(frames) < 3000
    assert last == {"event": "match_end", "match": {"id": "hawkeye"}, "run": frames[0]["run"]}


def test_a_live_feed_is_forwarded_line_by_line_with_metrics(settings):
    port = free_port()
    argv = [*PITCHPULSE, "replay", "-", "--metrics-port", str(port)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, env=environment(settings), bufsize=0) as process:
        process.stdin.write(b"nonsense\n" + hawkeye_lines()[0] + b"\n")
        assert len(sent(settings, at_least=1)) == 1
        wait_until(lambda: "pitchpulse_replay_confirmed_messages_total 1.0" in http_get(port, "/metrics")[1])
        metrics = http_get(port, "/metrics")[1]
        process.terminate()  # With standard input still open.
        assert process.wait(60) == 0
    assert sent(settings)[-1]["event"] == "match_end"
    assert "pitchpulse_replay_bad_lines_total 1.0" in metrics
    subprocess.run([tool("promtool"), "check", "metrics"], input=metrics, text=True, check=True)


def test_a_match_goes_to_the_partition_that_any_standard_producer_chooses(settings):
    with KafkaProducer(**settings.client_args()) as producer:
        for match in ("m1", "2417", "Köln", "a-1", "a-2", "a-3"):
            stored = producer.send(settings.frames_topic, b"{}", match.encode()).get(60)
            assert stored.partition == partition_of(match, 3)


def test_a_refused_message_fails_the_replay(run, settings, match_file):
    settings = replace(settings, prefix=settings.prefix + "-small")
    with KafkaAdminClient(**settings.client_args()) as admin:
        admin.create_topics({settings.frames_topic: {"configs": {"max.message.bytes": "200"}}})
    process = run("replay", match_file, settings=settings)
    assert process.wait(120) == 1
    assert "did not confirm" in process.output()


def test_a_restart_of_kafka_loses_nothing_and_a_longer_outage_is_an_error(own_broker, settings):
    settings = replace(settings, broker=own_broker.address)
    messages = [Outgoing(0, "m", "r", "frame", number, b"%d" % number) for number in range(200)]
    impatient = FrameSender(settings, patience_s=1)
    with FrameSender(settings) as sender:
        for outgoing in messages[:100]:
            sender.send(outgoing)
        own_broker.stop()
        for outgoing in messages[100:]:
            sender.send(outgoing)
        with pytest.raises(PitchpulseError, match="did not confirm 2 messages"), impatient:
            impatient.send(messages[0]._replace(match="other"))
        own_broker.start()
    assert sent(settings)[:-1] == list(range(200))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["missing.jsonl"], "missing.jsonl"),
        (["sample", "--speed", "0"], "above 0"),
        (["-", "--fps", "25"], "live feed"),
    ],
)
def test_a_mistake_is_named_before_kafka_is_asked(run, settings, args, message):
    process = run("replay", *args, settings=replace(settings, broker=f"127.0.0.1:{free_port()}"))
    assert process.wait(60) != 0
    assert message in process.output()
    assert "Traceback" not in process.output()
