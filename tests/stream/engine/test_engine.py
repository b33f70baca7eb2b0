"""What the engine says of ordinary play."""

import subprocess
import sys
from itertools import groupby

import pytest
from support.scenes import ends, lines_of, play, real, sample_lines, scene, statuses, ticks

from pitchpulse.schema.codec import BadMessage, event_time
from pitchpulse.stream import Engine

OUTCOMES = ("threat", "final25", "goal18")


def run_at_goal(end_s=9):
    return [scene(t, ball=(5 * t, 3.0)) for t in ticks(0, end_s)]


@pytest.fixture(scope="module")
def sample():
    return play(sample_lines())


def test_importing_the_engine_loads_no_kafka_client_and_no_torch():
    code = "import sys; from pitchpulse.stream import Engine; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"faust", "torch", "kafka", "aiokafka"} & set(loaded.split())


def test_a_run_at_goal_raises_threat_and_reaches_both_zones_where_they_are():
    results = play(run_at_goal())
    first, last = results.valuations[0], results.valuations[-1]
    assert set(statuses(results)) == {"live"}
    assert last.threat > first.threat + 0.2
    assert (last.team, last.carrier, last.direction, last.phase) == ("home", "h9", 1, first.seq)
    balls = {v.frame_id: v.ball[0] for v in results.valuations}
    zones = {event.zone: balls[event.frame_id] for event in results.phases if event.event == "zone"}
    assert zones == {"final25": 27.6, "goal18": 34.8}
    assert all((v.final25 == 1) == (v.ball[0] >= 27.5) for v in results.valuations)
    assert any(event.event == "surge" for event in results.phases)


def test_delta_and_swing_are_differences_of_the_values_given():
    valuations = play(run_at_goal()).valuations
    for i, v in enumerate(valuations):
        for outcome in OUTCOMES:
            assert getattr(v.delta, outcome) == pytest.approx(
                getattr(v, outcome) - getattr(valuations[0], outcome)
            )
        assert v.swing == pytest.approx(v.threat - valuations[max(i - 100, 0)].threat)


def test_each_end_sums_up_its_phase(sample):
    live = [v for v in sample.valuations if v.status == "live"]
    phases = {phase: list(group) for phase, group in groupby(live, lambda v: v.phase)}
    endings = [event for event in sample.phases if event.event == "end"]
    assert [event.phase for event in endings] == list(phases)
    assert [event.phase for event in sample.phases if event.event == "start"] == list(phases)
    for end in endings:
        frames = phases[end.phase]
        assert (end.frame_id, end.delta) == (frames[-1].frame_id, frames[-1].delta)
        seconds = event_time(frames[-1].timestamp) - event_time(frames[0].timestamp)
        assert end.duration_s == pytest.approx(seconds, abs=1e-3)
        for outcome in OUTCOMES:
            series = [getattr(v, outcome) for v in frames]
            summary = [getattr(part, outcome) for part in (end.start, end.peak, end.end)]
            assert summary == [series[0], max(series), series[-1]]


def test_every_frame_gets_one_valuation_and_seq_only_rises(sample):
    assert len(sample.valuations) == len(sample_lines())
    for messages in (sample.valuations, sample.phases):
        seqs = [message.seq for message in messages]
        assert seqs == sorted(set(seqs))
    assert all((v.threat is None) == (v.status not in ("live", "set_piece")) for v in sample.valuations)


def test_the_direction_of_the_sample_is_never_misread(sample):
    assert {(v.team, v.direction) for v in sample.valuations if v.team} == {("home", 1), ("away", -1)}


def test_an_overhit_pass_reaches_no_zone():
    kick = [scene(t, ball=(20.0, 0.0)) for t in ticks(0, 1)]
    flight = [scene(t, ball=(20 + 18 * (t - 1), 0.0), on_ball=None) for t in ticks(1, 2.7)]
    for frame in flight:
        frame["teams"]["home"]["players"][8].update(x=40.0, y=1.0)
    results = play(kick + flight)
    assert results.phases[-1].zones == []
    assert max(v.final25 for v in results.valuations) < 1


@pytest.mark.parametrize(
    ("then", "reason"),
    [
        ([scene(t, holder="a", on_ball="away") for t in ticks(2, 3)], "turnover"),
        ([scene(t, status=False) for t in ticks(2, 3)], "dead_ball"),
        ([scene(t) for t in ticks(10, 11)], "gap"),
        ([scene(t, period="second_half") for t in ticks(900, 901)], "period_end"),
        ([{"event": "period_end", "match": {"id": "m"}}], "period_end"),
    ],
)
def test_a_phase_says_why_it_ended(then, reason):
    events = Engine().process(lines_of([scene(t) for t in ticks(0, 2)] + then)).phases
    assert [event.reason for event in events if event.event == "end"] == [reason]


def test_a_break_is_told_from_a_stall_and_an_ended_match_is_forgotten():
    engine = Engine()
    last = engine.value(scene(0))
    assert [match.in_break for match in engine.matches()] == [False]
    engine.process(lines_of([{"event": "period_end", "match": {"id": "m"}}]))
    assert [match.in_break for match in engine.matches()] == [True]
    engine.process(lines_of([{"event": "match_end", "match": {"id": "m"}}]))
    assert engine.matches() == []
    assert engine.value(scene(5000)).seq > last.seq


def test_a_shootout_has_no_values():
    assert set(statuses(play([scene(t, period="shootout") for t in ticks(0, 1)]))) == {"shootout"}


def test_shot_comes_in_range_five_times_a_second_and_only_with_a_keeper():
    frames = run_at_goal()
    valuations = play(frames, Engine(shot_cells=12)).valuations
    assert valuations[0].shot is None
    assert [len(v.shot.chances) for v in valuations[-50:]] == [12] * 50
    assert len({v.shot.ball for v in valuations[-50:]}) in (10, 11)
    for frame in frames:
        del frame["teams"]["away"]["players"][0]
    assert {v.shot is None for v in play(frames).valuations} == {True}


def test_a_named_keeper_out_of_view_is_not_replaced_by_a_defender():
    frames = [scene(t, ball=(40.0, 3.0)) for t in ticks(0, 1)]
    for i, frame in enumerate(frames):
        away = frame["teams"]["away"]["players"]
        away[0]["keeper"] = True
        away[1].update(x=49.0, y=2.0)
        if i >= 10:
            del away[0]
    assert [v.shot is not None for v in play(frames).valuations] == [True] * 10 + [False] * 15


def test_possession_is_inferred_much_as_the_provider_gives_it(sample):
    bare = [line.replace(b'"poss_team_id"', b'"ignored"') for line in sample_lines()]
    pairs = [(a.team, b.team) for a, b in zip(sample.valuations, play(bare).valuations, strict=True)]
    agreed = [a == b for a, b in pairs if a and b]
    assert len(agreed) > 0.75 * len(pairs)
    assert sum(agreed) > 0.9 * len(agreed)


def test_a_ball_out_of_play_is_inferred():
    results = play(real(600, start=1500))
    assert ends(results)[0][1] == "dead_ball"
    assert [status for status, _ in groupby(statuses(results))] == [
        "set_piece",
        "live",
        "dead_ball",
        "set_piece",
        "live",
    ]
    assert [one.kind for one in results.events if one.event == "restart"] == ["kick_off", "goal_kick"]


def test_value_takes_one_frame_in_any_form():
    line = lines_of([scene(0)])[0]
    assert Engine().value(scene(0)) == Engine().value(line) == Engine().value(line.decode())
    engine = Engine()
    assert engine.value(line).status == "live"
    assert engine.value(line) is None
    with pytest.raises(BadMessage, match="frame_id"):
        engine.value({})


def test_a_change_of_model_ends_the_open_phase_under_the_old_name():
    before, after = Engine(), Engine("paper")
    before.process(lines_of([scene(t) for t in ticks(0, 1)]))
    after.restore(before.snapshot())
    results = after.process(lines_of([scene(t) for t in ticks(1, 2)]))
    told = [(event.event, event.reason, event.model) for event in results.phases]
    assert told == [("end", "model_change", before.model.name), ("start", None, after.model.name)]
    assert {v.model for v in results.valuations} == {after.model.name}
