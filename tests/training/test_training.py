"""`train` and `evaluate`, from the files that users give to the values that the engine serves."""

import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from kloppy import metrica, skillcorner, sportec
from support.scenes import lines_of, sample_lines, scene, ticks
from support.states import motion, tracked_states
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.encoders import pitch, situation
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.value import ValueModel, load_model
from pitchpulse.schema.outcomes import Zones
from pitchpulse.stream import Engine
from pitchpulse.tracking.archive import read_chunks
from pitchpulse.tracking.examples import hawkeye_lines, kloppy_files
from pitchpulse.training import extra
from pitchpulse.training.data import sources
from pitchpulse.training.data.dataset import join
from pitchpulse.training.data.matches import read_match_file
from pitchpulse.training.data.shot_times import ShotTimes
from pitchpulse.training.data.tables import read_table
from pitchpulse.training.evaluation.predictions import leave_each_out
from pitchpulse.training.evaluation.scores import auc
from pitchpulse.training.value.default import DefaultSettings
from pitchpulse.training.value.learner import Learner
from pitchpulse.training.value.paper import PaperSettings

ZONES = ("final25", "goal18")


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def write_lines(path, messages):
    path.write_bytes(b"\n".join(lines_of(messages)))
    return path


def columns(matches="abc"):
    """Made-up possessions of three states, which succeed when the attackers run forward."""
    random, count = np.random.default_rng(0), 180 * len(matches)
    running = np.repeat(random.random(count // 3) < 0.4, 3)
    table = {
        "match": np.repeat([*matches], 180),
        "period": np.ones(count, int),
        "possession": np.arange(count) // 3,
    }
    table |= {
        "seconds": np.arange(count) * 2.0,
        "ball_x": random.uniform(-10, 20, count),
        "ball_y": random.uniform(-30, 30, count),
    }
    for side in ("att", "def"):
        table |= {
            f"{side}_{part}": random.uniform(-size, size, (count, 11))
            for part, size in (("x", 30), ("y", 30), ("vx", 1), ("vy", 1))
        }
    table["att_vx"] += 4 * running[:, None]
    table |= {"threat": running, "final25": running, "final25_seconds_left": 7.0 - 2 * (np.arange(count) % 3)}
    return {name: column.tolist() for name, column in table.items()}


def write_table(path, table):
    pq.write_table(pa.table(table), path)
    return path


@pytest.fixture(scope="module")
def match_file(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("training") / "match.jsonl", sample_lines()[:9000])


@pytest.fixture(scope="module")
def continuous(match_file):
    return read_match_file(str(match_file), Zones())


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "states.parquet", columns())


@pytest.fixture
def attack(tmp_path):
    """Twenty seconds in which home carries the ball from the centre line, at 2 m/s."""
    return write_lines(tmp_path / "attack.jsonl", [scene(t, ball=(2 * t, 5.0)) for t in ticks(0, 20)])


@pytest.mark.parametrize(
    "settings", [DefaultSettings(batches=30), PaperSettings(batches=4, early_stopping=False)]
)
def test_the_engine_gives_the_values_that_pytorch_does(continuous, settings):
    network, content = Learner(continuous, ZONES, settings, Zones()).fit()
    model, lines = ValueModel(content, "trained"), sample_lines()[9000:9400]
    model.smoothing_s = 0
    live = [valuation for valuation in Engine(model).process(lines).valuations if valuation.team]
    states = tracked_states(lines)
    if isinstance(settings, PaperSettings):
        expected = network(torch.from_numpy(pitch.raster(states, 9)), torch.ones(len(live), 1)).clip(0, 1)
    else:
        expected = network(torch.from_numpy(situation.encode(states)))
    served = np.array([(valuation.final25, valuation.goal18) for valuation in live])
    unreached = (served < 1) & (states["carrier"] >= 0)[:, None]
    assert unreached.sum() > 100 and served[unreached].std() > 0.001 and live[0].threat is None
    np.testing.assert_allclose(served[unreached], expected.detach().numpy()[unreached], atol=1e-4)


def test_train_mixes_sources_repeats_with_its_seed_and_records_what_it_used(tmp_path, table, match_file):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = ("--outcomes", "final25, threat", "--goal-m", 20, "--batches", 20, "--seed", seed)
        result = command("train", table, match_file, "-o", tmp_path / f"{name}.onnx", *options)
    a, b, c = ((tmp_path / f"{name}.onnx").read_bytes() for name in "abc")
    assert a == b != c and "of 40 batches" in result.stderr
    metadata = load_model(str(tmp_path / "a.onnx")).metadata
    assert (metadata.encoder, metadata.outcomes, metadata.zones) == (
        "situation/2",
        ("threat", "final25"),
        Zones(25, 20),
    )
    assert [(source.name, source.matches) for source in metadata.data] == [
        ("states.parquet", ("a", "b", "c")),
        ("match.jsonl", ("2417",)),
    ]


def test_the_papers_network_trains_on_one_match_with_early_stopping(tmp_path, match_file):
    command(
        "train",
        match_file,
        "-o",
        tmp_path / "p.onnx",
        "--network",
        "paper",
        "--positions-only",
        "--batches",
        1,
    )
    model = load_model(str(tmp_path / "p.onnx"))
    assert (model.metadata.encoder, model.outcomes) == ("pitch-positions/1", ZONES)


def test_evaluate_finds_what_only_movement_tells_and_writes_tables_and_plots(tmp_path, table):
    result = command("evaluate", table, "-o", tmp_path / "out", "--outcomes", "final25", "--batches", 40)
    with (tmp_path / "out/summary.csv").open() as file:
        rows = {row["model"]: row for row in csv.DictReader(file)}
    assert [*rows] == ["ball x", "ball position", "default", "default positions"]
    assert float(rows["default"]["auc"]) > 0.95 and float(rows["default"]["movement_gain"]) > 0.3
    assert rows["ball x"]["log_loss"] == "" and "default positions" in result.stdout
    for name in ("by_time", "by_depth", "calibration"):
        assert (tmp_path / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "default" in (tmp_path / f"out/{name}.csv").read_text()


@pytest.mark.parametrize(
    "settings", [DefaultSettings(batches=30), PaperSettings(batches=2, episodes=5, early_stopping=False)]
)
def test_a_left_out_match_is_valued_without_its_own_labels(table, settings):
    data, values = read_table(table, Zones()), []
    held = data.match == "a"
    for _ in range(2):
        values.append(leave_each_out(Learner(data, ("final25",), settings, Zones())).values[:, 0])
        data.labels[held] = 1 - data.labels[held]
    assert np.array_equal(values[0][held], values[1][held])
    assert not np.array_equal(values[0][~held], values[1][~held])


def test_evaluate_scores_a_trained_model_and_says_when_it_saw_the_match(tmp_path, match_file):
    result = command("evaluate", match_file, "--model", "default", "-o", tmp_path)
    assert "flatter" in result.stderr and "in flight" in (tmp_path / "steadiness.csv").read_text()
    assert "threat of a travelling ball" in result.stdout
    with (tmp_path / "flight.csv").open() as file:
        bands = [row for row in csv.DictReader(file) if int(row["states"]) > 150]
    assert len(bands) > 4 and all(
        abs(float(row["predicted"]) - float(row["at_next_touch"])) < 0.06 for row in bands
    )


def test_a_model_of_the_first_half_beats_ball_x_in_the_second():
    data = read_match_file("sample", Zones())
    first_half = data.seconds < data.seconds[0] + 55 * 60
    model = ValueModel(
        Learner(data.take(first_half), ZONES, DefaultSettings(batches=300), Zones()).fit()[1], "m"
    )
    unseen = data.take(~first_half & ~data.in_flight & np.isfinite(data.labels[:, 1]))
    labels = unseen.labels[:, 1]
    assert auc(labels, model.predict(unseen.states)[:, 0]) > auc(labels, unseen.states["ball"]["x"])


def test_the_bundled_model_is_steady_in_flight_on_a_match_that_it_never_saw(tmp_path):
    unseen = read_match_file(str(write_lines(tmp_path / "hawkeye.jsonl", hawkeye_lines())), Zones())
    threat = load_model("default").appraise(unseen.states).values[:, 0]
    flying = np.flatnonzero(unseen.in_flight & unseen.unbroken)
    assert len(flying) > 100 and np.quantile(np.abs(threat[flying + 1] - threat[flying]), 0.95) < 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--outcomes", "corner"], "no outcome 'corner'"),
        (["--outcomes", "goal18"], "lacks successes or failures to learn goal18"),
        (["--final-m", "nan"], "from 1 to 100"),
        (["-o", "model.pt"], "must end in .onnx"),
        (["states.parquet"], "the match a is in both"),
        (["open:statsbomb"], "no open data set"),
        (["open:idsse:../x"], "has no match"),
    ],
)
def test_train_refuses_with_the_cause_and_writes_nothing(tmp_path, monkeypatch, table, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PitchpulseError, match=message):
        command("train", table, "-o", "m.onnx", *arguments)
    assert [*tmp_path.iterdir()] == [table]


def test_without_pytorch_the_message_points_to_the_cpu_build(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None if name == "torch" else name)
    with pytest.raises(PitchpulseError, match=r"torch cannot be found.*CPU build"):
        command("train", "sample", "-o", tmp_path / "m.onnx")


def test_a_table_reads_the_same_in_any_order(tmp_path, table):
    backwards = write_table(
        tmp_path / "back.parquet", {name: column[::-1] for name, column in columns().items()}
    )
    first, second = read_table(table, Zones()), read_table(backwards, Zones())
    assert len(first.starts) == 180 and len(join([first, second]).starts) == 360
    assert np.array_equal(first.states["players"], second.states["players"])
    np.testing.assert_array_equal(first.labels, second.labels)


def test_a_table_needs_few_columns_and_may_have_players_out_of_view(tmp_path):
    few = {"match": [7] * 3, "period": ["first_half"] * 3, "possession": [1] * 3, "seconds": [0, 2, 5]}
    few |= {"ball_x": [10, 24, 30], "ball_y": [0] * 3, "att_x": [[9, -40]] * 3, "att_y": [[1, 2]] * 3}
    few |= {"def_x": [[50, 20], [None, 20], []], "def_y": [[0, 3], [None, 3], []]}
    path = write_table(tmp_path / "few.parquet", few)
    data = read_table(path, Zones())
    assert motion(data.states["players"])[0, :, :2, :2].tolist() == [[[-40, 2], [9, 1]], [[20, 3], [50, 0]]]
    assert (data.states["keeper"].tolist(), data.states["counts"][:, 1].tolist()) == ([1, -1, -1], [2, 1, 0])
    np.testing.assert_array_equal(data.labels.T, [[np.nan] * 3, [1, 1, np.nan], [0, 0, 0], [np.nan] * 3])
    np.testing.assert_array_equal(read_table(path, Zones(30, 18)).labels[:, 1], [1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("ball_y", None, "no column ball_y"),
        ("ball_x", lambda old: [*old[:4], None, *old[5:]], "row 5 has no ball_x"),
        ("ball_x", lambda old: [x * 100 for x in old], "must be metres"),
        ("ball_x", lambda old: ["left"] * len(old), "ball_x must hold numbers"),
        ("att_x", lambda old: [row[0] for row in old], "att_x must hold lists"),
        ("att_y", lambda old: [row[:5] for row in old], "different numbers of players"),
        ("def_x", lambda old: [row * 2 for row in old], "more than 16 players"),
        (
            "def_x",
            lambda old: [[50.0, *row[1:]] if i % 9 == 0 else [-50.0, *row[1:]] for i, row in enumerate(old)],
            "attack \\+x",
        ),
        ("threat", lambda old: [x < 3 for x in columns("a")["ball_x"]], "labels reversed"),
        ("threat", lambda old: [0.5] * len(old), "not true, false or null"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, name, change, message):
    faulty = columns("a")
    old = faulty.pop(name)
    with pytest.raises(PitchpulseError, match=message):
        read_table(
            write_table(tmp_path / "t.parquet", faulty | ({name: change(old)} if change else {})), Zones()
        )


def test_a_match_file_is_cut_into_episodes_for_the_chosen_zones(attack):
    data = read_match_file(str(attack), Zones(final_m=32.5, goal_m=5))
    x, final, goal = data.states["ball"]["x"], data.labels[:, 1], data.labels[:, 2]
    assert np.median(data.step_s) == pytest.approx(0.2)
    assert (final[x < 19.9] == 1).all() and np.isnan(final[x > 20.1]).all() and (goal == 0).all()
    assert data.seconds_left[x < 19.9, 1] == pytest.approx((20 - x[x < 19.9]) / 2, abs=0.05)


@pytest.mark.parametrize(
    ("hole_s", "between", "after", "kept_ball"),
    [
        (5, [], {}, True),
        (15, [], {}, False),
        (5, [], {"holder": "a", "on_ball": "away", "ball": (-30.0, 5.0)}, False),
        (5, [], {"period": "second_half"}, False),
        (5, [scene(t, status=False) for t in ticks(7, 8)], {}, False),
    ],
    ids=["cutaway", "long gap", "turnover", "half time", "stoppage"],
)
def test_an_attack_that_goes_on_through_a_cutaway_is_no_failure(tmp_path, hole_s, between, after, kept_ball):
    before = [scene(t, ball=(10.0, 5.0)) for t in ticks(0, 4)]
    later = [scene(t, **{"ball": (30.0, 5.0)} | after) for t in ticks(4 + hole_s, 8 + hole_s)]
    data = read_match_file(str(write_lines(tmp_path / "m.jsonl", before + between + later)), Zones())
    assert len(data.starts) == (1 if kept_ball else 2)
    assert set(data.labels[data.states["ball"]["x"] == 10, 1]) == {kept_ball}


def test_interleaved_matches_are_read_as_if_apart(tmp_path, attack):
    frames = [json.loads(line) for line in attack.read_bytes().splitlines()]
    both = write_lines(
        tmp_path / "both.jsonl", [frame | {"match": {"id": name}} for frame in frames for name in "xy"]
    )
    alone, mixed = read_match_file(str(attack), Zones()), read_match_file(str(both), Zones())
    assert np.array_equal(mixed.only("y").states["ball"], alone.states["ball"]) and len(
        mixed.starts
    ) == 2 * len(alone.starts)


@pytest.mark.parametrize(
    "text",
    [
        "match,team,frame_id\nm,home,375\nm,away,50\n",
        "\ufeffTeam, Match, Period, Frame_ID\r\n\r\nHome, m, 1, 375\r\n,,,\r\n",
        "match;team;frame_id\nm;home;375.0\n",
        "match,team,timestamp\nm,home,2026-03-07T16:00:15+01:00",
    ],
)
def test_threat_is_true_for_ten_seconds_before_the_teams_own_shot(tmp_path, attack, text):
    (tmp_path / "shots.csv").write_text(text, encoding="utf-8")
    data = read_match_file(str(attack), Zones(), ShotTimes(tmp_path / "shots.csv"))
    seconds = data.states["ball"]["x"][data.labels[:, 0] == 1] / 2
    assert (seconds.min(), seconds.max()) == pytest.approx((5, 15)) and np.isfinite(data.labels[:, 0]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("match,team\nm,home", "must name the columns"),
        ("match,team,frame_id\n", "lists no shots"),
        ("match,team,frame_id\nm,Bayern,3", "line 2: the team must be home or away"),
        ("match,team,frame_id\nm,home,1,375", "row 2 has 4 cells"),
        ("match,team,frame_id\nm,home,90000", "line 2: no play .* within a minute"),
        ("match,team,frame_id,period\nm,home,5,2", "no play in that period"),
        ("match,team,frame_id\nother,home,5", "no match file has a match"),
    ],
)
def test_faulty_shot_times_are_refused_with_the_cause(tmp_path, attack, text, message):
    (tmp_path / "shots.csv").write_text(text)
    with pytest.raises(PitchpulseError, match=message):
        sources.read_sources([str(attack)], Zones(), tmp_path / "shots.csv", print)


@pytest.mark.parametrize(
    ("name", "module", "download", "load", "files"),
    [
        (
            "idsse:J03WPY",
            sportec,
            "load_open_tracking_data",
            "load_tracking",
            "sportec_meta.xml sportec_positional.xml",
        ),
        ("metrica:1", metrica, "load_open_data", "load_tracking_csv", "metrica_home.csv metrica_away.csv"),
        (
            "skillcorner:1886347",
            skillcorner,
            "load_open_data",
            "load",
            "skillcorner_meta_data.json skillcorner_v3_raw_data.jsonl",
        ),
    ],
)
def test_an_open_match_is_downloaded_once_and_a_failure_leaves_nothing(
    tmp_path, monkeypatch, name, module, download, load, files
):
    """kloppy's download is replaced by its own test files in the same formats."""
    asked = []

    def fetch(match_id):
        asked.append(match_id)
        if len(asked) == 1:
            raise OSError("no route")
        return getattr(module, load)(*(kloppy_files() / file for file in files.split()))

    monkeypatch.setattr(sources, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(module, download, fetch)
    with pytest.raises(PitchpulseError, match=r"cannot download .*no route"):
        sources.paths_of(f"open:{name}", print)
    (path,) = sources.paths_of(f"open:{name}", print)
    assert sources.paths_of(f"open:{name}", print) == [path] and asked == [name.split(":")[1]] * 2
    assert sum(len(chunk.lines) for chunk in read_chunks(str(path))) >= 6
