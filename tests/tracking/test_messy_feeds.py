"""What real feeds get wrong, and the right result for each."""

import json
import random

import numpy as np
import pytest
from support.scenes import (
    ends,
    lines_of,
    moved,
    play,
    players,
    real,
    sample_lines,
    scene,
    statuses,
    ticks,
    values,
)
from support.states import motion, tracked_states

from pitchpulse.schema.codec import event_time, format_time
from pitchpulse.stream import Engine


def shifted(frame, seconds, **fields):
    return frame | {"timestamp": format_time(event_time(frame["timestamp"]) + seconds)} | fields


def states_of(frames):
    return tracked_states(lines_of(frames))


@pytest.mark.parametrize("period", ["second_half", "first_half_extratime"])
def test_teams_that_change_ends_get_the_same_values(period):
    first = real(200)
    straight = [shifted(frame, 3000, period=period) for frame in first]
    turned = [moved(frame, lambda x, y: (-x, -y)) for frame in straight]
    results = play(first + turned)
    assert values(results) == values(play(first + straight))
    assert results.valuations[-1].direction == -results.valuations[199].direction


@pytest.mark.parametrize(
    "lost",
    [
        {"x": None, "y": None, "z": None},
        {"x": float("nan"), "y": float("nan"), "z": float("nan")},
        {"x": 0, "y": 0, "z": -10},
        {"x": 0, "y": 0, "z": 0},
        None,
    ],
)
def test_a_lost_ball_is_bridged_for_a_moment_and_never_put_on_the_centre_spot(lost):
    frames = [scene(t, ball=(20.0, 9.0)) for t in ticks(0, 3)]
    for frame in frames[25:60]:
        frame["ball"] = lost
    results = play(frames)
    assert statuses(results) == ["live"] * 40 + ["no_ball"] * 20 + ["live"] * 15
    assert {v.ball for v in results.valuations} == {(20.0, 9.0), None}
    assert len(ends(results)) == 1


def test_flickering_flags_make_no_storm_of_phases():
    dice = random.Random(1)
    frames = [
        scene(t, ball=(t / 10, 5.0), holder=dice.choice("hhhha"), status=dice.random() > 0.1)
        for t in ticks(1, 20)
    ]
    stoppage = [scene(t, ball=(t / 10, 5.0), status=dice.random() < 0.1) for t in ticks(20, 30)]
    assert ends(play([scene(0.96), *frames, *stoppage])) == [("home", "dead_ball")]


@pytest.mark.parametrize(
    "spots",
    [
        [(55.5, 44.0)] * 4,
        [(0, 0)] * 3,
        [(-999, -999), (9999, 9999)],
        [(None, None)] * 20,
        [(60 + i, 40) for i in range(6)],
    ],
)
def test_officials_and_unused_slots_are_not_players(spots):
    frames = real(100)
    clean = play(frames)
    for frame in frames:
        frame["officials"] = [{"id": "referee", "x": 1.0, "y": 2.0}]
        frame["teams"]["home"]["players"] += [
            {"id": f"s{i}", "x": x, "y": y} for i, (x, y) in enumerate(spots)
        ]
    assert play(frames) == clean


@pytest.mark.parametrize("unname", [lambda player: player.update(id=None), lambda player: player.pop("id")])
def test_unnamed_players_count_and_move(unname):
    frames = real(100)
    clean = states_of(frames)
    for frame in frames:
        for player in players(frame):
            unname(player)
    assert np.array_equal(motion(states_of(frames)["players"]), motion(clean["players"]))


@pytest.mark.parametrize(
    ("a_side", "status"),
    [(0, "too_few_players"), (1, "too_few_players"), (6, "live"), (15, "live"), (20, "too_many_players")],
)
def test_a_value_needs_enough_players_and_not_too_many(a_side, status):
    frame = scene(0)
    for sign, team in zip((-1, 1), frame["teams"].values(), strict=True):
        team["players"] = (team["players"] + [{"id": i, "x": sign * (i + 1.0), "y": 30.0} for i in range(9)])[
            :a_side
        ]
    assert statuses(play([frame])) == [status]


def test_neither_a_substitute_nor_swapped_ids_give_a_speed():
    frames = [scene(t) for t in ticks(0, 1)]
    for frame in frames[10:]:
        home = frame["teams"]["home"]["players"]
        home[1]["id"], home[10]["id"] = home[10]["id"], home[1]["id"]
        home[4] = {"id": "substitute", "x": 0.0, "y": -33.0}
        del frame["teams"]["away"]["players"][3]
    states = states_of(frames)
    assert states["counts"][-1].tolist() == [11, 10]
    assert not motion(states["players"])[..., 2:].any()


def test_no_impossible_speed_reaches_the_model_from_broadcast_tracking():
    states = states_of(sample_lines())
    assert np.hypot(states["players"]["vx"], states["players"]["vy"]).max() <= 11.001
    assert np.hypot(states["ball"]["vx"], states["ball"]["vy"]).max() <= 45.001


def test_frame_ids_and_the_match_clock_are_not_a_clock():
    frames = real(100)
    odd = [frame | {"frame_id": (i * 7919) % 50 - 20, "clock": -float(i)} for i, frame in enumerate(frames)]
    assert values(play(odd)) == values(play(frames))


def test_timestamps_may_restart_at_half_time_and_nothing_is_bridged():
    frames = real(100)
    results = play(frames + [frame | {"period": "second_half"} for frame in frames])
    assert statuses(results)[100] == "gap"
    assert values(results)[101:] == values(play(frames[1:]))
    assert results.valuations[-1].seq > results.valuations[99].seq


@pytest.mark.parametrize(
    "keep",
    [lambda i: i % 5 == 0, lambda i: i % 2 == 0, lambda i: i % 5 in (0, 2, 3), lambda i: i * i % 7 < 3],
)
def test_values_are_much_the_same_at_any_frame_rate(keep):
    frames = real(3000, fps=50)
    full = {v.frame_id: v for v in play(frames).valuations}
    thinned = play([frame for i, frame in enumerate(frames) if keep(i)]).valuations
    errors = [
        abs(v.threat - full[v.frame_id].threat) for v in thinned if v.team and v.team == full[v.frame_id].team
    ]
    assert len(errors) > 0.9 * sum(v.status == "live" for v in thinned)
    assert np.mean(errors) < 0.005


def test_repeated_and_late_frames_are_dropped_and_counted():
    frames = real(200)
    results, clean = play(frames[:150] + frames[149:150] + frames[20:120] + frames[150:]), play(frames)
    assert results.dropped == 101
    assert (results.valuations, results.phases) == (clean.valuations, clean.phases)


@pytest.mark.parametrize("wild", [{"timestamp": "2099-01-01T00:00:00.000Z"}, {"period": "second_half"}])
def test_one_wild_frame_changes_nothing_after_it(wild):
    frames = real(200)
    results, clean = play([*frames[:100], frames[100] | wild, *frames[100:]]), play(frames)
    assert results.valuations.pop(100).status == "gap"
    assert (results.valuations, results.phases) == (clean.valuations, clean.phases)


def test_a_wild_first_frame_does_not_silence_the_match():
    frames = real(100)
    assert values(play([shifted(frames[0], 1e9), *frames]))[1:] == values(play(frames))


def test_the_match_comes_back_from_a_burst_of_wild_timestamps():
    frames = real(200)
    results = play(frames[:50] + [shifted(frame, 86400) for frame in frames[50:55]] + frames[55:])
    assert results.dropped < 13
    assert (results.valuations[-1].frame_id, statuses(results)[-1]) == (frames[-1]["frame_id"], "live")


def test_values_are_settled_half_a_second_after_a_gap():
    frames = real(1400)
    clean = {v.frame_id: v for v in play(frames).valuations}
    broken = play([frame for i, frame in enumerate(frames) if i % 75 < 13])
    settled = [(v, clean[v.frame_id]) for v in broken.valuations[12::13]]
    errors = [abs(v.threat - whole.threat) for v, whole in settled if v.team == whole.team]
    assert len(errors) >= 10
    assert np.mean(errors) < 0.01


def test_the_same_archive_replayed_twice_is_valued_twice():
    frames = real(100)
    results = play([frame | {"run": run} for run in ("first", "second") for frame in frames])
    assert values(results) == 2 * values(play(frames))


WRONG_UNITS = {
    "centimetres": lambda x, y: (100 * x, 100 * y),
    "from 0 to 1": lambda x, y: (x / 105 + 0.5, y / 68 + 0.5),
    "corner": lambda x, y: (x + 52.5, y + 34),
    "swapped": lambda x, y: (y, x),
}


@pytest.mark.parametrize("cause", WRONG_UNITS)
def test_other_units_are_rejected_with_the_likely_cause(cause):
    results = play([moved(frame, WRONG_UNITS[cause]) for frame in real(3000)[::10]])
    assert results.valuations == []
    assert {(reject.cause, cause in reject.detail) for reject in results.rejects} == {("units", True)}


@pytest.mark.parametrize("cause", WRONG_UNITS)
def test_a_broadcast_view_in_other_units_is_never_valued(cause):
    results = play([moved(json.loads(line), WRONG_UNITS[cause]) for line in sample_lines()[:3000]])
    assert "live" not in statuses(results)


@pytest.mark.parametrize("cause", WRONG_UNITS)
def test_one_frame_in_other_units_harms_no_other(cause):
    frames = real(100)
    results = play([*frames[:50], moved(frames[50], WRONG_UNITS[cause]), *frames[50:]])
    assert [reject.position for reject in results.rejects] == [50]
    assert results.valuations == play(frames).valuations


@pytest.mark.parametrize(("length_m", "width_m", "zone_from"), [(100, 64, 25.0), (110, 75, 30.0)])
def test_zones_are_measured_from_the_real_goal_line(length_m, width_m, zone_from):
    match = {"id": "m", "pitch_length": length_m, "pitch_width": width_m}
    valuations = play([scene(t, ball=(20 + 5 * t, 3.0), match=match) for t in ticks(0, 3)]).valuations
    assert next(v.ball[0] for v in valuations if v.final25 == 1) == zone_from


def test_a_pitch_wider_than_long_is_rejected():
    (reject,) = play([scene(0, match={"id": "m", "pitch_length": 68, "pitch_width": 105})]).rejects
    assert "swapped" in reject.detail


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-07T17:00:00+02:00",
        "2026-03-07T15:00:00Z",
        "2026-03-07 15:00:00.000Z",
        "2026-03-07T15:00:00.000000",
    ],
)
def test_any_spelling_of_a_timestamp_gives_the_same_result(spelling):
    assert play([scene(0, timestamp=spelling)]) == play([scene(0)])


def test_numeric_ids_give_the_same_result_as_text():
    def with_ids(kind, holder):
        frame = scene(0, holder=holder, match={"id": kind(7)})
        frame["teams"]["home"]["id"], frame["teams"]["away"]["id"] = kind(1), kind(2)
        for i, player in enumerate(players(frame)):
            player["id"] = kind(1000 * i - 3000)
        return play([frame])

    assert with_ids(int, 2) == with_ids(str, "2") == with_ids(int, "2") == with_ids(float, 2.0)
    assert with_ids(int, 2).valuations[0].team == "away"


CROWD = {"id": "h", "players": [{"id": i, "x": 1, "y": 1} for i in range(2000)]}


@pytest.mark.parametrize(
    ("message", "cause", "says"),
    [
        (b"not json", "not_json", "not JSON"),
        (b"\xff\xfe\xfd", "not_json", "not JSON"),
        (b"[" * 50_000, "not_json", "not JSON"),
        (b"", "empty", "empty"),
        (b"null", "schema", "null"),
        (b" " * 100_000, "too_large", "65,536"),
        (scene(9, frame_id="seven"), "schema", "frame_id"),
        (scene(9, period="third_half"), "schema", "period"),
        (scene(9, timestamp="yesterday"), "timestamp", "yesterday"),
        (scene(9, match={"id": ""}), "schema", "empty"),
        (scene(9, match={"id": "\ud800"}), "not_json", "surrogate"),
        (scene(9, teams={"home": CROWD, "away": {"id": "a", "players": []}}), "schema", "64"),
        ({"event": "half_time", "match": {"id": "m"}}, "schema", "half_time"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_rejected_with_its_cause_and_harms_no_other(message, cause, says):
    frames = [scene(t) for t in ticks(0, 8)]
    results = play([*frames[:150], message, *frames[150:]])
    assert [(reject.position, reject.cause) for reject in results.rejects] == [(150, cause)]
    assert says in results.rejects[0].detail
    assert results.valuations == play(frames).valuations


def test_a_missing_or_wrong_key_is_rejected():
    results = Engine().process(lines_of([scene(t) for t in ticks(0, 0.12)]), [None, b"other", b"m"])
    assert [(reject.position, reject.cause) for reject in results.rejects] == [(0, "key"), (1, "key")]
    assert results.topics["valuations"].positions == [2]


def test_endless_new_matches_are_refused_and_running_ones_carry_on():
    engine = Engine(max_matches=3)
    flood = [scene(0, match={"id": f"new{i}"}) for i in range(50)]
    end = {"event": "match_end", "match": {"id": "new0"}}
    results = engine.process(lines_of([scene(0), *flood, scene(0.04), end, flood[-1]]))
    assert [v.match for v in results.valuations] == ["m", "new0", "new1", "m", "new49"]
    assert {reject.cause for reject in results.rejects} == {"too_many_matches"}


def test_names_of_any_kind_pass_through_as_text():
    name = '<script>"=cmd()/サッカー' * 8
    frame = scene(0, match={"id": name})
    for player in players(frame):
        player.update(id=player["id"] + name, name=name * 3, number=300)
    (valuation,) = play([frame]).valuations
    assert (valuation.match, valuation.carrier) == (name, "h9" + name)
    assert valuation.threat == play([scene(0)]).valuations[0].threat
