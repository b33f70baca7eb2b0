"""`convert table`."""

import csv
import random

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.providers import convert
from support.scenes import real

from pitchpulse.errors import PitchpulseError

FRAMES = real(40) + real(40, 1500)


def rows(place=lambda x, y: (x, y)):
    for frame in FRAMES:
        when = {"period": 1 + (frame["period"] != "first_half"), "frame": frame["frame_id"] // 2}
        things = [(side, one) for side in ("home", "away") for one in frame["teams"][side]["players"]]
        for team, one in [*things, ("ball", frame["ball"]), ("referee", {"x": 1, "y": 2})]:
            x, y = place(one["x"], one["y"])
            yield when | {"team": team, "player": one.get("id", ""), "x": x, "y": y}


def saved(folder, table, delimiter=","):
    table = list(table)
    with (folder / "table.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(table)
    return folder / "table.csv"


def assert_right(frames):
    assert [(frame.period, round(frame.clock, 2)) for frame in frames] == [
        (frame["period"], round(frame["clock"], 2)) for frame in FRAMES
    ]
    for made, frame in zip(frames, FRAMES, strict=True):
        for side in ("home", "away"):
            found = sorted((p.id, p.x, p.y) for p in getattr(made.teams, side).players)
            expected = sorted((p["id"], p["x"], p["y"]) for p in frame["teams"][side]["players"])
            assert [one[0] for one in found] == [one[0] for one in expected]
            np.testing.assert_allclose([one[1:] for one in found], [one[1:] for one in expected], atol=0.011)
        assert (made.ball.x, made.ball.y) == pytest.approx(
            (frame["ball"]["x"], frame["ball"]["y"]), abs=0.011
        )


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ("", lambda x, y: (x, y)),
        ("--units cm --origin bottom-left", lambda x, y: (100 * x + 5250, 100 * y + 3400)),
        ("--units fraction --origin top-left", lambda x, y: (x / 105 + 0.5, 0.5 - y / 68)),
        ("--units percent --origin bottom-left", lambda x, y: (x / 1.05 + 50, y / 0.68 + 50)),
        ("--units yd --origin centre-y-down", lambda x, y: (x / 0.9144, -y / 0.9144)),
    ],
)
def test_units_and_origins_give_the_same_metres(options, place, tmp_path):
    assert_right(convert(tmp_path, "table", saved(tmp_path, rows(place)), "--fps", 25, *options.split())[0])


def test_parquet_in_any_order_with_other_names_and_a_time_column(tmp_path):
    table = [
        {
            "half": row["period"],
            "secs": row["frame"] / 25,
            "club": {"home": "Rovers", "away": "City"}.get(row["team"]),
            "class": row["team"].replace("home", "player"),
            "Track ID": float(row["player"] or "nan"),
            "px": row["x"],
            "py": row["y"],
        }
        for row in rows()
    ]
    parquet.write_table(
        pa.Table.from_pylist(random.Random(0).sample(table, len(table))), tmp_path / "t.parquet"
    )
    columns = ["--column", "time=secs,team=club", "--column", "x=px", "--column", "y=py"]
    frames, said = convert(tmp_path, "table", tmp_path / "t.parquet", *columns, "--home", "rovers")
    assert_right(frames)
    assert "Rovers v City" in said


def test_a_spreadsheets_save_and_a_bad_row(tmp_path):
    path = saved(tmp_path, rows(), ";")
    header, *lines = path.read_text().replace(".", ",").splitlines()
    path.write_text("\n".join(["\ufeffMy clip;;;", "", header, "1;0;home;9;left;3", ";;;;;", *lines, "1;2"]))
    frames, said = convert(tmp_path, "table", path, "--fps", 25)
    assert_right(frames)
    assert "line 4: its x is not a number" in said
    assert f"line {len(lines) + 6}: it has 2 cells" in said


@pytest.mark.parametrize(
    ("change", "options", "asked"),
    [
        (lambda row: row, "", "--fps"),
        (lambda row: row | {"x": row["x"] + 52.5, "y": row["y"] + 34}, "--fps 25", "--units .* and --origin"),
        (
            lambda row: row | {"x": row["x"] * 100, "y": row["y"] * 100},
            "--fps 25",
            r"give --units \([^)]*\)$",
        ),
        (
            lambda row: {name.replace("x", "along"): cell for name, cell in row.items()},
            "--fps 25",
            "--column x=",
        ),
        (
            lambda row: (
                row | {"team": row["team"].replace("home", "0").replace("away", "1").replace("referee", "2")}
            ),
            "--fps 25",
            "--home and --away",
        ),
        (lambda row: row | {"period": 1, "frame": row["frame"] % 67_500}, "--fps 25", "--column match=NAME"),
        (lambda row: row | {"time": row["frame"] * 40}, "", "must be in seconds"),
    ],
)
def test_what_is_missing_is_asked_for_by_name(change, options, asked, tmp_path):
    with pytest.raises(PitchpulseError, match=asked):
        convert(tmp_path, "table", saved(tmp_path, map(change, rows())), *options.split())
    assert not (tmp_path / "converted.jsonl").exists()


def test_each_clip_is_a_match_and_players_need_no_ids(tmp_path):
    table = ({"clip": f"c{row.pop('period')}"} | row | {"player": ""} for row in rows())
    frames, _ = convert(tmp_path, "table", saved(tmp_path, table), "--fps", 25)
    assert [frame.match.id for frame in frames] == ["c1"] * 40 + ["c2"] * 40
    assert {len({player.id for player in frame.teams.home.players}) for frame in frames} == {11}
