import csv
import json
from xml.etree import ElementTree

import msgspec
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kloppy import sportscode

from pitchpulse.cli.video import parse_video_offsets
from pitchpulse.errors import PitchpulseError
from pitchpulse.exports.tables import phase_writer, valuation_writer
from pitchpulse.schema.outputs import PhaseEvent, Valuation, Values
from pitchpulse.schema.shot import Shot

SHOT = Shot(1, 2, [0.125, 0.25], (-1.83, 1.22), 0.25, (40.0, 3.0), (51.0, 0.5), (50.5, 0.25), 0.01, 0.11)
DEAD = Valuation("m", None, 1, 7, "first_half", "2026-03-07T15:00:00.000Z", None, "dead_ball", "default")
LIVE = Valuation(
    *(
        "m",
        "r",
        41,
        8,
        "first_half",
        "2026-03-07T15:00:00.040Z",
        0.04,
        "live",
        "default",
        0.04,
        "home",
        41,
        0.0,
    ),
    *(
        (40.5, -3.25),
        "h9",
        -1,
        0.5,
        1.0,
        0.75,
        0.06,
        Values(0.1, 0.2, -0.3, 0.03),
        0.05,
        SHOT,
        "controlled",
        "corner",
    ),
)


def end(period="first_half", time="15:01:00", clock=60.0, match="m"):
    values = [Values(n / 10, n / 20, None) for n in range(1, 5)]
    return PhaseEvent(
        *("end", match, None, 9, 5, "away", 3, period, f"2026-03-07T{time}.000Z", clock, "default"),
        clock - 2700 * (period == "second_half"),
        *(None, None, None, 12.5, *values, ["final25", "goal18"], "turnover"),
    )


def leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def write(writer, *batches):
    with writer as add:
        for batch in batches:
            add(batch)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def clips(path):
    instances = ElementTree.parse(path).findall("ALL_INSTANCES/instance")
    return [(float(item.findtext("start")), float(item.findtext("end"))) for item in instances]


def test_jsonl_holds_the_messages_as_they_are(tmp_path):
    write(valuation_writer(tmp_path / "v.jsonl"), [DEAD], [], [LIVE])
    assert msgspec.json.Decoder(Valuation).decode_lines((tmp_path / "v.jsonl").read_bytes()) == [DEAD, LIVE]


def test_parquet_loses_no_field_of_a_valuation(tmp_path):
    write(valuation_writer(tmp_path / "v.parquet"), [DEAD, LIVE])
    dead, live = pq.read_table(tmp_path / "v.parquet").to_pylist()
    del live["team_name"], live["carrier_name"]
    assert sorted(map(str, leaves(live))) == sorted(map(str, leaves(msgspec.to_builtins(LIVE))))
    assert (live["ball_y"], live["delta_goal18"], live["shot_target_z"]) == (-3.25, -0.3, 1.22)
    assert (live["shot_keeper_best_y"], live["shot_chances"]) == (0.25, [0.125, 0.25])
    assert [name for name, value in dead.items() if value is not None] == [
        *("match", "seq", "frame_id", "period", "timestamp", "status", "model")
    ]


@pytest.mark.parametrize(("writer", "rows"), [(valuation_writer, [DEAD, LIVE]), (phase_writer, [end()])])
def test_csv_has_the_same_cells_as_parquet(tmp_path, writer, rows):
    write(writer(tmp_path / "t.parquet"), rows)
    write(writer(tmp_path / "t.CSV"), rows)
    table = pq.read_table(tmp_path / "t.parquet").to_pylist()
    for typed, text in zip(table, read_csv(tmp_path / "t.CSV"), strict=True):
        assert list(typed) == list(text)
        for name, value in typed.items():
            assert value == (text[name] if isinstance(value, str) else json.loads(text[name] or "null")), name


def test_a_phase_row_has_its_values_and_video_times(tmp_path):
    write(phase_writer(tmp_path / "p.parquet", {"first_half": 100.0}), [end()])
    (row,) = pq.read_table(tmp_path / "p.parquet").to_pylist()
    assert [row[f"{part}_threat"] for part in ("start", "peak", "end", "delta")] == [0.1, 0.2, 0.3, 0.4]
    assert (row["zones"], row["reason"], row["peak_goal18"]) == ("final25 goal18", "turnover", None)
    assert (row["video_start_s"], row["video_s"]) == (147.5, 160.0)


def test_rows_keep_their_order_across_batches_and_row_groups(tmp_path):
    rows = [msgspec.structs.replace(LIVE if seq % 3 else DEAD, seq=seq) for seq in range(40_000)]
    write(valuation_writer(tmp_path / "v.parquet"), *(rows[at : at + 300] for at in range(0, len(rows), 300)))
    table = pq.read_table(tmp_path / "v.parquet")
    assert pq.ParquetFile(tmp_path / "v.parquet").num_row_groups == 2
    assert table["seq"].to_pylist() == list(range(40_000))
    assert table["shot_chance"].to_pylist() == [row.shot and row.shot.chance for row in rows]


def test_files_with_no_rows_still_have_their_columns(tmp_path):
    for name in ("p.csv", "p.parquet", "p.xml"):
        write(phase_writer(tmp_path / name), [])
    assert (tmp_path / "p.csv").read_text().strip().split(",") == pq.read_schema(tmp_path / "p.parquet").names
    assert clips(tmp_path / "p.xml") == []


@pytest.mark.parametrize("name", ["p.jsonl", "p.csv", "p.parquet", "p.xml"])
def test_a_failure_leaves_the_old_file_alone(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), phase_writer(tmp_path / name) as add:
        add([end()] * 600)
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unknown_suffix_is_refused_before_any_work(tmp_path):
    with pytest.raises(PitchpulseError, match=r"must end in \.jsonl, \.csv or \.parquet"):
        valuation_writer(tmp_path / "v.xml")
    with pytest.raises(PitchpulseError, match="no video times"):
        phase_writer(tmp_path / "p.jsonl", {"first_half": 1.0})


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(min_size=1) | st.sampled_from(["=cmd()", " =1", "@a", "+1", "-1+1", "'=a", '"<b>",\n\x01']))
def test_any_id_stays_text(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("text")
    write(phase_writer(folder / "p.csv"), [end(match=text)])
    write(phase_writer(folder / "p.xml"), [end(match=text)])
    (row,) = read_csv(folder / "p.csv")
    assert row["match"].removeprefix("'") == text
    assert (
        row["match"][1:].isdigit()
        or text == "-"
        or not row["match"].lstrip().startswith(("=", "+", "-", "@"))
    )
    label = ElementTree.parse(folder / "p.xml").findtext("ALL_INSTANCES/instance/label/text")
    assert label == text or not text.isprintable()


def test_each_period_has_its_own_video_offset(tmp_path):
    offsets = parse_video_offsets(["1=12.5", "second_half=1:02:40"])
    write(phase_writer(tmp_path / "p.xml", offsets), [end(), end("second_half", "16:05:00", 2730.0)])
    assert clips(tmp_path / "p.xml") == [(60.0, 72.5), (3777.5, 3790.0)]
    first, _ = sportscode.load(tmp_path / "p.xml").codes
    assert first.code == "Away possession"
    assert (first.labels["Zone reached"], first.labels["Gain threat"]) == (["final25", "goal18"], 0.1)


def test_without_an_offset_the_video_runs_on_through_the_break(tmp_path):
    write(
        phase_writer(tmp_path / "p.xml", {"first_half": 10}), [end(), end("second_half", "16:05:00", 2730.0)]
    )
    assert clips(tmp_path / "p.xml")[1] == (3897.5, 3910.0)


def test_play_before_the_video_starts_is_cut(tmp_path):
    offsets = parse_video_offsets(["1=-1:55"])
    write(phase_writer(tmp_path / "p.xml", offsets), [end(), end(time="15:02:00", clock=120.0)])
    assert clips(tmp_path / "p.xml") == [(0.0, 5.0)]


@pytest.mark.parametrize(
    "options", [["12"], ["6=1"], ["1=nan"], ["1=1,5"], ["1=1:75"], ["1=1", "first_half=2"]]
)
def test_a_bad_offset_is_refused(options):
    with pytest.raises(PitchpulseError, match="--video-offset"):
        parse_video_offsets(options)
