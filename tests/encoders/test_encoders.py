"""The value models' encoders, each against plain NumPy."""

import numpy as np
import pytest
from support.states import motion, scaled

from pitchpulse.encoders import pitch, situation
from pitchpulse.encoders.registry import ENCODERS
from pitchpulse.models.value import trial_states
from pitchpulse.tracking.states import empty_states

STATES = trial_states(60, seed=1)
PLAIN = list(
    zip(motion(STATES["ball"]), motion(STATES["players"]), STATES["counts"], STATES["keeper"], strict=True)
)


def near(squared, radius):
    return (1 + squared / (4 * radius**2)) ** -4


def rise(excess):
    return 0.5 + 0.5 * excess / np.sqrt(1 + excess**2)


def dot(a, b):
    return (a * np.conj(b)).real


def plain_situation(ball, players, counts, keeper):
    """Places and velocities are complex numbers, measured from the ball."""
    players = players.astype(float) * ((1, -1, 1, -1) if ball[1] < 0 else 1)
    x, y = float(ball[0]), abs(float(ball[1]))
    sides = [
        players[0, : counts[0]],
        np.delete(players[1, : counts[1]], [keeper] if keeper >= 0 else [], axis=0),
    ]
    (a, d), (av, dv) = (
        [s[:, i] + 1j * s[:, i + 1] - at for s in sides] for i, at in ((0, x + 1j * y), (2, 0))
    )
    goal, wing, wide = 52.5 - x - 1j * y, y / np.hypot(y, 5), np.hypot(y, 3)
    goal_m = np.hypot(abs(goal), 2)
    aim, line = goal / goal_m, 3 * np.log(1 + np.exp(d.real / 3).sum())
    out = [x, wide, goal_m, aim.real, near(goal_m**2, 15), near(goal_m**2, 30)]
    out += [*rise(np.array([(x - 22) / 6, x / 12, (-25 - x) / 8, (wide - 29) / 3]))]
    weight = (abs(a) ** 2 + 6) ** -3
    run = weight @ av / (weight.sum() + 1e-12)
    out += [run.real, run.imag * wing, dot(run, aim), np.hypot(abs(run), 1), -near(abs(a) ** 2, 3) @ a.real]
    for side, ahead_s, ahead_m, radius in situation.PROBES.tolist():
        place = d + ahead_s * (dv - run) if side else a + ahead_s * (av - run)
        out.append(near(abs(place - ahead_m * aim) ** 2, radius).sum())
    out += [np.log(1e-6 + ((abs(d) ** 2 + 4) ** -2).sum()), line, x + line]

    raster = []
    for p, v in ((a, av), (d, dv)):
        weight, ahead, far = near(abs(p) ** 2, 30), rise(p.real / 3), np.hypot(abs(p), 1)
        parts = (
            p.real,
            p.imag,
            v.real,
            v.imag,
            p.real**2,
            p.imag**2,
            p.real * v.real,
            np.hypot(abs(v), 1),
            far,
        )
        mx, my, mu, mv, xx, yy, xu, *rest = np.array(parts) @ weight / (weight.sum() + 0.1)
        out += [
            mx,
            my * wing,
            mu,
            mv * wing,
            np.sqrt(xx - mx**2 + 1),
            np.sqrt(yy - my**2 + 1),
            xu - mx * mu,
            *rest,
        ]
        out += [
            -near(abs(p) ** 2, 10) @ (dot(p, v) / far),
            ahead.sum(),
            (1 - ahead) @ weight,
            rise(v.real - 3.5) @ ahead,
        ]
        out += [
            rise(dot(p, aim) / 2) @ near(dot(p, aim * 1j) ** 2, 8),
            near(abs(p - goal) ** 2, 18).sum(),
            near((p.real - line) ** 2, 5).sum(),
        ]
        soon = (p + 0.6 * v)[:, None]
        along, across = (
            near((at - cells["centre_m"]) ** 2, cells["radius_m"])
            for at, cells in ((soon.real, situation.CELLS_X), (soon.imag, situation.CELLS_Y))
        )
        across = ((1 + wing) * across + (1 - wing) * across[:, ::-1]) / 2
        raster += [*np.einsum("pi,pj,kp->ijk", along, across, [np.ones(len(p)), v.real]).ravel()]

    to, rival = a + 0.6 * av, d + 0.6 * dv
    length = np.hypot(abs(to), 1)
    share = np.clip(dot(rival[:, None], to) / length**2, 0, 1)
    blocked = near(abs(rival[:, None] - share * to) ** 2, 1.2 + 0.15 * share * length).sum(axis=0)
    marked = near(abs(rival[:, None] - to) ** 2, 5).sum(axis=0)
    free = rise((max(line, -x) + 1 - a.real) / 1.5) * (1 - near(abs(to) ** 2, 3)) / (1 + 3 * marked)
    far, danger = rise((to.real - 12) / 4), near(abs(goal - to) ** 2, 25)
    out += [
        *np.array([np.ones(len(a)), rise((to.real - 3) / 3), far, danger])
        @ (free * near(length**2, 30) / (1 + 3 * blocked))
    ]
    out += [
        *np.array([far, danger, rise((x + to.real - 25) / 4), near((to.real - line) ** 2, 6), av.real])
        @ (free * near(length**2, 45))
    ]
    return (
        out
        + raster
        + plain_race(x + 1j * y, ball[2] + 1j * ball[3] * (-1 if ball[1] < 0 else 1), players, counts)
    )


def plain_race(at, velocity, players, counts):
    def off_path(places):
        path = 1.2 * velocity
        return abs(places - at - path * np.clip(dot(places - at, path) / (abs(path) ** 2 + 4), 0, 1))

    attack_m, defence_m = (
        (1e-6 + ((off_path(side[:count, 0] + 1j * side[:count, 1]) ** 2 + 4) ** -2).sum()) ** -0.25
        for side, count in zip(players, counts, strict=True)
    )
    soon, loose = at + 0.45 * velocity, np.clip((attack_m - 4) / 9, 0, 1)
    going_out = rise(max(abs(soon.real) - 52.5, abs(soon.imag) - 34) / 4)
    shot = rise((abs(velocity) - 10) / 2) * rise((7 - off_path(52.5)) / 2)
    race = np.array([1, np.log(attack_m), np.log(defence_m), going_out, rise((at.real - 22) / 8)])
    return [*race * (3 * loose**2 - 2 * loose**3) * (1 - shot)]


def test_the_situation_matches_plain_numpy():
    plain = [plain_situation(*state) for state in PLAIN]
    np.testing.assert_allclose(ENCODERS["situation/1"].encode(STATES), plain, rtol=1e-5, atol=1e-5)
    assert np.array_equal(
        situation.encode(STATES), ENCODERS["situation/1"].encode(STATES)[:, : situation.WIDTH]
    )


def test_the_positions_only_situation_is_that_of_still_players():
    still = scaled(STATES, (1, 1, 0, 0), (1, 1, 0, 0))
    assert np.array_equal(situation.encode(STATES, motion=0.0), situation.encode(still))
    assert not np.array_equal(situation.encode(STATES), situation.encode(still))


@pytest.mark.parametrize("channels", [9, 3])
def test_the_pitch_image_matches_plain_numpy(channels):
    plain = np.zeros((len(STATES), 9, 68, 105), np.float32)
    for image, (ball, players, counts, _) in zip(plain, PLAIN, strict=True):
        for kind, things in enumerate([players[0, : counts[0]], players[1, : counts[1]], ball[None]]):
            x, y, vx, vy = things.T
            cells = (
                np.clip(np.floor(y + 34), 0, 67).astype(int),
                np.clip(np.floor(x + 52.5), 0, 104).astype(int),
            )
            for channel, amount in ((kind, 1), (3 + 2 * kind, vx), (4 + 2 * kind, vy)):
                np.add.at(image[channel], cells, amount)
    assert np.array_equal(pitch.raster(STATES, channels), plain[:, :channels])


def test_no_states_give_no_rows():
    assert situation.encode(empty_states(0)).shape == (0, situation.WIDTH)
    assert pitch.raster(empty_states(0), 9).shape == (0, 9, 68, 105)


@pytest.mark.parametrize("encoder", ENCODERS.values(), ids=ENCODERS)
def test_every_input_has_a_name_of_its_own_and_a_unit(encoder):
    assert encoder.encode(STATES).shape[1] == len({feature.name for feature in encoder.features})
    assert all(feature.unit for feature in encoder.features)


def test_a_name_finds_its_column():
    encoder = ENCODERS["situation/1"]
    columns = dict(zip((one.name for one in encoder.features), encoder.encode(STATES).T, strict=True))
    assert np.array_equal(columns["ball_x"], STATES["ball"]["x"])
    np.testing.assert_allclose(
        columns["offside_line_x"], columns["ball_x"] + columns["offside_line_ahead"], atol=1e-4
    )
    assert (columns["presence_defence_within_12m"] >= columns["presence_defence_within_3m"]).all()
