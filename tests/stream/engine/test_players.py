"""Readings of the players: staged scenes as a coach would read them, and what holds in all real play."""

import json
from collections import defaultdict
from math import dist

import numpy as np
import pytest
from support.moves import Move
from support.scenes import as_json, lines_of, moved, play, players, real, sample_lines, scene, ticks

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import format_time
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import hawkeye_lines


def readings(messages, hz=5):
    return play(messages, Engine(players_hz=hz)).readings


def staged(carrier, places, runs=()):
    """A second of play that ends with these players here, and the rest far behind the ball."""
    runs = dict(runs)
    behind = {
        f"{side}{i}": (-12 - 3 * (side == "h") - i % 3 * 4, 5 * i - 28) for side in "ha" for i in range(1, 11)
    }
    move = Move(carrier, **behind | places)
    move.messages, move.time_s = [], 0.0
    for tick in range(-25, 1):
        for name, (x, y) in places.items():
            vx, vy = runs.get(name, (0, 0))
            move.at[name] = (x + vx * tick / 25, y + vy * tick / 25)
        move.ball = (move.at[carrier][0] + 0.4, move.at[carrier][1])
        move.frame()
    last = readings(move.messages)[-1]
    return last, {one.player: one for one in last.players}


def worth(option):
    return option.pass_chance * option.pass_value


def test_three_against_two():
    places = {"h9": (26, 0), "h8": (29, -12), "h10": (29, 12), "a1": (33, -1), "a2": (32, -11)}
    reading, who = staged("h9", places, dict.fromkeys(places, (5.5, 0)))
    free, marked = who["h10"], who["h8"]
    assert free.pass_chance > marked.pass_chance + 0.1 and free.pass_likely > marked.pass_likely
    assert max((one for one in reading.players if one.pass_likely is not None), key=worth) is free
    assert free.contribution > max(marked.contribution, 0.005)
    assert min(who["a1"].contribution, who["a2"].contribution) > 0.01 > abs(who["a7"].contribution)
    numbers = [one for one in reading.reasons if one.kind == "numbers"]
    assert [(one.text, one.effect > 0) for one in numbers] == [("3 against 2", True)]


def test_the_defender_who_blocks_the_only_lane():
    line = {"h9": (20, 0), "h10": (33, 8), "a1": (38, -8), "a2": (38, -18)}
    _, blocked = staged("h9", line | {"a3": (27, 4.2)})
    _, open_lane = staged("h9", line | {"a3": (24, -14)})
    assert blocked["h10"].pass_chance < open_lane["h10"].pass_chance - 0.15
    assert blocked["a3"].contribution > 2 * max(open_lane["a3"].contribution, 0.005)


def test_the_offside_striker():
    line = {"h9": (15, 0), **{f"a{i}": (30, 10 * i - 25) for i in range(1, 5)}}
    _, on = staged("h9", line | {"h10": (29, 0)})
    reading, off = staged("h9", line | {"h10": (32.5, 0)})
    assert off["h10"].contribution <= 0 < on["h10"].contribution
    assert off["h10"].pass_chance == 0 < 0.3 < on["h10"].pass_chance
    assert off["h10"].best_x < 30 and all(one.player != "h10" for one in reading.reasons)
    assert staged("h9", line | {"h10": (42, 0)})[1]["h10"].best_x is None


def test_the_marked_and_the_unmarked_winger():
    line = {
        "h9": (12, 0),
        "h8": (22, -24),
        "h10": (22, 24),
        "a1": (30, -4),
        "a2": (30, 4),
        "a3": (22.5, -22.5),
    }
    _, who = staged("h9", line)
    assert who["h10"].pass_chance > who["h8"].pass_chance + 0.1
    assert who["h10"].pass_value > who["h8"].pass_value and who["h10"].pass_likely > who["h8"].pass_likely


@pytest.fixture(scope="module", params=["22 players", "broadcast", "no ids"])
def real_readings(request):
    frames = (
        [json.loads(line) for line in sample_lines()[3000:4500]]
        if request.param == "broadcast"
        else real(1400)
    )
    for player in (player for frame in frames for player in players(frame) if request.param == "no ids"):
        player["id"] = None
    return readings(frames)


def test_every_reading_is_whole_and_lawful(real_readings):
    assert len(real_readings) > 200 and any(one.reasons for one in real_readings)
    with_options = 0
    for reading in real_readings:
        options = [one for one in reading.players if one.pass_likely is not None]
        with_options += bool(options)
        assert not options or sum(one.pass_likely for one in options) == pytest.approx(1, abs=0.002)
        assert all(one.team == reading.team and 0 <= one.pass_chance <= 1 for one in options)
        assert len(reading.control.home) == 14 * 21 and b"NaN" not in as_json([reading])[0]
        for one in (one for one in reading.players if one.best_x is not None):
            assert dist((one.x, one.y), (one.best_x, one.best_y)) < 7.5 and one.best_gain >= 0
            assert abs(one.best_x) <= 52.5 and abs(one.best_y) <= 34
    assert with_options > 40


def test_best_spots_do_not_jitter_and_are_onside():
    results = play(real(1400), Engine(players_hz=5))
    frames, offsets = {v.seq: v for v in results.valuations}, defaultdict(list)
    for reading in results.readings:
        turn, ball = frames[reading.seq].direction, frames[reading.seq].ball
        line_x = max(
            sorted(turn * one.x for one in reading.players if one.team != reading.team)[-2], turn * ball[0], 0
        )
        for one in (one for one in reading.players if one.best_x is not None):
            offsets[one.player].append((one.best_x - one.x, one.best_y - one.y))
            if one.team == reading.team and one.player != reading.carrier:
                assert turn * one.best_x <= line_x + 0.02
    steps = np.concatenate([np.linalg.norm(np.diff(own, axis=0), axis=1) for own in offsets.values()])
    assert np.median(steps) < 0.5 and np.quantile(steps, 0.99) < 1.5


def test_control_is_homes_near_its_players_whichever_way_it_plays():
    frames = Move(h9=(30, 20), h8=(36, 24), h10=(32, 27)).messages
    for turn, messages in ((1, frames), (-1, [moved(frame, lambda x, y: (-x, -y)) for frame in frames])):
        control = readings(messages)[-1].control
        grid = np.reshape(control.home, (control.rows, control.columns))[::turn, ::turn]
        assert grid[11, 17] > 90 and grid[7, 20] < 5 and grid[7, 0] > 95


@pytest.mark.parametrize(("fps", "hz"), [(25, 5), (10, 5), (50, 2), (25, 25)])
def test_readings_come_at_their_rate_in_event_time(fps, hz):
    assert len(readings([scene(t, ball=(t, 5.0)) for t in ticks(0, 12, fps)], hz)) == 12 * hz


def test_readings_can_be_off_and_change_no_other_output():
    lines = lines_of(real(500))
    on, off = Engine(players_hz=5).process(lines), Engine().process(lines)
    assert not off.readings and as_json(on.valuations + on.events) == as_json(off.valuations + off.events)
    with pytest.raises(PitchpulseError, match="to 25 a second"):
        Engine(players_hz=float("nan"))


def test_readings_are_the_same_in_any_batches_late_or_across_snapshots():
    other = [json.loads(line) for line in sample_lines()[100:700]]
    lines = lines_of([frame for pair in zip(real(600), other, strict=True) for frame in pair])
    engine, found, at, random = Engine(players_hz=5), [], 0, np.random.default_rng(0)
    while at < len(lines):
        size = random.choice([1, 2, 9, 300], p=[0.5, 0.3, 0.19, 0.01])
        assert not engine.process(lines[at : at + size], in_haste=True).readings
        found += engine.catch_up().readings
        engine, state, at = Engine(engine.model, players_hz=5), engine.snapshot(), at + size
        engine.restore(state)
    assert as_json(found) == as_json(Engine(players_hz=5).process(lines).readings)
    assert {one.name for reading in found for one in reading.players} > {"Thomas Müller"}


def test_a_pass_says_how_it_compared_with_the_best_option():
    def sent(to):
        places = {
            "h9": (24, 0),
            "h8": (10, -10),
            "h10": (36, 12),
            "a1": (39, -10),
            "a2": (39, -2),
            "a3": (10, 20),
            "a4": (12, 26),
        }
        return Move(**places).kick(to, 16).wait(1).events("pass")[0]

    back, forward = sent("h8"), sent("h10")
    assert (back.target, back.best_target, forward.target, forward.choice) == ("h8", "h10", "h10", 1)
    assert back.choice < 0.5 and back.best_value == pytest.approx(forward.value, abs=0.03)
    cut_out = Move(h9=(10, 0), h10=(10, 22), a9=(10.3, 12)).kick("a9", 14).wait(1).events("pass")[0]
    assert (cut_out.complete, cut_out.target) == (False, "h10") and cut_out.chance < 0.6


def test_a_reading_does_not_depend_on_a_set_piece_in_another_match():
    def readings(*others):
        lines = [line for pair in zip(hawkeye_lines()[1400:1700], *others, strict=False) for line in pair]
        found = Engine(players_hz=5).process(lines).topics["players"].messages
        return [one for one in found if one.match == "hawkeye"]

    corner = [line.replace(b'"hawkeye"', b'"other"') for line in hawkeye_lines()[:1]] * 300
    corner = [restaged(line, number) for number, line in enumerate(corner)]
    assert {one.status for one in Engine().process(corner).valuations[50:]} == {"set_piece"}
    assert readings(corner) == readings()


def restaged(line, number):
    """The frame, later and with the players astir, waiting for a corner."""
    frame = json.loads(line)
    frame |= {"frame_id": number, "timestamp": format_time(1e9 + number / 25), "clock": number / 25}
    frame["ball"] = {"x": 52.2, "y": 33.7, "z": 0, "status": False}
    for team in frame["teams"].values():
        for player in team["players"]:
            player["y"] += number % 5 / 100
    return json.dumps(frame).encode()
