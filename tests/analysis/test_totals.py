import csv
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from support.moves import Move, goal_move
from support.scenes import lines_of, play

from pitchpulse.analysis.totals import Totals
from pitchpulse.stream import Engine
from pitchpulse.stream.offline import value_file


def table(*results):
    totals = Totals(5)
    for some in results:
        totals.add(some)
    return {row["player"] or row["team"]: row for row in totals.rows()}


def table_of(move):
    return table(play(move.messages, Engine(players_hz=5)))


def test_a_goal_worked_by_hand():
    move = goal_move().official("goal", team="home", player="h9")
    rows, (sent, shot, *_) = table_of(move), move.events()
    passer, scorer = rows["h8"], rows["h9"]
    assert (passer["passes"], passer["passes_completed"], passer["pass_value"]) == (1, 1, sent.delta.threat)
    assert passer["passes_above_expected"] == pytest.approx(1 - sent.chance)
    assert (scorer["shots"], scorer["xg"], scorer["goals"], rows["home"]["goals"]) == (1, shot.xg, 1, 1)
    assert scorer["xg_per_min"] == pytest.approx(shot.xg / scorer["minutes_seen"], rel=0.1)
    assert scorer["off_ball"] > 0 and rows["away"]["prevented"] > 0 == rows["home"]["prevented"]


def test_a_lost_ball_is_charged_once():
    move = Move("h5").kick("a9").wait(1)
    assert table_of(move)["h5"]["value_lost"] == -move.events("pass")[0].delta.threat > 0


def test_a_corrected_scorer_takes_the_goal_over():
    rows = table_of(goal_move().kick_off().official("goal", team="home", player="h8", clock=3.0))
    assert (rows["h9"]["goals"], rows["h8"]["goals"], rows["home"]["goals"]) == (0, 1, 1)


def test_the_sample_gives_nearly_the_same_table_at_10_and_25_fps():
    slow, fast = (
        table(*(results for _, results in value_file("sample", Engine(players_hz=5), fps)))
        for fps in (10, 25)
    )
    regulars = [name for name, row in slow.items() if row["level"] == "player" and row["minutes_seen"] > 10]
    for column in (
        "passes",
        "passes_expected",
        "pass_value",
        "carry_value",
        "value_lost",
        "off_ball",
        "prevented",
    ):
        a, b = (np.array([rows[name][column] for name in regulars]) for rows in (slow, fast))
        assert np.corrcoef(a, b)[0, 1] > 0.95 and a.sum() == pytest.approx(b.sum(), rel=0.15), column


def test_the_command_writes_players_and_totals(tmp_path):
    frames = goal_move().messages
    frames[0]["teams"]["home"]["players"][9]["name"] = "=Zoë"
    (tmp_path / "m.jsonl").write_bytes(b"\n".join(lines_of(frames)))
    command = [
        sys.executable,
        "-m",
        "pitchpulse",
        "value",
        "m.jsonl",
        "--players",
        "p.parquet",
        "--summary",
        "s.csv",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    rows, readings = (
        pq.read_table(tmp_path / "p.parquet").to_pylist(),
        play(frames, Engine(players_hz=5)).readings,
    )
    assert [(row["frame_id"], row["player"], row["pass_chance"]) for row in rows] == [
        (reading.frame_id, one.player, one.pass_chance) for reading in readings for one in reading.players
    ]
    assert {row["name"] for row in rows if row["player"] == "h9"} == {"=Zoë"}
    assert [row["player"] for row in rows[:22] if row["on_ball"]] == ["h8"]
    with (tmp_path / "s.csv").open(encoding="utf-8") as file:
        assert [(row["name"], row["shots"]) for row in csv.DictReader(file) if row["player"] == "h9"] == [
            ("'=Zoë", "1")
        ]
