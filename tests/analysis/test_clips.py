import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from support.commands import command, one_nil, rows_of, save
from support.processes import tool

from pitchpulse.errors import PitchpulseError

FPS, BITS, BLOCK = 25, 16, 8


@pytest.fixture
def match(tmp_path):
    return save(tmp_path / "m.jsonl", one_nil())


def clips(match, *options):
    command("clips", match, "-o", match.with_name("c.csv"), *options)
    return rows_of(match.with_name("c.csv"))


def timed_video(path, seconds):
    """Each frame shows its own number, as a row of black and white blocks."""
    bits = np.arange(seconds * FPS)[:, None] >> np.arange(BITS) & 1
    frames = np.repeat(np.repeat(255 * bits.astype(np.uint8), BLOCK, 1)[:, None], 2 * BLOCK, 1)
    raw = (
        f"-f rawvideo -pix_fmt gray -s {BITS * BLOCK}x{2 * BLOCK} -r {FPS} -i - -f lavfi -i sine=d={seconds}"
    )
    subprocess.run(
        [tool("ffmpeg"), "-v", "error", *raw.split(), "-pix_fmt", "yuv420p", f"file:{path}"],
        input=frames.tobytes(),
        check=True,
    )
    return path


def numbers_shown(path):
    options = ["-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    raw = subprocess.check_output([tool("ffmpeg"), "-v", "error", "-i", path, *options])
    blocks = np.frombuffer(raw, np.uint8).reshape(-1, 2 * BLOCK, BITS, BLOCK).mean((1, 3))
    return ((blocks > 127) @ (1 << np.arange(BITS))).tolist()


def test_the_cut_video_has_exactly_the_frames_of_each_clip(match, tmp_path):
    video = timed_video(tmp_path / "-it's a: match.mp4", 140)
    options = ["--video", video, "--video-offset", "1=21.3", "--before", 2, "--after", 1, "--top", 2]
    goal, shot = listed = clips(match, *options)
    assert (goal["kind"], shot["kind"]) == ("goal", "shot")
    assert float(shot["video_s"]) == pytest.approx(21.3 + float(shot["clock"]), abs=0.01)
    command("clips", match, "-o", tmp_path / "out.mp4", *options)
    spans = [[round(float(row[end]) * FPS) for end in ("start_s", "end_s")] for row in listed]
    assert numbers_shown(tmp_path / "out.mp4") == [number for span in spans for number in range(*span)]
    assert {path.suffix for path in tmp_path.iterdir()} == {".jsonl", ".csv", ".mp4"}


def test_a_moment_past_the_videos_end_is_left_out_aloud(match, tmp_path):
    options = ["--video", timed_video(tmp_path / "v.mp4", 20), "--top", 2]
    assert "lacks 1 of the moments" in command("clips", match, "-o", tmp_path / "c.csv", *options).output
    assert [row["kind"] for row in rows_of(tmp_path / "c.csv")] == ["goal"]


def test_the_edit_list_and_the_timeline_have_the_same_clips(match, tmp_path):
    options = ["--top", 2, "--video-offset", "1=1:00:00"]
    spans = [(float(row["start_s"]), float(row["end_s"])) for row in clips(match, *options)]
    for suffix in ("edl", "xml"):
        command("clips", match, "-o", tmp_path / f"c.{suffix}", *options)
    instances = ElementTree.parse(tmp_path / "c.xml").findall(".//instance")
    assert [(float(one.findtext("start")), float(one.findtext("end"))) for one in instances] == spans
    edits = [line.split()[4:] for line in (tmp_path / "c.edl").read_text().splitlines() if line[:3].isdigit()]
    seconds = np.array([[code.split(":") for code in edit] for edit in edits], int) @ [3600, 60, 1, 1 / FPS]
    assert seconds[:, :2] == pytest.approx(np.array(spans), abs=0.021)
    assert seconds[:, 2].tolist() == [0, seconds[0, 3]]
    assert np.diff(seconds[:, 2:]) == pytest.approx(np.diff(seconds[:, :2]))


def test_overlapping_clips_are_merged(match):
    (merged,) = clips(match, "--top", 2, "--before", 120)
    assert (merged["start_s"], merged["kind"]) == ("0.0", "goal")
    assert merged["title"].count("Rovers (Noor Nine)") == 2


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        (["--top", 1], ["goal"]),
        (["--kind", "shot"], ["goal", "shot"]),
        (["--team", "city"], ["chance"]),
        (["--player", "noor"], ["goal", "shot"]),
        (["--min-chance", 0.9], ["goal"]),
        (["--kind", "set-piece", "--period", 1], ["chance"]),
    ],
)
def test_filters(match, options, kinds):
    assert [row["kind"] for row in clips(match, *options)] == kinds


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "c.mp4"], "give it as --video"),
        (["-o", "c.txt"], "must end in .edl"),
        (["-o", "c.csv", "--team", "United"], "home, away, Rovers or City"),
        (["-o", "c.csv", "--player", "zzz"], "nobody has that name"),
        (["-o", "c.csv", "--period", 2], "no moment to show"),
        (["-o", "c.mp4", "--video", "m.jsonl"], "ffprobe failed"),
    ],
)
def test_refusals_leave_no_file(match, monkeypatch, options, message):
    monkeypatch.chdir(match.parent)
    with pytest.raises(PitchpulseError, match=message):
        command("clips", match, *options)
    assert [*match.parent.iterdir()] == [match]


def test_the_samples_highlights_hold_its_goals_and_its_shots(tmp_path):
    command("clips", "sample", "-o", tmp_path / "c.csv", "--top", 12)
    rows = rows_of(tmp_path / "c.csv")
    assert [row["title"][:5] for row in rows if row["kind"] == "goal"] == ["16:31", "46:06", "75:16", "78:57"]
    assert sum(row["kind"] == "shot" for row in rows) >= 2
    assert all(row["player"] for row in rows)
