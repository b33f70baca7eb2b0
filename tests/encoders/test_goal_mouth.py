import numpy as np
import pytest
from support.shot_cases import as_states, situation

from pitchpulse.encoders.goal_mouth import (
    MAX_CELLS,
    encode_targets,
    encode_view,
    goal_grid,
    keeper_spots,
    read_states,
)
from pitchpulse.errors import PitchpulseError
from pitchpulse.training.shots.situations import match_shots, varied_shots

SHOTS = varied_shots(150, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("cells", "shape"),
    [(1, (1, 1)), (12, (3, 4)), (13, (1, 13)), (25, (5, 5)), (56, (7, 8)), (100, (10, 10))],
)
def test_the_grid_is_the_factor_pair_with_the_least_sum(cells, shape):
    grid = goal_grid(cells)
    assert (len(grid.z), len(grid.y)) == shape


def test_targets_are_cell_centres_in_reading_order():
    assert goal_grid(4, 4.0, 2.0).targets().tolist() == [[1, 1.5], [-1, 1.5], [1, 0.5], [-1, 0.5]]


@pytest.mark.parametrize("cells", [0, -4, MAX_CELLS + 1])
def test_an_impossible_grid_is_refused(cells):
    with pytest.raises(PitchpulseError, match="1 to 1024 cells"):
        goal_grid(cells)


def squash(value, scale):
    return value / np.hypot(value, scale)


def seen_from(ball, target_y, points):
    """Range, and each point as along + 1j * across."""
    ray = complex(52.5, target_y) - ball
    return abs(ray), (points @ (1, 1j) - ball) * abs(ray) / ray


def cover(ball, target_y, defenders):
    far, seen = seen_from(ball, target_y, defenders)
    seen = seen[(seen.real > 0) & (seen.real < far + 1)]
    along, across = seen.real, seen.imag
    weight = np.minimum(2 * along, 1) * np.minimum(far + 1 - along, 1)
    on, left, right = (
        weight / (1 + ((across - a * along) / (0.6 + along / 10)) ** 4) for a in (0, 0.12, -0.12)
    )
    near, midway = on / (1 + along**2 / 9), on * squash(along * np.maximum(far - along, 0), 80)
    return [1 - np.prod(1 - part) for part in (0.8 * on, 0.8 * left, 0.8 * right, near, midway)]


def common(ball, defenders):
    ball = complex(min(ball[0], 52.45), ball[1])
    nearest = np.nanmin(np.abs(defenders @ (1, 1j) - ball), initial=np.inf)
    return ball, 52.5 - ball, 1 / (1 + nearest**2 / 6)


def plain_target(ball, keeper, defenders, penalty, y, z):
    ball, goal, pressure = common(ball, defenders)
    far, seen = seen_from(ball, y, keeper)
    left_post, heading, right_post = (np.angle(goal + 1j * side) for side in (3.66, y, -3.66))
    rooms = squash(np.array([left_post - heading, heading - right_post]), 0.2)
    nearest = np.clip(seen.real, 0, far)
    gap, reach, lean = abs(seen - nearest), 0.8 + nearest / 10, rooms[0] - rooms[1]
    on, left, right, near, midway = cover(ball, y, defenders)
    side = squash(seen.imag, reach)
    return [
        *(penalty, squash(abs(goal), 15), squash(far, 30), squash(gap, 3), squash(gap, 1.5 * reach)),
        *(
            squash(seen.real, 6),
            squash(seen.real, 25),
            squash(far - seen.real, 6),
            squash(gap, 0.3 * far + 2),
        ),
        *(z / 2.44, goal.real / abs(goal), pressure, squash(left_post - right_post, 0.5), *sorted(rooms)),
        *(on, left + right, near, midway, (left - right) * lean, side * lean, side * (left - right)),
        *(squash(2.44 - z, 0.12 * far), squash(z, 0.12 * far)),
    ]


def test_target_features_match_plain_numpy():
    grid = goal_grid(6)
    ball, keeper, defenders, penalty = SHOTS
    features = encode_targets(ball, keeper[:, None].copy(), defenders, penalty, grid.y[None], grid.z[None])
    expected = [
        [plain_target(*shot, *target) for target in grid.targets()] for shot in zip(*SHOTS, strict=True)
    ]
    np.testing.assert_allclose(features.reshape(len(ball), 6, -1), expected, atol=1e-5)


def test_the_view_matches_plain_numpy_as_it_is_and_mirrored():
    def plain(ball, defenders):
        ball, goal, pressure = common(ball, defenders)
        far, rays = abs(goal), [cover(ball, y, defenders)[0] for y in np.linspace(-3.66, 3.66, 7)]
        return [
            squash(far, 8),
            squash(far, 25),
            goal.real / far,
            ball.imag / far,
            squash(ball.imag, 5),
            pressure,
            *rays,
        ]

    expected = [
        [plain(ball * flip, defenders * flip) for flip in ((1, 1), (1, -1))]
        for ball, defenders in zip(SHOTS.ball, SHOTS.defenders, strict=True)
    ]
    np.testing.assert_allclose(encode_view(SHOTS.ball, SHOTS.defenders), expected, atol=1e-5)


def test_a_central_stance_halves_the_angle_and_stays_near_goal():
    balls = match_shots(200, np.random.default_rng(1)).ball
    spots = keeper_spots(balls, np.tile([[0.0, 0.0], [1.0, 0.0]], (200, 1, 1)), 52.5, 3.66) @ (1, 1j)
    ball = balls @ (1, 1j)
    middle = (np.angle(52.5 + 3.66j - ball) + np.angle(52.5 - 3.66j - ball)) / 2
    np.testing.assert_allclose(np.angle(spots - ball[:, None]), np.c_[middle, middle], atol=1e-9)
    np.testing.assert_allclose(spots[:, 0].real, 52.5)
    np.testing.assert_allclose(abs(spots[:, 1] - spots[:, 0]), np.minimum(5.49, abs(ball - spots[:, 0]) / 2))


def test_states_give_the_keeper_apart_from_the_defenders():
    ball, keeper, defenders, _ = read_states(as_states(situation((40, 1), (50, 2), [(45, 3), (51, 4)])))
    assert (ball.tolist(), keeper.tolist()) == ([[40, 1]], [[50, 2]])
    assert defenders[~np.isnan(defenders)].tolist() == [45, 3, 51, 4]


@pytest.mark.parametrize(
    ("ball", "speed", "keeper", "defender", "penalty"),
    [
        ((41.6, 0.2), 0, (52.3, 0), (35, 5), True),
        ((41.6, 0.2), 6, (52.3, 0), (35, 5), False),
        ((41.6, 0.2), 0, (48, 0), (35, 5), False),
        ((41.6, 0.2), 0, (52.3, 0), (39, 1), False),
        ((39, 0), 0, (52.3, 0), (25, 5), False),
    ],
)
def test_a_penalty_is_a_still_ball_on_the_spot_with_the_box_cleared(ball, speed, keeper, defender, penalty):
    states = as_states(situation(ball, keeper, [defender]))
    states["ball"]["vx"] = speed
    assert read_states(states)[3].tolist() == [penalty]
