import pytest
from kafka import KafkaProducer
from support.commands import command, one_nil, rows_of, save
from support.matchday import start_worker
from support.processes import read_topic

from pitchpulse.schema.codec import decode
from pitchpulse.stream.kafka.topics import ensure_topics
from pitchpulse.tracking.archive import read_chunks

OUTPUTS = ("--output", "--phases", "--events", "--players", "--summary")
END = {"event": "match_end"}


def outputs(folder):
    folder.mkdir()
    return [part for option in OUTPUTS for part in (option, folder / f"{option[2:]}.csv")]


def send(settings, topic, messages):
    producer = KafkaProducer(**settings.client_args())
    for key, value in messages:
        producer.send(topic, value, key)
    producer.close()


def send_match(settings, path):
    send(
        settings,
        settings.frames_topic,
        [(path.stem.encode(), line) for line in path.read_bytes().splitlines()],
    )


def test_a_season_valued_by_a_worker_comes_back_as_value_gives_it(run, settings, tmp_path):
    files = [
        save(tmp_path / f"{match}.jsonl", [*one_nil(match), END | {"match": {"id": match}}]) for match in "ab"
    ]
    command("value", files[0], *outputs(tmp_path / "filed"))
    worker = start_worker(run, settings).ready()
    for file in files:
        send_match(settings, file)
    for topic, name in (("valuations", "output"), ("phases", "phases"), ("events", "events")):
        records = read_topic(
            settings, settings.topic(topic), 2 * len(rows_of(tmp_path / f"filed/{name}.csv"))
        )
        send(settings, settings.topic(topic), [(one.key, one.value) for one in records[-3:] + records[:3]])
    assert worker.process.stop() == 0

    frames = tmp_path / "frames.jsonl.gz"
    assert (
        run(
            "export", "--match", "a", *outputs(tmp_path / "kafka"), "--frames", frames, settings=settings
        ).wait(90)
        == 0
    )
    for path in (tmp_path / "filed").iterdir():
        assert rows_of(tmp_path / "kafka" / path.name) == rows_of(path), path.name
    lines = [line for chunk in read_chunks(str(frames)) for line in chunk.lines]
    assert [*map(decode, lines)] == [*map(decode, files[0].read_bytes().splitlines())]

    assert run("export", "--all", "--summary", tmp_path / "s.csv", settings=settings).wait(90) == 0
    teams = [row for row in rows_of(tmp_path / "s.csv") if row["level"] == "season_team"]
    assert [(row["team_name"], row["matches"], row["score_for"]) for row in teams] == [
        ("City", "2", "0"),
        ("Rovers", "2", "2"),
    ]


@pytest.mark.parametrize("match", ["a", "unknown"])
def test_a_match_with_no_valuations_is_an_error_and_writes_nothing(run, settings, tmp_path, match):
    ensure_topics(settings)
    send_match(settings, save(tmp_path / "a.jsonl", one_nil("a")))
    export = run("export", "--match", match, "-o", tmp_path / "v.csv", settings=settings)
    assert export.wait(90) == 1
    assert f"has nothing of {match}" in export.output()
    assert not (tmp_path / "v.csv").exists()
