import json

import pyarrow.parquet as pq
import pytest
from lxml import html
from support.commands import changed, command, one_nil, rows_of, save

from pitchpulse.errors import PitchpulseError
from pitchpulse.tracking.examples import hawkeye_lines

FIXTURES = {"a": ("Rovers", "City"), "b": ("Rovers", "United"), "c": ("City", "Rovers")}
OUTPUTS = ("--output", "--phases", "--events", "--players")


@pytest.fixture
def season(tmp_path):
    (folder := tmp_path / "season").mkdir()
    for match, teams in FIXTURES.items():
        save(folder / f"{match}.jsonl", one_nil(match, teams))
    return folder


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    return rows_of(path) if path.suffix == ".csv" else path.read_text().splitlines()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_a_folder_gives_what_its_files_give_one_by_one(season, tmp_path, suffix):
    def value(source):
        paths = [tmp_path / f"{source.stem}{option}{suffix}" for option in OUTPUTS]
        command("value", source, *(part for pair in zip(OUTPUTS, paths, strict=True) for part in pair))
        return [*map(read, paths)]

    singles = [value(path) for path in sorted(season.iterdir())]
    assert value(season) == [a + b + c for a, b, c in zip(*singles, strict=True)]
    assert all(singles[0])


def test_the_summary_adds_up_teams_and_players_by_name(season, tmp_path):
    command("value", season, "--summary", tmp_path / "s.csv")
    rows = rows_of(tmp_path / "s.csv")
    assert [row["name"] for row in rows if row["level"] == "match"] == [
        " v ".join(one) for one in FIXTURES.values()
    ]
    teams = {row["team_name"]: row for row in rows if row["level"] == "season_team"}
    table = {
        name: [int(row[one]) for one in ("matches", "score_for", "score_against")]
        for name, row in teams.items()
    }
    assert table == {"Rovers": [3, 2, 1], "City": [2, 1, 1], "United": [1, 0, 1]}
    goals = {
        row["team_name"]: row["goals"]
        for row in rows
        if (row["level"], row["name"]) == ("season_player", "Noor Nine")
    }
    assert goals == {"Rovers": "2", "City": "1"}


def test_a_bad_file_stops_no_other(season, tmp_path):
    (season / "b.jsonl").write_text("not a match")
    (season / "d.jsonl.gz").write_bytes(b"\x1f\x8b\x08 cut")
    for arguments in (["value", season], ["report", season, "-o", tmp_path / "r.html"]):
        with pytest.raises(PitchpulseError, match="2 of the 4 files could not be used"):
            command(*arguments, "--summary", tmp_path / "s.csv")
        assert [row["match"] for row in rows_of(tmp_path / "s.csv") if row["level"] == "match"] == ["a", "c"]
    page = html.parse(tmp_path / "r.html").getroot()
    assert page.xpath("//aside//li/bdi/text()") == ["b.jsonl", "d.jsonl.gz"]
    links = [link.partition("#")[0] for link in page.xpath("//a/@href")]
    titles = [html.parse(tmp_path / link).findtext(".//title") for link in links]
    assert titles == ["Rovers v City: match report", "City v Rovers: match report"]
    assert not [*tmp_path.glob(".*")]


def test_an_output_in_the_folder_is_not_read_back_and_no_match_file_is_replaced(season):
    for _ in range(2):
        command("value", season, "-o", season / "values.jsonl")
    assert {json.loads(line)["match"] for line in read(season / "values.jsonl")} == {*FIXTURES}
    with pytest.raises(PitchpulseError, match="must be different files"):
        command("value", season, "-o", season / "a.jsonl")


def test_two_files_with_one_match_id_stay_two_matches(season, tmp_path):
    save(season / "d.jsonl", one_nil("a", ("Athletic", "Wanderers")))
    assert "the same match id" in command("value", season, "--summary", tmp_path / "s.csv").output
    matches = [row for row in rows_of(tmp_path / "s.csv") if row["level"] == "match"]
    assert len({(row["match"], row["run"]) for row in matches}) == 4
    assert matches[-1]["name"] == "Athletic v Wanderers"


@pytest.mark.parametrize("day", ["2019-01-01", "2031-01-01"])
def test_two_matches_with_one_id_in_a_file_stay_two_matches(tmp_path, day):
    def other(frame):
        frame["timestamp"] = day + frame["timestamp"][10:]

    save(tmp_path / "m.jsonl", [*hawkeye_lines(), *changed(hawkeye_lines(), other)])
    said = command("value", tmp_path / "m.jsonl", "-o", tmp_path / "v.csv").output
    assert "2 matches or playings share the id" in said
    rows = rows_of(tmp_path / "v.csv")
    first, second = ([row["threat"] for row in rows if row["run"] == run] for run in ("", "2"))
    assert first == second
    assert len(first) == len(hawkeye_lines())
