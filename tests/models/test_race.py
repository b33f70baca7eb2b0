"""A travelling ball: who gets to it first, and what that makes it worth."""

import numpy as np
import pytest
from support.moves import Move
from support.scenes import sample_lines
from support.states import staged, tracked_states

from pitchpulse.models.race import UNSEEN, Race, claims_of
from pitchpulse.models.value import load_model
from pitchpulse.schema.play import LOOSE, PASS
from pitchpulse.tracking.states import ATTACK, DEFENCE
from pitchpulse.training.data.augment import less_one_defender

MODEL = load_model("default")
FAR_BACK = [(-30, 6 * i - 27, 0) for i in range(9)]


def travelling(velocity, attack, defence, z=0.0, vz=0.0):
    """A pass from (20, 0), with all 22 players in view."""
    states = staged((20, 0), [*attack, *FAR_BACK, (-50, 0, 0)], [*defence, *FAR_BACK])
    states["ball"][["vx", "vy", "z", "vz"]] = (*velocity, z, vz)
    states["ball_state"], states["height_known"] = PASS, True
    return states


def test_the_race_for_a_still_ball_matches_plain_numpy():
    race, states = Race(), travelling((0, 0), [(26, 2, -3)], [(15, -4, 1)])
    states["ball_state"] = LOOSE
    times = [0.0]
    while times[-1] < 7:
        times.append(times[-1] + min(0.3, 0.07 + times[-1] / 2))
    t, dt = np.array(times[:-1]), np.diff(times)
    drift = race.turn_s * (1 - np.exp(-t / race.turn_s))
    hazards = []
    for (x, y, vx), share in (((26, 2, -3), 1), ((15, -4, 1), race.defence_share)):
        margin = race.reach_m + race.top_speed * (t - drift) - np.hypot(x + drift * vx - 20, y)
        hazards.append(
            race.rate * share * np.clip(0.5 + margin / 4 / (race.blur_m + race.blur_speed * t), 0, 1) ** 4
        )
    total = np.sum(hazards, axis=0)
    taken = -np.diff(np.exp(-np.cumsum(total * dt)), prepend=1)
    plain = np.sum(taken * hazards[0] / total.clip(1e-12))
    assert (
        claims_of(states, race.record())["chance"].sum() == pytest.approx(plain, abs=0.005)
        and 0.3 < plain < 0.9
    )


def test_who_gets_a_pass_is_as_a_coach_would_say():
    def kept(*scene, **ball):
        return MODEL.appraise(travelling(*scene, **ball)).kept[0]

    mate = [(20, 22, 0)]
    assert kept((0, 16), mate, [(40, 5, 0)]) > 0.95
    assert kept((0, 16), mate, [(20, 10, 0)]) < 0.35
    assert kept((0, 13), mate, [(20, 8, 0)], z=1.5, vz=8) > 0.85
    assert kept((0, -25), mate, [(40, 5, 0)]) < 0.02
    assert kept((14, 3), [(27, 8, 7)], [(27, -14, 3)]) > 0.6 > 0.1 > kept((14, 3), [(5, 8, 0)], [(36, -2, 3)])


def test_a_travelling_ball_is_worth_the_reception_that_it_leads_to():
    states = travelling((0, 16), [(20, 15, 0)], [(40, 5, 0)])
    at_a_foot = staged((20, 14), [(20, 14, 0), *FAR_BACK, (-50, 0, 0)], [(40, 5, 0), *FAR_BACK])
    assert MODEL.appraise(states).values == pytest.approx(MODEL.appraise(at_a_foot).values, abs=0.08)
    claims = claims_of(states, MODEL.race.record())[0]
    assert claims["chance"].argmax() == states["counts"][0, ATTACK] - 1 and claims["chance"][UNSEEN] == 0


def test_a_defender_fewer_never_makes_the_ball_harder_to_keep():
    states = tracked_states(sample_lines()[:4000])
    fewer = less_one_defender(states, np.random.default_rng(0))
    race = Race(unseen_attack=0, unseen_defence=0).record()
    before, after = (claims_of(some, race)["chance"].sum(axis=1) for some in (states, fewer))
    assert (after > before - 0.011).all() and (after > before + 0.2).any()
    assert (fewer["counts"][:, DEFENCE] < states["counts"][:, DEFENCE]).all()


@pytest.mark.parametrize("height", [True, False])
def test_the_value_stays_calm_during_a_safe_pass_and_falls_when_one_is_lost(height):
    def during(to):
        valuations = (
            Move("h8", height, h8=(22, -12), h9=(22, 6), a1=(36, -14), a2=(37, -4), a3=(37, 5), a4=(36, 14))
            .kick(to, 16)
            .results()
            .valuations
        )
        return np.array([(v.threat, v.final25) for v in valuations[24:]])

    safe, lost = during("h9"), during("a2")
    assert (safe.min(axis=0) > 0.75 * safe[0]).all() and np.abs(np.diff(safe, axis=0)).max() < 0.04
    assert (lost[-5] < 0.2 * lost[0]).all()
