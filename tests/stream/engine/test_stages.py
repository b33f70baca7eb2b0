"""A stage, a topic, a field or an outcome is added in one place."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import odometer, processes
from support.matchday import QUICK, Play, check_topic, final_whistle, start_worker  # noqa: F401
from support.scenes import lines_of, play, players, real, sample_lines, values
from support.states import tracked_states

import pitchpulse
from pitchpulse.schema.topics import OUTPUT_TOPICS
from pitchpulse.stream import Engine
from pitchpulse.stream.engine import snapshot
from pitchpulse.stream.engine.stages import STAGES
from pitchpulse.tracking.memory import Memory
from pitchpulse.tracking.open_matches import OpenMatches
from pitchpulse.tracking.states import ATTACK, NOBODY, in_view
from pitchpulse.tracking.tracker import Tracker


@contextmanager
def odometer_added():
    STAGES.append(odometer.Odometer)
    OUTPUT_TOPICS.append(odometer.TOPIC)
    try:
        yield
    finally:
        STAGES.pop()
        OUTPUT_TOPICS.pop()


def readings(results):
    return results.topics["odometer"].messages


def test_a_new_stages_messages_survive_a_snapshot_and_it_changes_no_other():
    lines = sample_lines()[:1000]
    without = play(lines)
    with odometer_added():
        whole, before, after = play(lines), Engine(), Engine()
        first = before.process(lines[:333])
        after.restore(before.snapshot())
        assert readings(first) + readings(after.process(lines[333:])) == readings(whole)
    assert len(readings(whole)) > 50 and readings(whole)[-1].ball_m > 100
    assert (whole.valuations, whole.phases) == (without.valuations, without.phases)


def test_a_new_stages_messages_survive_kill_9(run, settings, monkeypatch):
    monkeypatch.setattr(processes, "PITCHPULSE", [sys.executable, "-P", odometer.__file__])
    match_day, worker = Play(settings, matches=4), start_worker(run, settings, *QUICK).ready()
    match_day.kick_off()
    worker.wait_for_work(400)
    worker.process.kill()
    start_worker(run, settings, *QUICK).ready().wait_for_work(200)
    match_day.full_time()
    with odometer_added():
        expected = readings(match_day.expected())
    assert len(expected) > 40
    check_topic(settings, settings.topic("odometer"), expected)


def test_a_snapshot_opens_with_a_stage_more_or_less():
    lines, plain = sample_lines()[:600], Engine()
    plain.process(lines[:300])
    with odometer_added():
        richer = Engine()
        richer.restore(plain.snapshot())
        later = richer.process(lines[300:450])
    assert readings(later)[0].seq == [v for v in later.valuations if v.status == "live"][9].seq
    plain.restore(richer.snapshot())
    assert values(plain.process(lines[450:])) == values(play(lines))[450:]


def test_a_stored_field_is_found_by_name_and_a_new_one_gets_its_default():
    old = Memory([("gone", "f8"), ("kept", "i2"), ("grown", "i2", (2,)), ("ball", [("x", "f4")])])
    old.open([0, 1])
    old.records[1] = (1.5, 7, (8, 9), (2.5,))
    new = Memory(
        [("ball", [("y", "f8"), ("x", "f8")]), ("added", "f8"), ("grown", "i8", (3,)), ("kept", "i8")],
        added=0.25,
        grown=-1,
    )
    snapshot.unpack(snapshot.pack(old, [1]), new, 1)
    (record,) = new.records
    assert (record["kept"], record["added"], record["grown"].tolist()) == (7, 0.25, [8, 9, -1])
    assert record["ball"].tolist() == (0, 2.5)


def test_a_fourth_outcome_is_one_entry_in_the_list(tmp_path):
    root = Path(pitchpulse.__file__).parent
    for name in ("schema", "tracking", "encoders", "models", "stream", "exports"):
        shutil.copytree(
            root / name, tmp_path / "pitchpulse" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for module in root.glob("*.py"):
        shutil.copy(module, tmp_path / "pitchpulse")
    outcomes = tmp_path / "pitchpulse/schema/outcomes.py"
    added = 'OUTCOMES += (Outcome("corner", "Corner", "", "", horizon_s=20.0),)\nOUTCOME_NAMES ='
    outcomes.write_text(outcomes.read_text().replace("OUTCOME_NAMES =", added))
    engine = Engine()
    engine.process(sample_lines()[:500])
    (tmp_path / "snapshot").write_bytes(engine.snapshot())
    (tmp_path / "frames").write_bytes(b"\n".join(sample_lines()[500:510]))
    code = """if True:
        from pathlib import Path
        from pitchpulse.exports.tables import phase_writer
        from pitchpulse.stream import Engine
        engine = Engine()
        engine.restore(Path("snapshot").read_bytes())
        last = engine.process(Path("frames").read_bytes().splitlines()).valuations[-1]
        end = engine.finish().phases
        with phase_writer(Path("phases.csv")) as write:
            write(end)
        print(last.corner, end[0].peak.corner, last.delta.threat)"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    delta = engine.process(sample_lines()[500:510]).valuations[-1].delta.threat
    assert done.stdout.split() == ["None", "None", str(delta)], done.stderr
    assert "peak_corner" in (tmp_path / "phases.csv").read_text()


def test_each_player_of_a_state_can_be_traced_to_the_feeds_id():
    frames = real(50)
    batch = OpenMatches().read(lines_of(frames))
    states = Tracker(Engine().model.zones).advance(batch).states
    live = [v for v in play(frames).valuations if v.team]
    places = {frame["frame_id"]: {str(p["id"]): p["x"] for p in players(frame)} for frame in frames}
    assert len(live) > 20 and (states["carrier"] != NOBODY).any() and states["height_known"].all()
    for state, used, valuation in zip(states, in_view(states), live, strict=True):
        for player in state["players"][used]:
            x = places[valuation.frame_id][batch.player_id(player["id_at"], player["id_end"])]
            assert player["x"] == pytest.approx(
                valuation.direction * x + 52.5 - state["length_m"] / 2, abs=1e-4
            )
        if state["carrier"] != NOBODY:
            carrier = state["players"][ATTACK, state["carrier"]]
            assert batch.player_id(carrier["id_at"], carrier["id_end"]) == valuation.carrier


def test_a_player_keeps_one_identity_with_or_without_an_id():
    frames = real(300)
    named = tracked_states(lines_of(frames))
    for frame in frames:
        for player in players(frame):
            player["id"] = None
    unnamed = tracked_states(lines_of(frames))
    both = (states["players"]["identity"][in_view(states)].tolist() for states in (named, unnamed))
    pairs = set(zip(*both, strict=True))
    assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs}) == 22
    assert all(a > 0 > b for a, b in pairs)
