"""Passes, shots, turnovers and goals, from tracking alone and with official events."""

import json
from collections import Counter
from itertools import groupby

import pytest
from support.moves import Move, goal_move
from support.scenes import as_json, ends, lines_of, moved, play, real, sample_lines, sample_messages

from pitchpulse.stream import Engine


def told(events):
    return [(one.event, one.team, one.player) for one in events]


def goals(move):
    return [(one.team, one.source, one.score) for one in move.events("goal") if one.confirmed]


@pytest.mark.parametrize("height", [True, False])
def test_a_pass_a_shot_and_a_goal(height):
    move = goal_move(height=height)
    results = move.results()
    touch, sent, received, shot, goal = results.events
    assert told([touch, received]) == [("touch", "home", "h8"), ("touch", "home", "h9")]
    assert told([sent, shot, goal]) == [
        ("pass", "home", "h8"),
        ("shot", "home", "h9"),
        ("goal", "home", "h9"),
    ]
    assert (sent.receiver, sent.complete) == ("h9", True) and sent.chance > 0.8 and sent.delta.threat > 0
    assert sent.start == pytest.approx((30, -18), abs=1) and sent.end == pytest.approx((39, 3), abs=1.5)
    assert shot.speed == pytest.approx(25, abs=3) and shot.on_target and shot.head is False
    assert 0.1 < shot.xg == shot.shot.xg < 0.4 and shot.shot.ball == pytest.approx((39, 3), abs=1)
    assert (goal.confirmed, goal.score, goal.source) == (False, (0, 0), "tracking")
    assert [one.seq for one in results.events] == sorted({one.seq for one in results.events})

    states = [state for state, _ in groupby(v.ball_state or v.status for v in results.valuations)]
    assert states == ["controlled", "pass", "controlled", "shot", "dead_ball"]
    in_flight = [v for v in results.valuations if v.ball_state == "shot"]
    assert {(v.threat, v.shot) for v in in_flight} == {(1, None)}
    assert in_flight[-1].goal == pytest.approx(shot.xg, abs=0.02)
    assert ends(results) == [("home", "goal")] and results.valuations[-1].restart == "kick_off"


def test_the_same_move_at_the_other_end_gives_the_same_events():
    move = goal_move()
    turned = play([moved(frame, lambda x, y: (-x, -y)) for frame in move.messages]).events
    assert told(turned) == told(move.results().events)
    assert turned[3].xg == move.events("shot")[0].xg


def test_a_ball_that_flies_past_a_player_is_not_touched():
    move = Move("h5", h5=(-10, 0), a9=(0, 0.8), h9=(12, 0)).kick("h9", 22).wait(1)
    assert told(move.events("touch", "pass")) == [
        ("touch", "home", "h5"),
        ("pass", "home", "h5"),
        ("touch", "home", "h9"),
    ]


def test_a_first_time_pass_is_two_passes():
    move = Move("h5").kick("h9", 18).kick("h10", 16).wait(1)
    assert [(one.player, one.receiver) for one in move.events("pass")] == [("h5", "h9"), ("h9", "h10")]


def test_a_pass_that_is_cut_out_fails_and_loses_the_ball():
    results = Move("h5").kick("a9").wait(1).results()
    sent, lost = (one for one in results.events if one.event != "touch")
    assert (sent.complete, sent.receiver) == (False, None)
    assert (lost.event, lost.team, lost.player, lost.after) == ("turnover", "home", "h5", "pass")
    assert lost.lost.final25 == pytest.approx(-sent.delta.final25, abs=0.01) and lost.lost.final25 > 0.05
    assert [one.started_by for one in results.phases if one.event == "start"] == ["gap", "turnover"]


@pytest.mark.parametrize(("height", "head"), [(True, True), (False, None)])
def test_a_cross_is_no_shot_and_the_header_from_it_is_one(height, head):
    move = Move("h10", height, h10=(46, 27), h9=(44, -1)).kick("h9", 19, peak_m=3, end_z=2.0)
    cross, shot = move.kick((53.5, 2.5), 13, end_z=1.0).wait(1).events("pass", "shot")
    assert (cross.event, cross.receiver, shot.player, shot.head) == ("pass", "h9", "h9", head)
    assert shot.xg < Move(h9=(44, -1)).results().valuations[-1].shot.xg


def test_a_saved_shot_is_on_target_and_its_threat_is_gone_at_once():
    results = Move(h9=(36, 0)).kick("a0", 25).wait(1.5).results()
    shot, lost = (one for one in results.events if one.event != "touch")
    assert (shot.on_target, lost.event, lost.after) == (True, "turnover", "shot")
    assert max(v.threat for v in results.valuations if v.team == "home" and v.ball_state == "loose") < 0.1


@pytest.mark.parametrize(
    ("to", "end_z", "height"),
    [((60, 7), 0, True), ((53.5, 4.6), 0, True), ((54, 1), 3.4, True), ((62, 1), 5, False)],
)
def test_a_shot_that_goes_wide_or_over_is_no_goal(to, end_z, height):
    results = Move(height=height, h9=(36, 0)).kick(to, 27, end_z=end_z).wait(1).results()
    assert [(one.event, one.on_target) for one in results.events if one.event != "touch"] == [("shot", False)]
    assert ends(results) == [("home", "dead_ball")]


def test_a_soft_ball_that_goes_in_was_a_shot_even_if_the_file_ends_there():
    move = Move(h9=(45, 0), a0=(46, 8)).kick((52.9, 0), 7)
    assert told(move.events()) == [("shot", "home", "h9"), ("goal", "home", "h9")]


def test_only_the_kick_off_of_the_other_side_confirms_a_goal():
    seen, confirmed = goal_move().kick_off("a").events("goal")
    assert (confirmed.confirmed, confirmed.replaces, confirmed.score) == (True, seen.seq, (1, 0))
    assert (confirmed.frame_id, confirmed.player) == (seen.frame_id, "h9")
    assert goals(goal_move().kick_off("h")) == []
    goal_kick = goal_move().cut(20, (47, 5), a0=(48, 5)).whistle().wait(2).whistle(True).kick("a2").wait(1)
    assert [one.kind for one in goal_kick.events("restart")] == ["goal_kick"]
    assert goals(goal_kick) == []


def test_a_kick_off_shows_a_goal_that_went_unseen_only_if_play_was_at_that_end():
    assert goals(Move(h9=(40, 5)).kick_off("a")) == [("home", "tracking", (1, 0))]
    assert goals(Move(h9=(40, 5)).kick_off("h")) == []
    assert goals(Move(h9=(5, 5)).kick_off("a")) == []
    assert goals(Move(h9=(40, 5)).kick_off("a", after_s=5)) == []


@pytest.mark.parametrize("timed", [True, False])
def test_a_goal_counts_once_whenever_the_official_word_comes(timed):
    def word(move, ago_s):
        when = {"timestamp": move.timestamp(ago_s)} if timed else {}
        return move.official("goal", team="home", **when).official("goal", team="home", **when)

    assert goals(word(goal_move(), 1).kick_off()) == [("home", "official", (1, 0))]
    assert goals(word(goal_move().kick_off(), 65)) == [("home", "tracking", (1, 0))]
    early = word(Move(h9=(39, 3)).kick((50, -1), 26), 0).kick((53.5, -2), 20).wait(1).kick_off()
    assert len(early.events("goal")) == 1 and ends(early.results())[0] == ("home", "goal")


def test_an_official_corrects_the_scorer_and_sets_the_score():
    move = goal_move().kick_off()
    move.official("goal", team="home", player="a3", own_goal=True, clock=3.0).official(
        "red_card", team="away", player=4
    )
    *_, ours, theirs, card, score = move.official("score", home=3, away=2).events("goal", "red_card", "score")
    assert (theirs.replaces, theirs.player, theirs.own_goal, theirs.score) == (ours.seq, "a3", True, (1, 0))
    assert (theirs.clock, theirs.frame_id, card.player, score.score) == (3.0, 75, "4", (3, 2))
    assert goals(move.wait(30).official("goal", team="away"))[-1] == ("away", "official", (3, 3))


def test_a_goal_that_is_struck_off_by_the_score_is_never_confirmed():
    assert goals(goal_move().official("score", home=0, away=0).kick_off()) == []


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_an_official_shot_and_ours_are_one(when):
    move = Move(h9=(36, 0))
    word = {"team": "home", "timestamp": move.timestamp()}
    if when == "before":
        move.official("shot", **word)
    move.kick((44, 0), 25)
    if when == "during":
        move.official("shot", **word)
    move.kick("a0", 22).wait(4).official("shot", **word)
    (shot,) = move.wait(3).events("shot")
    assert (shot.source, shot.player) == (
        "tracking" if when == "after" else "official",
        "h9",
    ) and shot.speed > 20


def test_an_official_shot_that_tracking_missed_has_the_xg_that_was_on_offer():
    move = Move(h9=(40, 0)).official("shot", team="home", player="h9", head=False).wait(2.2)
    (shot,) = move.events("shot")
    assert (shot.source, shot.speed, shot.xg) == (
        "official",
        None,
        pytest.approx(move.results().valuations[0].shot.xg, abs=0.01),
    )


@pytest.mark.parametrize(
    ("fields", "cause", "detail"),
    [
        ({"event": "goal"}, "schema", "needs a `team`"),
        ({"event": "goal", "team": "h"}, "schema", "team"),
        ({"event": "score", "home": 1}, "schema", "`home` and `away`"),
        ({"event": "score", "home": -1, "away": 0}, "schema", "home"),
        ({"event": "shot", "team": "home", "timestamp": "soon"}, "timestamp", "soon"),
        ({"event": "goal", "team": "home", "match": {"id": "other"}}, "no_match", "no open match"),
    ],
)
def test_a_bad_official_event_is_rejected_and_harms_nothing(fields, cause, detail):
    move = Move()
    results = play([*move.messages, {"match": {"id": "m"}} | fields])
    assert [(one.cause, detail in one.detail) for one in results.rejects] == [(cause, True)]
    assert as_json(results.events) == as_json(move.results().events)


def test_events_are_the_same_one_frame_at_a_time_and_across_snapshots():
    move = goal_move().official("shot", team="home").kick_off().official("goal", team="home", player="h3")
    lines, engine, events = lines_of([*move.wait(1).messages, *real(500)]), Engine(), []
    for number, line in enumerate(lines):
        events += engine.process([line]).events
        if number % 7 == 0:
            engine, state = Engine(engine.model), engine.snapshot()
            engine.restore(state)
    assert len(events) > 20 and as_json(events) == as_json(Engine().process(lines).events)


def test_the_sample_has_its_four_goals_and_tracking_confirms_no_other():
    results = play(sample_messages())
    official = [one for one in results.events if one.event == "goal"]
    assert [(one.clock, one.score, one.source) for one in official] == [
        (clock, (n, 0), "official") for n, clock in enumerate((991, 2766, 4516, 4737), 1)
    ]
    assert all(v.goal is not None for v in results.valuations if v.status == "live")
    assert all(v.ball_state == "controlled" or v.restart for v in results.valuations if v.shot)
    passes = Counter(one.complete for one in results.events if one.event == "pass")
    assert passes.total() > 500 and 0.75 < passes[True] / passes.total() < 0.9

    alone = [one for one in play(sample_lines()).events if one.event == "goal"]
    assert alone and all(
        one.team == "home" and min(abs(one.clock - true.clock) for true in official) < 5 for one in alone
    )


def test_the_samples_peaks_and_surges_are_not_balls_that_nobody_has():
    results = play(sample_lines())
    by_phase = groupby((v for v in results.valuations if v.phase), lambda v: v.phase)
    peaks = sorted((max(phase, key=lambda v: v.threat) for _, phase in by_phase), key=lambda v: -v.threat)
    assert sum(v.ball_state in ("controlled", "shot") for v in peaks[:20]) >= 15
    rises = [one.swing for one in results.phases if one.event == "surge"]
    assert 5 <= len(rises) <= 30 and max(rises) - min(rises) > 0.08
    assert json.loads(as_json(results.events[:1])[0]).keys() >= {
        "event",
        "seq",
        "phase",
        "player",
        "clock",
        "source",
    }
