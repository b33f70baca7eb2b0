import json
import subprocess
import sys
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import polars
import pyarrow.parquet as pq
import pytest
from kloppy import hawkeye
from mplsoccer import Pitch, VerticalPitch
from nbclient import NotebookClient
from PIL import Image
from support.commands import command, named, one_nil, save
from support.moves import Move
from support.providers import FILES

import pitchpulse
from pitchpulse import PitchpulseError
from pitchpulse.schema.codec import decode
from pitchpulse.tracking.convert import write_match
from pitchpulse.tracking.examples import hawkeye_lines

matplotlib.use("agg")
TABLES = {
    "frames": "--output",
    "phases": "--phases",
    "events": "--events",
    "players": "--players",
    "summary": "--summary",
}


@pytest.fixture(scope="module")
def real():
    return pitchpulse.value(hawkeye_lines())


@pytest.fixture(scope="module")
def staged():
    """Noor Nine has the ball 20 m out, with Ann Onestone between her and the goal."""
    return pitchpulse.value(named(Move("h9", h9=(32, 2), a1=(35, 2), h8=(38, -14)).wait(2))).at(50)


@pytest.fixture(scope="module")
def dataset():
    ball, players = (sorted(FILES.glob(f"hawkeye_*.{kind}")) for kind in ("ball", "centroids"))
    return hawkeye.load(ball, players, limit=1500)


def test_each_table_is_the_commands(real, tmp_path):
    options = [part for name, option in TABLES.items() for part in (option, tmp_path / f"{name}.parquet")]
    command("value", save(tmp_path / "m.jsonl", hawkeye_lines()), *options)
    for name in TABLES:
        written = pq.read_table(tmp_path / f"{name}.parquet")
        assert real.to_df(name, "arrow").to_pylist() == written.to_pylist(), name
        assert real.to_df(name).shape == real.to_df(name, "polars").shape == written.shape
        assert len(written)
    assert real.to_df().phase.dtype == pd.Int64Dtype()


@pytest.mark.parametrize("system", ["kloppy", "opta", "tracab"])
def test_a_kloppy_dataset_keeps_its_frame_ids_in_any_coordinates(dataset, system):
    plain = pitchpulse.value(dataset).to_df()
    turned = dataset.transform(to_coordinate_system=system, to_orientation="STATIC_AWAY_HOME")
    frames = pitchpulse.value(turned).to_df()
    assert frames.frame_id.tolist() == [frame.frame_id for frame in dataset]
    assert frames.threat.notna().mean() > 0.8
    assert (frames.threat - plain.threat).abs().mean() < 0.002
    assert set(frames.team_name.dropna()) <= {team.name for team in dataset.metadata.teams}


@pytest.mark.parametrize("kind", [pd.DataFrame, polars.DataFrame])
def test_a_long_data_frame_gives_the_values_of_its_frames(kind):
    messages = Move("h8", h8=(30, -18), h9=(39, 3), height=False).kick("h9", 18).wait(1).messages
    rows = [
        {
            "f": one["frame_id"],
            "team": side,
            "player": thing.get("id"),
            "x": float(thing["x"]),
            "y": float(thing["y"]),
        }
        for one in messages
        for side, things in [("ball", [one["ball"]]), *((s, t["players"]) for s, t in one["teams"].items())]
        for thing in things
    ]
    with pytest.raises(PitchpulseError, match=r'columns=\{"frame": '):
        pitchpulse.value(kind(rows), fps=25, units="m", origin="centre")
    frames = pitchpulse.value(kind(rows), fps=25, units="m", origin="centre", columns={"frame": "f"}).to_df()
    expected = pitchpulse.value(messages).to_df()
    assert frames.frame_id.tolist() == expected.frame_id.tolist()
    assert frames.threat.tolist() == pytest.approx(expected.threat.tolist(), abs=0.01, nan_ok=True)


def test_a_wide_data_frame_is_refused_by_name(dataset):
    with pytest.raises(PitchpulseError, match="this table is wide"):
        pitchpulse.value(dataset.to_df(), fps=50, units="m", origin="centre")


def test_names_are_in_every_table():
    match = pitchpulse.value(one_nil())
    assert set(match.to_df().carrier_name.dropna()) >= {"Hanna Acht", "Noor Nine"}
    first = match.to_df("events").query("event == 'pass'").iloc[0]
    assert (first.team_name, first.player_name, first.receiver_name) == ("Rovers", "Hanna Acht", "Noor Nine")
    for name in ("phases", "players"):
        assert set(match.to_df(name).team_name) == {"Rovers", "City"}
    assert repr(match).startswith("<ValuedMatch Rovers 1–0 City")


def test_a_moment_is_the_same_wherever_it_falls_and_close_to_what_went_on_air(real):
    frames = real.to_df().query("status == 'live' and ball_state == 'controlled' and phase_s > 1")
    for row in frames.iloc[::150].itertuples():
        moment = real.at(row.frame_id, row.period)
        assert moment.valuation.threat == row.threat
        assert moment.values.threat == pytest.approx(row.threat, abs=0.08)
        assert moment.ball == pytest.approx((row.ball_x, row.ball_y), abs=0.011)
        assert moment.move(moment.players.player[3], 0, 0).values == moment.values


def test_what_ifs_have_one_answer_and_make_football_sense(staged):
    before = dict(staged.values)
    assert staged.without("Onestone").values.threat > staged.values.threat
    assert staged.move("Noor Nine", 8, 0).values.goal > staged.values.goal
    assert staged.move("Noor Nine", 8, 0).ball[0] == pytest.approx(staged.ball[0] + 8)
    assert staged.move("a1", -6, 3).move("a1", 6, -3).values == pytest.approx(before, abs=1e-4)
    assert staged.move("a1", -6, 3).players.set_index("player").loc[
        "a1", ["x", "y"]
    ].tolist() == pytest.approx([29, 5], abs=0.05)
    assert staged.values == before


def test_a_move_is_in_the_tables_coordinates_whichever_way_the_team_plays(real):
    for direction in (1, -1):
        row = real.to_df().query(f"ball_state == 'controlled' and direction == {direction}").iloc[20]
        moment = real.at(row.frame_id, row.period)
        before = moment.players.iloc[-1]
        after = moment.move(before.player, 2, -1).players.iloc[-1]
        assert (after.x - before.x, after.y - before.y) == pytest.approx((2, -1), abs=0.02)


def test_explain_says_who_has_the_ball_and_why(staged):
    text = repr(staged.explain())
    assert "Noor Nine has the ball for Rovers" in text
    assert f"{staged.values.threat:.1%}" in text
    assert all(reason.text in text for reason in staged.explain().reasons)
    assert staged.explain().reasons


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda moment: moment.without("Noor"), "has the ball"),
        (lambda moment: moment.without("Pelé"), "is not in view"),
        (lambda moment: moment.without("an"), "could be any of"),
        (lambda moment: moment.move("a1", 90, 0), "off the pitch"),
        (lambda moment: moment.move("a1", float("nan"), 0), "off the pitch"),
        (lambda _: pitchpulse.value(one_nil()).at(10**6), "the nearest with one is"),
        (lambda _: pitchpulse.value(one_nil()).to_df("shots"), "choose from frames"),
        (lambda _: pitchpulse.value(42), "cannot value a int"),
        (lambda _: pitchpulse.value("nowhere.jsonl"), "no such file"),
        (lambda _: pitchpulse.value([]), "no usable frame"),
    ],
)
def test_mistakes_are_named(staged, call, message):
    with pytest.raises(PitchpulseError, match=message):
        call(staged)


def test_bad_lines_give_a_warning_and_the_rest_is_valued():
    with pytest.warns(UserWarning, match="line 3: not JSON"):
        match = pitchpulse.value([*hawkeye_lines()[:2], b"{oops", *hawkeye_lines()[2:50]])
    assert len(match.to_df()) == 50


@pytest.mark.parametrize(
    ("pitch", "ball"),
    [(None, (32, 2)), (Pitch("statsbomb"), (97, 37.8)), (VerticalPitch("opta"), (52.9, 79.3))],
)
def test_a_moment_is_drawn_in_the_pitchs_own_coordinates(staged, pitch, ball):
    dots = [one.get_offsets()[0].tolist() for one in staged.plot(pitch=pitch, control=False).collections]
    assert len(dots) >= 23
    assert dots[-1] == pytest.approx(ball, abs=0.6)


def test_a_match_plots_and_animates_and_names_stay_text(tmp_path):
    match = pitchpulse.value(one_nil(teams=("<b>$\\bad{$", "City")))
    match.plot().savefig(tmp_path / "overview.png")
    assert match.plot_xg().lines[0].get_ydata()[-1] == pytest.approx(match.to_df("summary").xg[0], abs=0.001)
    assert "<b>" not in match._repr_html_() + match.at(10)._repr_html_()
    match.animate(match.at(10).valuation.phase, fps=2).save(tmp_path / "attack.gif", writer="pillow")
    assert Image.open(tmp_path / "attack.gif").n_frames >= 5


def test_natural_calls_to_the_engine_work(dataset, tmp_path):
    frames = [json.loads(line) for line in hawkeye_lines()[:30]]
    expected = pitchpulse.Engine().process(hawkeye_lines()[:30]).valuations
    for frame in frames:
        frame["frame_id"], frame["ball"]["x"] = np.int64(frame["frame_id"]), np.float64(frame["ball"]["x"])
    weights = Path(pitchpulse.__file__).parent / "models/weights/default.onnx"
    assert pitchpulse.Engine(weights).process(frames).valuations == expected
    write_match(map(decode, hawkeye_lines()[:30]), str(tmp_path / "x.jsonl.gz"))
    assert pitchpulse.value(tmp_path / "x.jsonl.gz").to_df().threat.tolist() == [
        one.threat for one in expected
    ]
    with pytest.raises(PitchpulseError, match=r"pitchpulse\.value"):
        pitchpulse.Engine().value(dataset[0])


def test_the_import_loads_nothing_heavy():
    code = (
        "import sys, pitchpulse; print({'numba', 'pandas', 'matplotlib', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_tutorial_runs(tmp_path):
    notebook = nbformat.read(Path(pitchpulse.__file__).parent / "docs/tutorial.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in one for one in shown) >= 2
