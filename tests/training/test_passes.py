"""The pass model, from the files that users give to the readings that the engine serves."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.moves import Move
from support.scenes import lines_of, play, sample_lines
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.passes import load_pass_model
from pitchpulse.models.value import WEIGHTS
from pitchpulse.stream import Engine
from pitchpulse.training.data.sources import read_passes


def passes(*arguments):
    printed = CliRunner().invoke(app, ["passes", *map(str, arguments)], catch_exceptions=False).stdout
    return {line[:42].strip(): line[42:].split() for line in printed.splitlines()}


def table(path, count=900, **changes):
    """Players who always pass to the team-mate furthest back, and fail if that is far off."""
    random = np.random.default_rng(0)
    att, defence = random.uniform(-30, 30, (2, count, 6, 2))
    target = 1 + att[:, 1:, 0].argmin(axis=1)
    complete = np.linalg.norm(att[np.arange(count), target] - att[:, 0], axis=1) < 40
    defence[:, 0] = 50, 0
    rows = np.arange(count)
    columns = {"match": rows % 3, "period": [1] * count, "possession": rows, "seconds": rows}
    for axis, name in enumerate("xy"):
        columns[f"ball_{name}"] = att[:, 0, axis]
        columns[f"att_{name}"], columns[f"def_{name}"] = att[..., axis].tolist(), defence[..., axis].tolist()
    columns |= {"carrier": [0] * count, "complete": complete}
    columns["target"] = pa.array(target, mask=~complete & (rows % 3 > 0))
    pq.write_table(pa.table(columns | changes), path)
    return path


def test_a_model_learns_a_teams_habits_and_the_engine_serves_it(tmp_path):
    data = table(tmp_path / "t.parquet")
    scores = passes("evaluate", data, "--batches", 150)
    assert (
        float(scores["target ranked first"][0])
        > 0.8
        > float(passes("evaluate", data, "--model", "default")["target ranked first"][0])
    )
    assert float(scores["completion AUC, given the target"][0]) > 0.9
    assert "target ranked first" in passes("train", data, "-o", tmp_path / "ours.onnx", "--batches", 150)
    move = Move(
        h0=(-14, 3), h1=(-9, -20), h2=(-8, -7), h3=(-7, 8), h4=(-6, 21), h5=(0, -12), h6=(1, 9), h7=(-2, 13)
    )
    reading = play(move.messages, Engine(players_hz=5, pass_model=str(tmp_path / "ours.onnx"))).readings[-1]
    assert max(reading.players, key=lambda one: one.pass_likely or 0).player == "h0"


def test_passes_are_read_from_a_match_file(tmp_path):
    (tmp_path / "m.jsonl").write_bytes(
        b"\n".join(lines_of(Move("h5").kick("h9").wait(1).kick("a6").wait(1).messages))
    )
    found = read_passes([str(tmp_path / "m.jsonl")], print)
    assert found.complete.tolist() == [True, False] and found.target[1] == -1
    assert found.states["players"]["x"][0, 0, found.target[0]] == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"carrier": [9] * 900}, "row 1 has a pass whose carrier"),
        ({"target": [0] * 900}, "whose target is its carrier"),
        ({"complete": [True] * 900}, "0 failed"),
    ],
)
def test_unfit_passes_are_refused(tmp_path, changes, message):
    with pytest.raises(PitchpulseError, match=message):
        passes("train", table(tmp_path / "t.parquet", **changes), "-o", tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()


@pytest.mark.parametrize("name", ["default.onnx", "shot_xg.onnx", "shot_simulator.json", "missing.onnx"])
def test_a_file_that_is_no_pass_model_is_refused(name):
    with pytest.raises(PitchpulseError, match="cannot use the pass model"):
        load_pass_model(str(WEIGHTS / name))


def test_the_chances_of_the_samples_passes_are_about_right():
    sent = [one for one in play(sample_lines()).events if one.event == "pass" and one.target]
    chance, complete = np.array([(one.chance, one.complete) for one in sent]).T
    assert len(sent) > 400 and chance.mean() == pytest.approx(complete.mean(), abs=0.06)
    assert complete[chance > 0.85].mean() > complete[chance < 0.6].mean() + 0.25
