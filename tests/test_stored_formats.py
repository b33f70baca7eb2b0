"""What a release has stored opens in every later one. Never rewrite a file in tests/stored: add another.

0.1.0 wrote these with the model `trained.onnx`, in a phase of the sample that had reached the last 25 m and
had a shot on show. A second match was at half time. The .jsonl files are each topic's next messages.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from support.scenes import sample_lines

from pitchpulse.feed.state.hub import Hub
from pitchpulse.feed.state.settings import SettingsStore
from pitchpulse.models.value import load_model
from pitchpulse.schema.outcomes import OUTCOME_NAMES
from pitchpulse.schema.outputs import PhaseEvent, Rejection, Valuation
from pitchpulse.stream import Engine
from pitchpulse.stream.worker import checkpoints
from pitchpulse.stream.worker.partition import Partition

STORED = Path(__file__).parent / "stored" / "0.1.0"
MODEL = load_model(str(STORED / "trained.onnx"))


def lines(topic):
    return (STORED / f"{topic}.jsonl").read_bytes().splitlines()


def from_snapshot():
    engine = Engine(MODEL)
    engine.restore((STORED / "snapshot.bin").read_bytes())
    return engine


def from_checkpoint():
    partition = Partition.restored(
        0, Engine(MODEL), checkpoints.decode((STORED / "checkpoint.bin").read_bytes())
    )
    assert partition.offset == 7100
    assert {(one.match, one.in_break) for one in partition.activity.values()} == {
        ("2417", False),
        ("resting", True),
    }
    return partition.engine


def stored_again():
    engine = Engine(MODEL)
    engine.restore(from_snapshot().snapshot())
    return engine


def has_all_of(ours, theirs):
    """A later release may add fields."""
    if isinstance(theirs, dict):
        return all(has_all_of(ours[name], value) for name, value in theirs.items())
    return ours == theirs


@pytest.mark.parametrize("opened", [from_snapshot, from_checkpoint, stored_again])
def test_a_phase_carries_on_with_the_same_values_deltas_and_events(opened):
    engine = opened()
    assert {(one.match, one.run, one.in_break) for one in engine.matches()} == {
        ("2417", None, False),
        ("resting", "r1", True),
    }
    results = engine.process(lines("frames"))
    theirs = [json.loads(line) for line in lines("valuations")]
    assert theirs[0]["shot"] and theirs[0]["phase"] < theirs[0]["seq"]
    for ours, stored in zip(results.valuations[:7], theirs, strict=False):
        assert (ours.seq, ours.phase, ours.carrier) == (stored["seq"], stored["phase"], stored["carrier"])
        assert ours.swing == pytest.approx(stored["swing"], abs=2e-4)  # Another CPU may round otherwise.
        assert msgspec.to_builtins(ours.delta) == pytest.approx(stored["delta"] | {"goal": None}, abs=2e-4)
    assert has_all_of(json.loads(msgspec.json.encode(results.valuations[0].shot)), theirs[0]["shot"])

    zone, end = (json.loads(line) for line in lines("phases")[:2])
    assert [(one.event, one.seq) for one in results.phases[:2]] == [
        ("zone", zone["seq"]),
        ("end", end["seq"]),
    ]
    ours = msgspec.to_builtins(results.phases[1])
    assert has_all_of(ours, {name: end[name] for name in ("phase", "start", "duration_s", "zones", "reason")})
    assert [reject.cause for reject in results.rejects] == ["not_json"]


def test_a_checkpoint_of_a_model_that_is_gone_keeps_its_tracking_and_ends_its_phase():
    """It was taken after the sample's first 500 frames."""
    stored = checkpoints.decode((STORED / "checkpoint-older-model.bin").read_bytes())
    partition, undisturbed = Partition.restored(0, Engine(), stored), Engine()
    last = undisturbed.process(sample_lines()[:500]).valuations[-1]
    ours, theirs = (engine.process(sample_lines()[500:800]) for engine in (partition.engine, undisturbed))
    assert [(v.seq, v.status, v.team, v.carrier) for v in ours.valuations] == [
        (v.seq, v.status, v.team, v.carrier) for v in theirs.valuations
    ]
    assert (ours.phases[0].phase, ours.phases[0].reason) == (last.phase, "model_change")


def test_a_trained_model_keeps_its_name_and_what_it_says_of_itself():
    assert MODEL.name == json.loads(lines("valuations")[0])["model"]
    assert (MODEL.outcomes, MODEL.metadata.encoder) == (OUTCOME_NAMES[:3], "situation/1")
    assert MODEL.metadata.data[0].states == 6583


@pytest.mark.parametrize(
    ("topic", "kind"), [("valuations", Valuation), ("phases", PhaseEvent), ("rejects", Rejection)]
)
def test_each_topics_messages_open_whole(topic, kind):
    for line in lines(topic):
        assert has_all_of(
            json.loads(msgspec.json.encode(msgspec.json.decode(line, type=kind))), json.loads(line)
        )


def test_the_feed_airs_the_stored_messages():
    hub = Hub(now=lambda: 100.0)
    for topic, add in (
        ("frames", hub.add_frame),
        ("phases", hub.add_phase),
        ("valuations", hub.add_valuation),
    ):
        for line in lines(topic)[:40]:
            add(line, 100.0)
    view = hub.view("2417")
    assert view.state == "on_air" and view.moment.positions
    assert [bar.minute for bar in view.run.history.bars(100.0)] == [18, 19]
    assert view.run.history.top_phases(100.0)[0].duration_s == 38.1


def test_the_feeds_settings_open_whole_and_stay_so_when_saved(tmp_path):
    path = shutil.copy(STORED / "feed-settings.json", tmp_path / "feed.json")
    for _ in range(2):
        store = SettingsStore(path)
        settings = store.settings("2417")
        assert (settings.swapped, settings.delay_s("main"), settings.delay_s("stadium")) == (True, 2.5, 0.4)
        assert store.settings("Ünï/côdé").hidden
        assert store.view_key == json.loads((STORED / "feed-settings.json").read_bytes())["view_key"]
