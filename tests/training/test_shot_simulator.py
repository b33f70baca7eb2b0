import numpy as np
import pytest
from support.shot_cases import situation

from pitchpulse.training.shots.datasets import football_shots, paper_shots
from pitchpulse.training.shots.games import FOOTBALL, ROBOT
from pitchpulse.training.shots.players import line_keeper
from pitchpulse.training.shots.simulator import (
    RETREATS,
    Flight,
    ShotResult,
    ball_at,
    block_chance,
    chances,
    drive,
    lob,
    play,
    save_chance,
)
from pitchpulse.training.shots.situations import anywhere_in_goal, varied_shots


def test_a_drive_follows_newtons_laws_with_drag():
    flight = drive(FOOTBALL, 0.11, 25.0, 2.0, 27.0)
    place, velocity, time_s = np.array([0, 0.11]), flight.ground_speed * np.array([1, flight.slope]), 0
    assert np.linalg.norm(velocity) == pytest.approx(27)
    while place[0] < 25:
        velocity += 2e-4 * ((0, -9.81) - FOOTBALL.drag_per_m * np.linalg.norm(velocity) * velocity)
        place, time_s = place + 2e-4 * velocity, time_s + 2e-4
    assert (time_s, place[1]) == pytest.approx(ball_at(FOOTBALL, flight, 25.0), rel=0.02)


@pytest.mark.parametrize(
    ("range_m", "end_z", "speed"), [(3, 2.3, 15), (20, 0.5, 25), (60, 2, 12), (0.1, 2, 5)]
)
def test_every_flight_ends_at_its_target_even_when_too_weak_to_be_driven(range_m, end_z, speed):
    ends = 0.11, float(range_m), float(end_z)
    for flight in (drive(FOOTBALL, *ends, float(speed)), lob(FOOTBALL, *ends, 0.6)):
        assert ball_at(FOOTBALL, flight, float(range_m))[1] == pytest.approx(end_z)


def test_a_lob_is_high_and_slow():
    lobbed = ball_at(FOOTBALL, lob(FOOTBALL, 0.11, 20.0, 2.0, 0.6), 10.0)
    driven = ball_at(FOOTBALL, drive(FOOTBALL, 0.11, 20.0, 2.0, 25.0), 10.0)
    assert lobbed[0] > 1.5 * driven[0]
    assert lobbed[1] > FOOTBALL.top_reach_m > driven[1]


def plain_save(game, flight, range_m, along, across, reaction):
    nearest, waist = np.clip(along, 0, range_m), 0.55 * game.height_m
    meet = nearest + np.array(RETREATS) * (range_m - nearest)
    time_s, z = np.array([ball_at(game, flight, point) for point in meet]).T
    moving = np.maximum(time_s - reaction, 0)
    travel = game.stretch_m * (1 - np.exp(-moving / game.stretch_s))
    travel += game.dive_speed * (moving - game.push_off_s * (1 - np.exp(-moving / game.push_off_s)))
    tall = np.where(
        z > waist, np.minimum(game.height_m + travel, game.top_reach_m) - waist, 1.6 * waist + travel / 2
    )
    gap = np.hypot(across, 1.3 * (meet - along))
    needed = np.hypot(gap, z - waist)
    reach = needed / np.hypot(gap / (game.body_m + travel), (z - waist) / tall)
    touch = (1 + np.tanh((reach - needed) / (2 * game.fingertips_m * np.sqrt(reach / game.body_m / 2)))) / 2
    fumble = game.fumble_share * (1 + np.minimum(gap / game.body_m / 2, 3) ** 2)
    return (touch * (1 - fumble) * (1 - game.squeeze_share * np.exp(-moving / game.reaction_s))).max()


def test_the_save_matches_plain_numpy():
    for range_m, end_z, speed, way, across in np.random.default_rng(0).uniform(
        (2, 0, 12, -0.2, -4), (40, 2.4, 30, 1.2, 4), (200, 5)
    ):
        shot = FOOTBALL, drive(FOOTBALL, 0.11, range_m, end_z, speed), range_m, way * range_m, across, 0.2
        assert save_chance(*shot) == pytest.approx(plain_save(*shot), abs=1e-9)


def test_a_defender_blocks_only_what_comes_within_reach():
    low, high = Flight(0.11, 0.0, 25.0, 0.0), lob(FOOTBALL, 0.11, 20.0, 2.0, 0.7)
    assert block_chance(FOOTBALL, low, 20.0, 5.0, 0.0) > 0.95
    assert block_chance(FOOTBALL, high, 20.0, 5.0, 0.0) < 0.01
    assert block_chance(FOOTBALL, low, 20.0, -1.0, 0.0) == block_chance(FOOTBALL, low, 20.0, 21.0, 0.0) == 0
    # There is time to put out a leg at 15 m, but not at 2 m.
    assert (
        block_chance(FOOTBALL, low, 20.0, 2.0, 0.65)
        < 0.1
        < 0.8
        < block_chance(FOOTBALL, low, 20.0, 15.0, 0.65)
    )


def test_the_rates_are_about_those_of_real_football():
    rng = np.random.default_rng(0)
    goal, saved, blocked, _ = football_shots(40_000, rng).shares()
    assert goal + saved == pytest.approx(0.36, abs=0.03)
    assert blocked == pytest.approx(1 / 4, abs=0.03)
    assert goal / (goal + saved) == pytest.approx(0.3, abs=0.03)
    assert football_shots(10_000, rng, penalty=True).shares()[ShotResult.GOAL] == pytest.approx(
        0.75, abs=0.04
    )


def test_a_seed_fixes_the_shots():
    first, again, other = (paper_shots(ROBOT, line_keeper, 500, np.random.default_rng(s)) for s in (1, 1, 2))
    assert np.array_equal(first.outcomes, again.outcomes)
    assert not np.array_equal(first.outcomes, other.outcomes)


@pytest.mark.parametrize("exact", [True, False])
def test_any_shot_has_chances_that_add_up(exact):
    rng = np.random.default_rng(0)
    shares = chances(
        FOOTBALL, varied_shots(30_000, rng), anywhere_in_goal(FOOTBALL, 30_000, rng), rng, 2, exact=exact
    )
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_outcomes_are_drawn_at_their_chances():
    rng, shot, target = (
        np.random.default_rng(0),
        situation((40, 3), (51, 1), [(44, 1)]),
        np.array([[-2.5, 1]]),
    )
    outcomes = play(FOOTBALL, shot.take(np.zeros(20_000, int)), target.repeat(20_000, axis=0), rng)
    np.testing.assert_allclose(
        np.bincount(outcomes) / 20_000, chances(FOOTBALL, shot, target, rng, 20_000)[0], atol=0.02
    )
