"""What must change nothing, and what no input may do. Every example is seeded."""

import json
import random
import zlib

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scenes import as_json, lines_of, moved, play, players, sample_lines, scene, ticks, values
from support.states import motion, tracked_states

from pitchpulse.errors import PitchpulseError
from pitchpulse.models.value import load_model
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import hawkeye_lines

MODEL = load_model("default")
seeds = pytest.mark.parametrize("seed", range(6))


def passage(dice, frames=400):
    lines = dice.choice([sample_lines(), hawkeye_lines()])
    start = dice.randrange(len(lines) - frames)
    return lines[start : start + frames]


def in_batches(lines, dice, between=lambda engine: engine):
    engine, valuations, phases = Engine(MODEL), [], []
    while lines:
        size = dice.choice([1, 1, 2, 7, 30, 130])
        results, lines = engine.process(lines[:size]), lines[size:]
        valuations += results.valuations
        phases += results.phases
        engine = between(engine)
    return as_json(valuations + phases + engine.finish().phases)


def at_once(lines):
    results = play(lines, Engine(MODEL))
    return as_json(results.valuations + results.phases)


@seeds
def test_batch_boundaries_change_nothing(seed):
    dice = random.Random(seed)
    lines = passage(dice, 1500)
    assert in_batches(lines, dice) == at_once(lines)


@seeds
def test_a_checkpoint_at_any_frame_changes_nothing(seed):
    def restored(engine):
        other = Engine(MODEL)
        other.restore(engine.snapshot())
        return other

    dice = random.Random(seed)
    lines = passage(dice, 1500)
    assert in_batches(lines, dice, restored) == at_once(lines)


@seeds
def test_other_matches_coming_and_going_change_nothing(seed):
    dice = random.Random(seed)
    matches = {}
    for name in "abcde":
        frames = [
            json.loads(line) | {"match": {"id": name}} for line in passage(dice, dice.randrange(20, 200))
        ]
        matches[name] = lines_of([*frames, {"event": "match_end", "match": {"id": name}}])
    turns = sorted(
        (i + 40 * k + 30 * dice.random(), name)
        for k, name in enumerate(matches)
        for i in range(len(matches[name]))
    )
    queues = {name: iter(lines) for name, lines in matches.items()}
    mixed = play([next(queues[name]) for _, name in turns], Engine(MODEL))
    for name, lines in matches.items():
        assert as_json(m for m in mixed.valuations + mixed.phases if m.match == name) == at_once(lines)


@seeds
def test_the_order_of_players_changes_nothing(seed):
    dice = random.Random(seed)
    lines = passage(dice)
    frames = [json.loads(line) for line in lines]
    for frame in frames:
        for team in frame["teams"].values():
            dice.shuffle(team["players"])
    assert at_once(frames) == at_once(lines)


@seeds
@pytest.mark.parametrize(("sx", "sy"), [(-1, -1), (-1, 1), (1, -1)])
def test_a_mirrored_match_has_the_same_values(seed, sx, sy):
    lines = passage(random.Random(seed))
    mirrored = [moved(json.loads(line), lambda x, y: (sx * x, sy * y)) for line in lines]
    assert values(play(mirrored)) == values(play(lines))


def test_the_kernels_read_what_json_reads_and_velocities_are_weighted_means_of_past_steps():
    times = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.1], 60))
    frames = [scene(t, ball=(10 + 3 * np.sin(t), 30 + t / 2)) for t in times.tolist()]
    frames = json.loads(json.dumps(frames))
    states = tracked_states(lines_of(frames))
    for role, side in enumerate(("home", "away")):
        expected = [sorted((p["x"], p["y"]) for p in frame["teams"][side]["players"]) for frame in frames]
        assert np.array_equal(motion(states["players"])[:, role, :11, :2], np.float32(expected))
    path = np.array([(frame["ball"]["x"], frame["ball"]["y"]) for frame in frames])
    for velocity, smoothing_s in (
        (motion(states["players"])[-1, 0, 10, 2:], 0.2),
        (motion(states["ball"])[-1, 2:], 0.08),
    ):
        weights = np.diff(np.exp((times - times[-1]) / smoothing_s))
        steps = np.diff(path, axis=0) / np.diff(times)[:, None]
        assert velocity == pytest.approx(np.average(steps, axis=0, weights=weights), abs=1e-3)


def test_smoothing_is_a_weighted_mean_of_the_models_past_values():
    lines = lines_of([scene(t, ball=(5 * t, 3.0)) for t in ticks(0, 4)])
    raw = MODEL.predict(tracked_states(lines))[:, 0]
    weights = np.diff(np.exp(np.array(ticks(0, 4)) / MODEL.smoothing_s))
    expected = np.cumsum(weights * raw[1:]) / np.cumsum(weights)
    assert [v.threat for v in play(lines).valuations] == pytest.approx([raw[0], *expected], abs=1e-4)


def assert_finite(results):
    for message in results.valuations + results.phases:
        json.dumps(msgspec.to_builtins(message), allow_nan=False)
    assert all(0 <= v.threat <= 1 for v in results.valuations if v.status == "live")


def places(node):
    for key, child in (
        node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    ):
        yield node, key
        yield from places(child)


junk = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.floats(-60, 60)
    | st.text(max_size=40)
    | st.just([])
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 200), junk), max_size=8))
def test_no_field_of_any_value_crashes_the_engine_or_gives_nan(changes):
    frames = [
        scene(t, ball=(40.0, 3.0), clock=t, match={"id": "m", "pitch_length": 105}) for t in ticks(0, 0.24)
    ]
    for index, place, value in changes:
        found = list(places(frames[index]))
        node, key = found[-(place % len(found))]
        node[key] = value
    results = play(frames, Engine(MODEL))
    assert len(results.valuations) + len(results.rejects) + results.dropped == len(frames)
    assert_finite(results)


@seeds
def test_no_damage_to_the_bytes_crashes_the_engine_or_gives_nan(seed):
    dice = random.Random(seed)
    lines = []
    for line in map(bytearray, passage(dice, 1000)):
        at = dice.randrange(len(line))
        line[at : at + dice.randrange(3)] = dice.choice([dice.randbytes(1), b"9", b"e99", b"-", b"NaN", b""])
        lines.append(bytes(line))
    results = play(lines, Engine(MODEL))
    assert len(results.valuations) + len(results.rejects) + results.dropped == len(lines)
    assert_finite(results)


def test_players_heaped_on_the_ball_or_the_goal_give_finite_values():
    for x, y in [(52.5, 0.0), (52.4, 3.66), (-52.5, 34.0), (48.0, -0.5)]:
        frame = scene(0, ball=(x, y))
        for player in players(frame)[9:12]:
            player.update(x=x, y=y)
        assert_finite(play([frame]))


@seeds
def test_a_damaged_snapshot_is_refused_or_harmless(seed):
    dice = random.Random(seed)
    lines = passage(dice, 120)
    engine = Engine(MODEL)
    engine.process(lines[:100])
    data = engine.snapshot()
    for _ in range(50):
        with pytest.raises(PitchpulseError):
            engine.restore(data[: dice.randrange(len(data))])
    for _ in range(150):
        # Damage under a valid checksum, which no disk or network would do.
        body = bytearray(zlib.decompress(data[5:]))
        body[dice.randrange(len(body))] = dice.randrange(256)
        try:
            engine.restore(data[:5] + zlib.compress(body))
        except PitchpulseError:
            continue
        assert_finite(play(lines[100:], engine))


def test_a_snapshot_from_a_later_release_is_refused_by_name():
    with pytest.raises(PitchpulseError, match="format 9"):
        Engine(MODEL).restore(b"PPSN\x09")
