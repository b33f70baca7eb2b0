"""Official events as labels, fine-tuning, and what is fitted to real actions and to travelling balls."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec import structs
from scipy.special import expit
from support.scenes import lines_of, sample_lines, scene, ticks
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.race import Race, claims_of
from pitchpulse.models.value import load_model
from pitchpulse.schema.codec import event_time
from pitchpulse.schema.outcomes import Zones
from pitchpulse.stream import Engine
from pitchpulse.training.data.actions import read_actions
from pitchpulse.training.data.dataset import KEPT, UNKNOWN
from pitchpulse.training.data.matches import read_match_file
from pitchpulse.training.shots import real_shots
from pitchpulse.training.shots.games import ESTIMATED
from pitchpulse.training.shots.simulator import strikes
from pitchpulse.training.shots.situations import match_shots, usual_heads, usual_targets
from pitchpulse.training.value.race import fit_race
from pitchpulse.training.value.rates import fit_rates, terms_of


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)


def written(path, messages):
    path.write_bytes(b"\n".join(lines_of(messages)))
    return str(path)


def with_shots(path, change=lambda shot: shot):
    """Part of the sample, with a made-up shot at the first high value of each attack."""
    lines, messages, phases = sample_lines()[:12_000], [], set()
    for line, valuation in zip(lines, Engine().process(lines).valuations, strict=True):
        messages.append(line)
        if valuation.carrier and valuation.threat > 0.4 and valuation.phase not in phases:
            phases.add(valuation.phase)
            shot = {
                "event": "shot",
                "match": {"id": "2417"},
                "team": valuation.team,
                "timestamp": valuation.timestamp,
            }
            messages.append(change(shot))
    return written(path, messages), len(phases)


def test_official_events_label_threat_and_goal(tmp_path):
    frames = [scene(t, ball=(2 * t, 5.0)) for t in ticks(0, 20)]
    shot = {"event": "shot", "match": {"id": "m"}, "team": "home", "frame_id": 300}
    goal = shot | {"event": "goal", "frame_id": 450}
    told = []
    data = read_match_file(written(tmp_path / "m.jsonl", [*frames, shot, goal]), Zones(), tell=told.append)
    seconds = data.states["ball"]["x"] / 2
    for column, span in ((0, (2, 18)), (3, (3, 18))):
        assert np.quantile(seconds[data.labels[:, column] == 1], (0, 1)) == pytest.approx(span)
    assert told == ["match m: 1 of 1 shots match the play", "match m: 1 of 1 goals match the play"]
    goals_alone = read_match_file(written(tmp_path / "g.jsonl", [*frames, goal]), Zones())
    assert np.isnan(goals_alone.labels[:, 0]).all() and goals_alone.labels[:, 3].any()


def test_train_counts_the_labels_and_gives_a_held_out_score(tmp_path):
    path, shots = with_shots(tmp_path / "m.jsonl")
    result = train(path, "-o", tmp_path / "m.onnx", "--batches", 30)
    assert shots > 8 and f"{shots} of {shots} shots match the play" in result.stderr
    assert "without 2417 part 3" in result.stdout and "ball position" in result.stdout
    assert load_model(str(tmp_path / "m.onnx")).outcomes == ("threat", "final25", "goal18", "goal")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda shot: shot | {"team": "home" if shot["team"] == "away" else "away"}, "home and away swapped"),
        (lambda shot: shot | {"timestamp": shot["timestamp"].replace("T17", "T16")}, "on the frames' clock"),
    ],
)
def test_labels_that_are_plainly_wrong_are_refused(tmp_path, change, message):
    with pytest.raises(PitchpulseError, match=message):
        train(with_shots(tmp_path / "m.jsonl", change)[0], "-o", tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()


def test_tuning_keeps_what_the_data_cannot_teach_and_follows_what_it_can(tmp_path):
    path = written(tmp_path / "m.jsonl", sample_lines()[20_000:26_000])
    result = train(path, "--from", "default", "-o", tmp_path / "t.onnx", "--batches", 60)
    base, tuned = load_model("default"), load_model(str(tmp_path / "t.onnx"))
    assert tuned.outcomes == base.outcomes and tuned.metadata.settings["from"] == base.name in result.stdout
    data = read_match_file(path, Zones())
    data = data.take(~data.in_flight & np.isfinite(data.labels[:, 1]))
    before, after = base.predict(data.states), tuned.predict(data.states)
    assert np.abs(after - before)[:, 0].mean() < 0.005
    assert np.mean((after[:, 1] - data.labels[:, 1]) ** 2) < np.mean((before[:, 1] - data.labels[:, 1]) ** 2)
    with pytest.raises(PitchpulseError, match="cannot be tuned"):
        train(path, "--from", "paper", "-o", tmp_path / "p.onnx")


def test_the_race_that_is_fitted_to_one_half_foretells_the_other():
    data = read_match_file("sample", Zones())
    first = data.seconds < event_time(json.loads(sample_lines()[0])["timestamp"]) + 55 * 60
    unseen = data.take(~first & (data.fate != UNKNOWN))

    def brier(race):
        return np.mean(
            (claims_of(unseen.states, race.record())["chance"].sum(axis=1) - (unseen.fate == KEPT)) ** 2
        )

    start = structs.replace(Race(), top_speed=4.0)
    assert brier(fit_race(data.take(first), start, np.random.default_rng(0))) < min(0.14, brier(start) - 0.02)


def actions_table(path, game=ESTIMATED):
    """Shots from the simulator, and other actions whose rates are known."""
    rng = np.random.default_rng(0)
    shots = match_shots(6000, rng)
    head = usual_heads(shots.ball, rng)
    struck = strikes(game, shots, usual_targets(game, head, rng), rng, head=head)
    blocked, n = rng.random(6000) < struck["blocked"], 30_000
    row = np.array(["low", "mid", "high"])[(struck["end_z"] // 0.813).clip(0, 2).astype(int)]
    zone = np.char.add(np.where(struck["goal"] < 0, "out_", ""), row)
    zone = np.char.add(zone, np.where(abs(struck["end_y"]) < 1.22, "_centre", "_left"))
    kind = rng.choice(["pass", "corner", "free_kick", "throw_in", "goal_kick", "penalty"], n)
    x, draw = np.where(kind == "penalty", 41.5, rng.uniform(-45, 45, n)), rng.random(n)
    shot_rate = np.where(kind == "corner", 0.3, expit(x / 15 - 2))
    scored = ~blocked & (rng.random(6000) < struck["goal"])
    table = {
        "kind": ["shot"] * 6000 + kind.tolist(),
        "zone": zone.tolist() + [None] * n,
        "x": np.r_[shots.ball[:, 0], x],
        "y": np.r_[shots.ball[:, 1], np.zeros(n)],
        "head": np.r_[head, np.zeros(n, bool)],
        "blocked": np.r_[blocked, np.zeros(n, bool)],
        "scored": np.r_[scored, (kind == "penalty") & (draw < 0.75)],
        "shot_10s": np.r_[np.ones(6000, bool), draw < shot_rate],
        "goal_15s": np.r_[scored, draw < shot_rate / 10],
    }
    pq.write_table(pa.table(table), path)
    return path


def test_rates_are_read_from_a_table_of_actions(tmp_path):
    rates = fit_rates(read_actions(actions_table(tmp_path / "a.parquet")))
    x = np.array([-20.0, 10, 30])
    terms = terms_of(x, 0 * x)
    assert expit(terms @ rates.set_pieces["corner"][0]) == pytest.approx(0.3, abs=0.02)
    assert expit(terms @ rates.set_pieces["free_kick"][0]) == pytest.approx(expit(x / 15 - 2), abs=0.04)
    assert expit(terms @ rates.conversion)[0] == pytest.approx(0.1, abs=0.04)


def test_the_simulator_is_fitted_towards_the_shots_that_it_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(real_shots, "_EVIDENCE", 0.5)
    wild = ESTIMATED._replace(aim_error_rad=0.16)
    real = real_shots.RealShots(read_actions(actions_table(tmp_path / "a.parquet", wild)))
    assert real_shots.fit_game(real, np.random.default_rng(0), rounds=8)["aim_error_rad"] > 0.115


def test_a_table_that_is_not_one_of_actions_is_refused(tmp_path):
    pq.write_table(pa.table({"kind": ["shot"], "x": [1.0]}), tmp_path / "a.parquet")
    with pytest.raises(PitchpulseError, match=r"a\.parquet: it has no column zone, y"):
        read_actions(tmp_path / "a.parquet")
