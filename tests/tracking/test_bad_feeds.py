"""Feeds that are well formed but wrong give a status or a word, and never a wrong value."""

import gzip
import json
import random

import pytest
from support.scenes import (
    ends,
    lines_of,
    moved,
    play,
    real,
    sample_lines,
    sample_messages,
    scene,
    statuses,
    ticks,
)
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.value import load_model
from pitchpulse.stream import Engine
from pitchpulse.stream.replay.schedule import Schedule
from pitchpulse.tracking.archive import CutShort, Damaged, read_chunks

MODEL = load_model("default")
COLD_STARTS = range(0, 34_000, 400)


def value(folder, lines, name="m.jsonl"):
    (folder / name).write_bytes(lines if isinstance(lines, bytes) else b"\n".join(lines_of(lines)))
    return CliRunner().invoke(app, ["value", str(folder / name), "-o", str(folder / "v.jsonl")])


@pytest.mark.parametrize("parts", [("teams", "ball"), ("teams",)], ids=["all of it", "the players alone"])
def test_a_frozen_feed_has_no_value_after_a_second_and_returns_at_once(parts):
    frames = real(600)
    for frame in frames[200:500]:
        frame.update({part: frames[200][part] for part in parts})
    results = play(frames)
    assert set(statuses(results)[227:500]) == {"frozen"} and "frozen" not in statuses(results)[500:]
    assert "live" in statuses(results)[500:]
    assert max(event.duration_s or 0 for event in results.phases) < 10


def test_a_feed_that_is_frozen_from_the_start_or_through_a_gap_is_found_too():
    assert statuses(play([scene(t) for t in ticks(0, 5) + ticks(9, 10)]))[102:] == (
        ["frozen"] * 23 + ["gap"] + ["frozen"] * 24
    )


def test_neither_real_play_nor_a_repeated_frame_in_a_flagged_stoppage_is_frozen():
    assert "frozen" not in statuses(play(sample_lines())) + statuses(play(real(3000)))
    last = real(1, 100)[0]
    repeats = [
        last | {"ball": last["ball"] | {"status": False}, "timestamp": one["timestamp"]}
        for one in real(200, 101)
    ]
    assert set(statuses(play([*real(101), *repeats]))[101:]) == {"dead_ball"}


def test_a_ball_lost_at_the_centre_spot_stays_lost_through_a_gap():
    frames = [scene(t, ball=(20.0, 9.0)) for t in ticks(0, 2) + ticks(9, 10)]
    for frame in frames[25:]:
        frame["ball"].update(x=0, y=0)
    frames[-1]["teams"]["home"]["players"][8].update(x=0.5, y=0.5)
    assert set(statuses(play(frames))[51:]) == {"no_ball"}
    assert statuses(play(frames[60:61])) == ["no_ball"]


def test_a_kick_off_from_exactly_the_centre_spot_is_live():
    frame = scene(0, ball=(0, 0))
    for sign, team in zip((1, -1), frame["teams"].values(), strict=True):
        team["players"][8].update(x=-4.0 * sign)
        team["players"][10].update(x=-5.0 * sign)
    frame["teams"]["away"]["players"][9].update(x=9.5)
    assert statuses(play([frame])) == ["live"]


@pytest.mark.parametrize("keepers_named", [True, False])
def test_no_cold_start_in_a_broadcast_view_airs_the_wrong_direction(keepers_named):
    lines = [line if keepers_named else line.replace(b'"keeper"', b'"other"') for line in sample_lines()]
    waits = []
    for start in COLD_STARTS:
        valuations = Engine(MODEL).process(lines[start : start + 600]).valuations
        assert {(v.team, v.direction) for v in valuations if v.team} <= {("home", 1), ("away", -1)}
        waits.append(sum(v.status == "unsure_direction" for v in valuations) / 10)
    assert 0 < sorted(waits)[len(waits) // 2] < 10


def test_a_broadcast_view_with_x_and_y_swapped_is_never_valued_wherever_it_starts():
    lines = lines_of([moved(json.loads(line), lambda x, y: (y, x)) for line in sample_lines()])
    for start in COLD_STARTS:
        assert "live" not in statuses(Engine(MODEL).process(lines[start : start + 600]))


@pytest.mark.parametrize("left", [9, 5], ids=["after a red card", "in a broadcast view"])
def test_shots_return_when_an_unnamed_player_stays_in_goal(left):
    frames = [scene(t, ball=(40 + t / 10, 3.0)) for t in ticks(0, 5)]
    for n, frame in enumerate(frames):
        away = frame["teams"]["away"]["players"]
        away[0].update({"keeper": True} if n < 25 else {"id": "stand-in"})
        del away[left + 1 :]
    shown = [v.shot is not None for v in play(frames).valuations]
    assert all(shown[:25]) and all(shown[80:])


def test_the_positions_overrule_a_stale_possession_flag_until_it_changes():
    attack = [scene(t, ball=(40 + t, 3.0)) for t in ticks(0, 2)]
    held = [scene(t, ball=(47.8 + t / 100, -0.5), on_ball=None) for t in ticks(2, 6)]
    later = [scene(t, ball=(30 + t / 10, 30.0), holder="a", on_ball="away") for t in ticks(6, 7)]
    again = [scene(t, ball=(20 + t / 10, 30.0), on_ball=None) for t in ticks(7, 8)]
    results = play(attack + held + later + again)
    teams = [v.team for v in results.valuations]
    assert set(teams[85:175]) == {"away"} and teams[-1] == "home"
    assert [reason for _, reason in ends(results)[:2]] == ["turnover", "turnover"]


def test_without_flags_a_ball_that_is_stood_on_is_live_and_one_left_alone_is_dead():
    def last_status(on_ball):
        frames = [
            scene(t, holder=None, status=None, on_ball="home" if t < 1 else on_ball) for t in ticks(0, 8)
        ]
        for n, frame in enumerate(frames):
            frame["teams"]["home"]["players"][0]["y"] += n / 100
        return statuses(play(frames))[-1]

    assert (last_status("home"), last_status(None)) == ("live", "dead_ball")


@pytest.mark.parametrize(("flag", "status"), [(True, "live"), (False, "dead_ball"), (0, "dead_ball")])
def test_the_in_play_flag_of_cdf_0_2_is_read(flag, status):
    assert statuses(play([scene(0, status=None, ball_status=flag)])) == [status]


def test_possession_may_be_given_as_a_side():
    assert play([scene(0, holder="Away")]) == play([scene(0, holder="a")])


def test_value_names_each_fault_of_the_feed(tmp_path):
    said = value(tmp_path, [scene(t, holder="nobody we know") for t in ticks(0, 6)]).stderr
    assert "50 frames have no value (frozen)" in said
    assert "in 150 frames, `poss_team_id` names neither team" in said


def test_a_split_marker_takes_the_values_away_until_it_is_lifted():
    frames = real(150)
    split, over = ({"event": event, "match": frames[0]["match"]} for event in ("split", "split_over"))
    clean, marked = (
        statuses(play(frames)),
        statuses(play([*frames[:50], split, *frames[50:100], over, *frames[100:]])),
    )
    assert marked == clean[:50] + ["split"] * 50 + clean[100:] and clean[-1] == "live"


def test_no_flipped_bit_of_a_gzipped_file_passes_for_sound_or_for_a_cut(tmp_path):
    lines = lines_of(real(300))
    packed, dice, path = gzip.compress(b"\n".join(lines), mtime=0), random.Random(0), tmp_path / "m.jsonl.gz"
    for at in [*dice.sample(range(10, len(packed)), 300), *range(len(packed) - 60, len(packed))]:
        path.write_bytes(packed[:at] + bytes([packed[at] ^ 1 << dice.randrange(8)]) + packed[at + 1 :])
        try:
            assert [line for chunk in read_chunks(str(path)) for line in chunk.lines] == lines
        except Damaged:
            continue
    path.write_bytes(packed[: len(packed) // 2])
    with pytest.raises(CutShort):
        list(read_chunks(str(path)))


def test_a_damaged_file_is_neither_valued_nor_replayed(tmp_path):
    packed = bytearray(gzip.compress(b"\n".join(lines_of(real(1500)))))
    packed[-6] ^= 1
    assert "damaged" in str(value(tmp_path, bytes(packed), "m.jsonl.gz").exception)
    assert not (tmp_path / "v.jsonl").exists()
    with pytest.raises(PitchpulseError, match="damaged"):
        Schedule(str(tmp_path / "m.jsonl.gz")).survey()


def test_resampling_to_a_files_own_rate_keeps_its_frames_and_their_ids():
    resampled = [json.loads(line) for chunk in read_chunks("sample", 10) for line in chunk.lines]
    assert resampled == [json.loads(line) for line in sample_messages()]
