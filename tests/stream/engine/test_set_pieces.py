"""Restarts: their kind, their values while the ball is placed, and the phase that they start."""

import pytest
from support.moves import Move

IN_THE_BOX = {f"h{i}": (42 + i % 3 * 2, 2 * i - 8) for i in range(2, 7)} | {
    f"a{i}": (44 + i % 3 * 2, 1.7 * i - 8) for i in range(1, 9)
}
OUT_OF_THE_BOX = {f"{side}{i}": (34 - (side == "h"), 3 * i - 15) for side in "ha" for i in range(1, 9)}
SCENES = {
    "corner": ((52.2, 33.7), {"h9": (52.8, 34.4), **IN_THE_BOX}, "h2", "home", (0.2, 0.35), (0.02, 0.045)),
    "penalty": (
        (41.5, 0),
        {"h9": (40.6, 0), "a0": (52.4, 0), **OUT_OF_THE_BOX},
        (53.5, 3),
        "home",
        (1, 1),
        (0.72, 0.8),
    ),
    "free_kick": ((28, 4), {"h9": (27.2, 4), **IN_THE_BOX}, "h2", "home", (0.6, 0.9), (0.05, 0.12)),
    "goal_kick": ((47, 5), {"a0": (47.8, 5), "h9": (20, 0)}, "a2", "away", (0.002, 0.015), (0.0005, 0.005)),
    "throw_in": ((20, 34.2), {"h9": (20, 34.4)}, "h10", "home", (0.02, 0.09), (0.002, 0.012)),
}


def placed(kind, flags=True, **changes):
    ball, places, *_ = SCENES[kind]
    move = Move(flags=flags).cut(20, ball, **places | changes)
    return move.whistle(False if flags else None).wait(
        2 if flags or kind in ("corner", "penalty") else 16 if kind == "goal_kick" else 4
    )


@pytest.mark.parametrize("flags", [True, False])
@pytest.mark.parametrize("kind", SCENES)
def test_a_set_piece_has_its_kind_its_real_rates_and_starts_a_phase(kind, flags):
    _, _, to, team, threat, goal = SCENES[kind]
    move = placed(kind, flags)
    waiting = move.results().valuations[-1]
    assert (waiting.status, waiting.restart, waiting.team, waiting.phase) == ("set_piece", kind, team, None)
    assert threat[0] <= waiting.threat <= threat[1] and goal[0] <= waiting.goal <= goal[1]
    assert (waiting.shot is not None) == (kind in ("penalty", "free_kick"))

    results = (
        move.whistle(True if flags else None).kick(to, 24 if kind == "penalty" else 19).wait(1).results()
    )
    restart, deed = [one for one in results.events if one.event != "touch"][:2]
    assert (restart.event, restart.kind, restart.team) == ("restart", kind, team)
    assert (
        (deed.event, deed.player) == ("shot" if kind == "penalty" else "pass", restart.player) != (None, None)
    )
    started = next(one for one in results.phases if one.event == "start" and one.started_by != "gap")
    assert (started.started_by, started.phase) == (kind, restart.phase) == (kind, deed.phase)
    if kind == "penalty":
        assert deed.xg == waiting.shot.xg == pytest.approx(0.73, abs=0.03)


def test_a_corner_is_moved_by_who_is_in_the_box():
    def threat(**changes):
        return placed("corner", **changes).results().valuations[-1].threat

    assert threat(h2=(10, 0), h3=(10, 5)) < threat() - 0.03
    assert threat(a1=(10, 0), a2=(10, 5)) > threat() + 0.03
    assert threat(a9=(47, 1)) < threat()


def test_a_ball_over_the_touchline_awaits_a_throw_in_and_has_no_value_yet():
    last = Move().kick((10, 42), 25).wait(1).results().valuations[-1]
    assert (last.status, last.restart, last.threat) == ("dead_ball", "throw_in", None)


def test_a_player_who_shields_the_ball_at_the_flag_is_taking_no_corner():
    results = Move(h9=(52, 33), a1=(51, 32)).wait(3).results()
    assert {v.status for v in results.valuations} == {"live"}
