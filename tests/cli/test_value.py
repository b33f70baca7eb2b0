"""The `value` command, on files as users save them."""

import gzip
import json
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet
import pytest
from support.moves import goal_move
from support.processes import wait_until
from support.scenes import as_json, lines_of, play, scene, ticks

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import event_time
from pitchpulse.stream import Engine
from pitchpulse.stream.offline import value_file
from pitchpulse.tracking.archive import read_chunks
from pitchpulse.tracking.examples import hawkeye_lines
from pitchpulse.training.data.plays import track_file

LINES = hawkeye_lines()[:600]
CLEAN = b"\n".join(LINES) + b"\n"


def command(*args):
    return subprocess.run(
        [sys.executable, "-m", "pitchpulse", "value", *args], capture_output=True, text=True
    )


def valued(tmp_path, content):
    path, problems = tmp_path / "match", []
    path.write_bytes(content)
    parts = [results for _, results in value_file(str(path), Engine(), on_problem=problems.append)]
    return [v for results in parts for v in results.valuations], problems


def test_the_command_writes_what_the_engine_gives_and_names_bad_lines(tmp_path):
    (tmp_path / "m.jsonl").write_bytes(b"\n".join([*LINES[:10], b"", b"oops", *LINES[10:], LINES[0]]))
    done = command(tmp_path / "m.jsonl", "-o", tmp_path / "v.jsonl", "--phases", tmp_path / "p.jsonl")
    expected = play(LINES)
    assert done.returncode == 0
    assert (tmp_path / "v.jsonl").read_bytes().splitlines() == as_json(expected.valuations)
    assert (tmp_path / "p.jsonl").read_bytes().splitlines() == as_json(expected.phases)
    assert "line 12: not JSON" in done.stderr
    assert "600 frames valued" in done.stderr and "1 repeated or late; 1 rejected" in done.stderr


def test_a_file_with_no_usable_frame_fails_and_leaves_the_old_output(tmp_path):
    (tmp_path / "m.jsonl").write_bytes(b"frame,x,y\n1,2,3\n")
    (tmp_path / "v.jsonl").write_text("yesterday's")
    done = command(tmp_path / "m.jsonl", "-o", tmp_path / "v.jsonl")
    assert done.returncode == 1 and "no usable frame: line 1" in done.stderr
    assert (tmp_path / "v.jsonl").read_text() == "yesterday's"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "m.jsonl").write_bytes(CLEAN)
    assert "different files" in command(tmp_path / "m.jsonl", "-o", tmp_path / "m.jsonl").stderr
    assert (tmp_path / "m.jsonl").read_bytes() == CLEAN


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \r\n\n"),
        lambda data: data.rstrip(),
        gzip.compress,
        lambda data: gzip.compress(data[:5000]) + gzip.compress(data[5000:]),
    ],
)
def test_a_file_saved_another_way_gives_the_same_result(tmp_path, save):
    assert valued(tmp_path, save(CLEAN)) == (play(LINES).valuations, [])


@pytest.mark.parametrize(
    ("cut", "says"),
    [(CLEAN[:-100], "line 600"), (gzip.compress(CLEAN)[:-2000], "cut short")],
    ids=["line", "gzip"],
)
def test_what_came_before_a_cut_is_kept_and_the_cut_is_reported(tmp_path, cut, says):
    valuations, (problem,) = valued(tmp_path, cut)
    whole = zlib.decompressobj(31).decompress(cut) if says == "cut short" else cut
    assert len(valuations) == whole.count(b"\n")
    assert valuations == play(LINES).valuations[: len(valuations)]
    assert says in problem


def test_an_endless_line_is_rejected_and_the_rest_is_valued(tmp_path):
    valuations, (problem,) = valued(tmp_path, b"x" * 5_000_000 + b"\n" + CLEAN)
    assert len(valuations) == len(LINES)
    assert "line 1: " in problem and "limit" in problem


def test_an_empty_file_fails(tmp_path):
    with pytest.raises(PitchpulseError, match="it is empty"):
        valued(tmp_path, b"")


def test_resampling_interpolates_on_an_even_grid_and_leaves_holes_open(tmp_path):
    times = ticks(0, 1, fps=10) + ticks(5, 6, fps=10)
    (tmp_path / "m").write_bytes(b"\n".join(lines_of([scene(t, ball=(5 * t, 1.0), clock=t) for t in times])))
    frames = [json.loads(line) for chunk in read_chunks(str(tmp_path / "m"), fps=25) for line in chunk.lines]
    expected = ticks(0, 0.92) + ticks(5, 5.92)
    start_s = event_time(frames[0]["timestamp"])
    assert [event_time(frame["timestamp"]) - start_s for frame in frames] == pytest.approx(expected, abs=1e-5)
    assert [frame["clock"] for frame in frames] == pytest.approx(expected)
    assert [frame["ball"]["x"] for frame in frames] == pytest.approx([5 * t for t in expected])
    assert [frame["teams"]["home"]["players"][9]["x"] + 0.5 for frame in frames] == pytest.approx(
        [5 * t for t in expected]
    )


def test_the_sample_comes_at_25_fps():
    first, second = (json.loads(line)["timestamp"] for line in next(read_chunks("sample")).lines[:2])
    assert event_time(second) - event_time(first) == pytest.approx(0.04, abs=1e-5)


def test_the_examples_in_the_manual_run(capsys):
    examples = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S
    )
    assert len(examples) == 3
    for example in examples:
        exec(example, {})
        assert re.search(r"(home|away|0\.\d+) 0\.\d", capsys.readouterr().out)


def test_the_command_keeps_what_came_before_a_cut_and_ends_the_open_phase(tmp_path):
    (tmp_path / "m.gz").write_bytes(gzip.compress(CLEAN)[:-2000])
    done = command(tmp_path / "m.gz", "-o", tmp_path / "v.jsonl", "--phases", tmp_path / "p.jsonl")
    assert done.returncode == 0 and "cut short" in done.stderr
    expected = play(LINES[: len((tmp_path / "v.jsonl").read_bytes().splitlines())])
    assert len(expected.valuations) > 500
    assert (tmp_path / "p.jsonl").read_bytes().splitlines() == as_json(expected.phases)


def test_training_is_told_of_the_lines_that_it_leaves_out(tmp_path, caplog):
    (tmp_path / "m.jsonl").write_bytes(b"\n".join([*LINES[:10], b"oops", *LINES[10:20], b"{}"]))
    assert (
        sum(len(part.match) for part in track_file(str(tmp_path / "m.jsonl"))) == 15
    )  # And five before the kick-off.
    assert "left out 2 rejected lines, the first at line 11: not JSON" in caplog.text


def test_a_terminated_command_leaves_no_file(tmp_path):
    argv = [sys.executable, "-m", "pitchpulse", "value", "/dev/stdin", "-o", tmp_path / "v.jsonl"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as process:
        wait_until(lambda: list(tmp_path.glob("*/v.jsonl")))
        process.terminate()
        assert process.wait() == 143
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_events_alone_can_be_written(tmp_path, suffix):
    move = goal_move().official("goal", team="home", player="=cmd()")
    (tmp_path / "m.jsonl").write_bytes(b"\n".join(lines_of(move.messages)))
    out = tmp_path / f"events.{suffix}"
    subprocess.run(
        [sys.executable, "-m", "pitchpulse", "value", tmp_path / "m.jsonl", "--events", out], check=True
    )
    events = move.results().events
    if suffix == "jsonl":
        assert out.read_bytes().splitlines() == as_json(events)
        return
    rows = (pyarrow.csv.read_csv if suffix == "csv" else pyarrow.parquet.read_table)(out).to_pylist()
    assert [row["event"] for row in rows] == [one.event for one in events]
    sent, shot, goal = rows[1], rows[3], rows[-1]
    assert (sent["end_x"], sent["delta_threat"], sent["complete"]) == (
        events[1].end[0],
        events[1].delta.threat,
        True,
    )
    assert (shot["xg"], shot["shot_keeper_x"], shot["video_s"]) == (
        events[3].xg,
        events[3].shot.keeper[0],
        events[3].clock,
    )
    assert (goal["score_home"], goal["player"]) == (1, "'=cmd()" if suffix == "csv" else "=cmd()")
