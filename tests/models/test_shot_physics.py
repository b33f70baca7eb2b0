"""What any footballer knows, asked of the simulator and of the bundled networks alike."""

from itertools import pairwise

import pytest
from support.shot_cases import modelled, simulated

TOP_CORNER, LOW_CORNER, MIDDLE, UNDER_THE_BAR = (3.3, 2.2), (3.3, 0.2), (0, 1.1), (0, 2.2)


@pytest.fixture(params=[simulated, modelled])
def judge(request):
    """The networks also fail if they are far from the simulator on any shot that a test asks about."""

    def judged(*shot, **options):
        scores = request.param(*shot, **options)
        if request.param is modelled:
            assert scores == pytest.approx(simulated(*shot, **options), abs=0.07), shot
        return scores

    return judged


@pytest.fixture
def beats(judge):
    return lambda *shot, **options: judge(*shot, **options)[0]


@pytest.fixture
def goal(judge):
    return lambda *shot, **options: judge(*shot, **options)[1]


def rising(chances):
    return all(a < b for a, b in pairwise(chances))


def test_the_further_from_the_keeper_the_better(beats):
    assert rising([beats((38, 0), (51, 0), (y, 1)) for y in (0, 1.2, 2, 2.8, 3.5)])
    assert beats((34, 0), (51, 0), TOP_CORNER) > beats((34, 0), (51, 0), LOW_CORNER) > 0.4
    assert beats((34, 0), (51, 0), MIDDLE) < 0.08


def test_distance_gives_the_keeper_time(beats):
    assert rising([beats((52.5 - far, 0), (51.5, 0), (2.8, 1)) for far in (35, 25, 18, 12, 6)])


def test_at_close_range_only_the_body_saves(beats):
    assert beats((49, 0), (52, 0), (2, 0.5)) > 0.85
    assert 0.15 < beats((49, 0), (52, 0), MIDDLE) < 0.4


def test_a_keeper_who_rushes_out_narrows_the_angle(beats):
    assert beats((45, 0), (46.5, 0), (3, 0.3)) < beats((45, 0), (52, 0), (3, 0.3)) - 0.2


def test_a_keeper_off_the_line_can_be_lobbed_but_not_passed_through(beats, goal):
    assert rising([beats((27, 0), (52.5 - out, 0), UNDER_THE_BAR) for out in (1, 4, 7, 11)])
    assert beats((27, 0), (42, 0), UNDER_THE_BAR) > 0.8
    assert beats((27, 0), (42, 0), (0, 0.2)) < 0.3
    assert goal((27, 0), (42, 0), (0, 1.8)) > 3 * goal((27, 0), (51.5, 0), (0, 1.8))


def test_a_shot_from_halfway_needs_the_keeper_to_be_stranded(beats, goal):
    assert beats((0, 5), (50, 0), (2, 1.2)) < 0.1
    assert beats((0, 5), (32, 0), (2, 1.8)) > 0.9
    assert goal((0, 5), (32, 0), (0, 1.8)) < 0.45


def test_a_keeper_who_is_beaten_already_saves_nothing(beats, goal):
    assert beats((47, 2), (43, 3), MIDDLE) > 0.95
    assert beats((42, -2), (50, 12), MIDDLE) > 0.95
    assert goal((49, 0), (44, 0), (0, 0.4)) > 0.9


def test_a_tight_angle_leaves_little_to_aim_at(beats, goal):
    assert goal((51, 12), (52, 3.6), (0, 0.6)) < goal((40.4, 0), (51, 0), (2.3, 0.6)) / 2
    assert beats((50, 10), (51.6, 3.6), (3, 1)) < 0.35
    assert beats((50, 10), (52, -3), (3, 1)) > 0.85
    assert goal((52.5, 20), (52, 3), MIDDLE) < 0.04


def test_aiming_at_the_very_corner_often_misses(judge):
    corner, inside = judge((41, 0), (51, 0), (3.6, 2.4)), judge((41, 0), (51, 0), (2.7, 1.0))
    assert corner[0] > inside[0] + 0.1
    assert corner[1] < inside[1] - 0.08
    assert corner[1] < 0.35 * corner[0]


def test_a_defender_takes_away_one_side_and_leaves_the_keeper_as_hard_to_beat(judge):
    free, covered = (judge((41, 0), (51, 0), (2.6, 0.5), wall) for wall in ([], [(45, 0.95)]))
    assert covered[1] < 0.6 * free[1]
    assert covered[0] == free[0]
    assert judge((41, 0), (51, 0), (-2.6, 0.5), [(45, 0.95)])[1] > 0.8 * free[1]
    assert judge((41, 0), (51, 0), (2.6, 0.5), [(25, 0)])[1] == pytest.approx(free[1], abs=0.02)


def test_a_penalty_is_easier_than_the_same_shot_in_open_play(goal):
    assert goal((41.5, 0), (52.4, 0), (2.6, 1), penalty=True) > 0.7 > goal((41.5, 0), (52.4, 0), (2.6, 1))
