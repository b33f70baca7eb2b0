"""When a replay's messages are due, and what they hold."""

import gzip
import io
import json
import math
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import format_time
from pitchpulse.stream import Engine
from pitchpulse.stream.replay import pacing
from pitchpulse.stream.replay.live_input import live_messages
from pitchpulse.stream.replay.outgoing import Names, Outgoing
from pitchpulse.stream.replay.schedule import SKIPPED_GAP_S, Excerpt, Schedule, together
from pitchpulse.tracking.examples import hawkeye_lines

KICK_OFF = 1_772_895_600


def frame(seconds, match="m", period="first_half", **more):
    team = {"id": "t", "players": [{"id": "p", "x": 1.0, "y": 2.0}]}
    return {
        "frame_id": round(seconds * 100),
        "timestamp": format_time(KICK_OFF + seconds),
        "period": period,
        "match": {"id": match},
        "teams": {"home": team, "away": team},
        "ball": {"x": 0.0, "y": 0.0, "z": 0.0},
    } | more


def text(messages):
    return b"".join((m if isinstance(m, bytes) else json.dumps(m).encode()) + b"\n" for m in messages)


@pytest.fixture
def schedule(tmp_path):
    def make(messages, name="match.jsonl", names=None, problems=None, **excerpt):
        (tmp_path / name).write_bytes(text(messages))
        made = Schedule(
            str(tmp_path / name), Excerpt(**excerpt), names, ([] if problems is None else problems).append
        )
        made.survey()
        return made

    return make


def timing(sent):
    return [(round(one.at_s, 3), one.frame_id if one.kind == "frame" else one.kind) for one in sent]


def test_half_time_is_announced_before_it_is_waited_out(schedule):
    messages = [frame(0), frame(0.04), frame(900, period="second_half"), frame(900.04, period="second_half")]
    assert timing(schedule(messages)) == [
        (0, 0), (0.04, 4), (0.04, "period_end"), (900, 90_000), (900.04, 90_004), (900.04, "match_end"),
    ]  # fmt: skip
    assert [at for at, _ in timing(schedule(messages, skip_gaps=True))] == [0, 0.04, 0.04, 0.44, 0.48, 0.48]


@pytest.mark.parametrize("stray", [frame(500), frame(-500), frame(-0.5), frame(0.08, period="second_half")])
def test_nothing_waits_for_one_stray_frame(schedule, stray):
    sent = schedule([frame(0), frame(0.04), stray, frame(0.12)])
    assert timing(sent) == [(0, 0), (0.04, 4), (0.04, stray["frame_id"]), (0.12, 12), (0.12, "match_end")]


@pytest.mark.parametrize("first", [frame(-1e9), frame(1e9)])
def test_nothing_waits_for_a_wild_first_frame(schedule, first):
    assert [at for at, _ in timing(schedule([first, frame(0), frame(1)]))] == [0, 0.4, 1.4, 1.4]


def test_a_clock_that_restarts_at_half_time_is_still_paced(schedule):
    sent = schedule([frame(100), frame(101), frame(0, period="second_half"), frame(1, period="second_half")])
    assert timing(sent)[2:5] == [(1, "period_end"), (1.4, 0), (2.4, 100)]


def test_each_match_of_a_file_has_its_own_clock_and_end(schedule):
    sent = list(
        schedule([frame(0, "a"), frame(5000, "b"), frame(1, "a"), frame(5001, "b"), frame(5002, "b")])
    )
    assert [(one.match, one.at_s, one.kind[0]) for one in sent] == [
        ("a", 0, "f"), ("b", 0, "f"), ("a", 1, "f"), ("a", 1, "m"),
        ("b", 1, "f"), ("b", 2, "f"), ("b", 2, "m"),
    ]  # fmt: skip


def test_files_play_at_once_unless_they_share_a_match(schedule):
    files = [schedule([frame(0, match), frame(1, match)], f"{n}.jsonl") for n, match in enumerate("aba")]
    frames = [one for one in together(files) if one.kind == "frame"]
    assert [(one.match, one.at_s) for one in frames] == [
        ("a", 0), ("b", 0), ("a", 1), ("b", 1), ("a", 1.4), ("a", 2.4),
    ]  # fmt: skip
    assert len({one.run for one in frames}) == 3


def test_only_the_run_and_the_match_id_change(schedule):
    original = frame(0, run="old", vendor={"quality": 0.1}) | {"match": {"id": 7, "pitch_length": 100}}
    same = next(iter(schedule([original])))
    assert json.loads(same.value) == original | {"run": same.run}
    assert same.run != "old"
    assert same.value.count(b'"run"') == 1
    copies = [one for one in schedule([original], names=Names('é"', 2)) if one.kind == "frame"]
    assert [one.match for one in copies] == ['é"-1', 'é"-2']
    for one in copies:
        assert json.loads(one.value) == original | {
            "run": one.run,
            "match": {"id": one.match, "pitch_length": 100},
        }


def test_a_new_id_never_merges_two_matches(schedule):
    sent = schedule([frame(0, "a"), frame(0, "b"), frame(1, "a")], names=Names("x"))
    assert [one.match for one in sent if one.kind == "frame"] == ["x", "x.2", "x"]


def test_a_ball_sent_as_nan_goes_through_as_null(schedule):
    one = next(iter(schedule([frame(0, ball={"x": math.nan, "y": math.nan, "z": None})])))
    assert json.loads(one.value)["ball"]["x"] is None


def test_a_files_own_markers_are_not_doubled_and_touch_only_this_run(schedule):
    marker = {"event": "period_end", "match": {"id": "m"}}
    second = [frame(900, period="second_half"), frame(901, period="second_half")]
    sent = list(schedule([frame(0), marker, *second, marker | {"event": "match_end"}]))
    assert [one.kind for one in sent] == ["frame", "period_end", "frame", "frame", "match_end"]
    assert {json.loads(one.value)["run"] for one in sent} == {sent[0].run}


def test_start_follows_the_match_clock_and_keeps_the_teams_names(schedule):
    messages = [frame(seconds, clock=2700 + seconds) for seconds in range(6)]
    messages[0]["teams"]["home"] = messages[0]["teams"]["home"] | {"name": "Rovers"}
    sent = list(schedule(messages, start_s=2702, duration_s=2))
    assert timing(sent) == [(0, 200), (1, 300)]
    assert json.loads(sent[0].value)["teams"]["home"]["name"] == "Rovers"
    assert timing(schedule([frame(10), frame(11), frame(12)], start_s=2))[0] == (0, 1200)
    with pytest.raises(PitchpulseError, match="ends before --start"):
        list(schedule(messages, start_s=9000))


def test_a_lead_in_is_due_at_once_under_the_same_run(schedule):
    sent = list(schedule([frame(seconds) for seconds in range(4)], start_s=2, lead_in=True))
    assert timing(sent) == [(-math.inf, 0), (-math.inf, 100), (1, 200), (2, 300), (2, "match_end")]
    assert len({one.run for one in sent}) == 1


def test_fps_resamples(schedule):
    sent = schedule([frame(0), frame(0.1), frame(0.2)], fps=25)
    assert [at for at, _ in timing(sent)][:-1] == [0, 0.04, 0.08, 0.12, 0.16, 0.2]


def test_bad_lines_are_named_and_the_rest_is_kept(schedule):
    problems = []
    sent = schedule([frame(0), b"", b"{oops", frame(1, timestamp="noon"), frame(2)], problems=problems)
    assert timing(sent) == [(0, 0), (2, 200), (2, "match_end")]
    assert [problem.split(":")[1] for problem in problems] == ["3", "4"]
    with pytest.raises(PitchpulseError, match="no usable frame"):
        list(schedule([b"a,b,c"]))


def test_a_cut_gzip_stream_keeps_what_came_before(tmp_path):
    whole = gzip.compress(text(frame(n / 25) for n in range(5000)))
    (tmp_path / "cut.gz").write_bytes(whole[: len(whole) // 2])
    problems = []
    sent = list(Schedule(str(tmp_path / "cut.gz"), on_problem=problems.append))
    assert len(sent) > 1000
    assert sent[-1].kind == "match_end"
    assert "cut short" in problems[-1]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from([0.04, 0, -0.04, 1, 30, -30, 1e7]), st.sampled_from("ab"), st.booleans()),
        min_size=1,
        max_size=25,
    ),
    st.booleans(),
)
def test_every_frame_is_sent_once_in_its_matchs_order(tmp_path_factory, steps, skip_gaps):
    seconds, messages = 0, []
    for number, (step_s, match, second_half) in enumerate(steps):
        seconds += step_s
        messages.append(
            frame(seconds, match, "second_half" if second_half else "first_half", frame_id=number)
        )
    file = tmp_path_factory.getbasetemp() / "any.jsonl"
    file.write_bytes(text(messages))
    sent = list(Schedule(str(file), Excerpt(skip_gaps=skip_gaps)))
    for match in {message["match"]["id"] for message in messages}:
        own = [one for one in sent if one.match == match and one.kind != "period_end"]
        assert [one.frame_id for one in own] == [
            m["frame_id"] for m in messages if m["match"]["id"] == match
        ] + [None]
    longest_s = SKIPPED_GAP_S if skip_gaps else 3600
    assert all(0 <= after.at_s - before.at_s <= longest_s + 1e-5 for before, after in pairwise(sent))


def test_a_late_frame_makes_no_later_one_late(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds + 0.003))
    sent = [Outgoing(n * 0.5, "m", "r", "frame", n, b"") for n in range(1000)]
    lateness = []
    for one, due in filter(None, pacing.pace(sent, speed=2)):
        assert due == pytest.approx(100 + one.at_s / 2)
        lateness.append(now[0] - due)
        now[0] += 1 if one.frame_id == 10 else 0.001
    assert min(lateness) >= 0
    assert max(lateness[20:]) < 0.004


def test_a_live_feed_survives_endless_lines_and_passes_on_an_operators_marker():
    other = {"event": "period_end", "match": {"id": "other"}}
    stream = b"\xef\xbb\xbf" + text([frame(0), b"x" * 500_000, b"  ", frame(1), other]).replace(
        b"\n", b"\r\n"
    )
    problems = []
    sent = list(filter(None, live_messages(io.BytesIO(stream), Names(), problems.append)))
    assert [one.frame_id for one in sent] == [0, 100, None]
    assert json.loads(sent[2].value) == other
    assert [problem.split(":")[1] for problem in problems] == ["2"]


def test_replays_markers_change_no_output_even_with_a_phase_open_at_half_time(schedule):
    first, second = hawkeye_lines()[1000:1250], hawkeye_lines()[2000:2250]
    engine = Engine()
    direct = engine.process(first + second)
    phases = direct.phases + engine.finish().phases
    assert any(event.reason == "period_end" and event.period == "first_half" for event in phases)
    replayed = Engine().process([one.value for one in schedule(first + second)])
    assert [replace(valuation, run=None) for valuation in replayed.valuations] == direct.valuations
    assert [replace(event, run=None) for event in replayed.phases] == phases


def test_official_events_are_passed_on_whole_and_a_late_start_keeps_the_score():
    sent = [
        json.loads(one.value) for one in Schedule("sample", Excerpt(start_s=75 * 60, duration_s=30, fps=10))
    ]
    score, goal = (one for one in sent if "event" in one)
    assert sent[1] == score and (score["home"], score["away"]) == (2, 0)
    assert (goal["team"], goal["player"], goal["run"]) == ("home", "9106", sent[0]["run"]) and goal[
        "timestamp"
    ]
