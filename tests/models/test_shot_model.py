import json
import shutil

import msgspec
import numpy as np
import pytest
from support.shot_cases import as_states, situation

from pitchpulse.encoders.goal_mouth import read_states
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.network import BUNDLED
from pitchpulse.models.shot import SHOOTING_RANGE_M, ShotModel
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import hawkeye_lines
from pitchpulse.tracking.states import empty_states
from pitchpulse.training.shots.football import fidelity
from pitchpulse.training.shots.situations import match_shots, varied_shots

SITUATIONS = varied_shots(300, np.random.default_rng(0))
STATES = as_states(SITUATIONS)


def assess(*shot, cells=56):
    return ShotModel(cells).assess(as_states(situation(*shot)))[0]


def test_the_networks_follow_the_simulator_on_fresh_shots():
    figures = fidelity(BUNDLED, seed=7, shots=400)
    assert max(figure for name, figure in figures.items() if name.startswith("mean error")) < 0.02
    usual, best = (
        figures[f"best target, keeper {at}: simulated goals"] for at in ("as in a match", "at the best spot")
    )
    assert best < 0.85 * usual
    assert figures["best target, keeper at the best spot: predicted goals"] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("cells", [1, 7, 12, 56, 1024])
def test_a_shot_agrees_with_itself_at_any_grid_size(cells):
    model = ShotModel(cells)
    for shot in model.assess(STATES[:40]):
        assert len(shot.chances) == shot.rows * shot.columns == cells
        assert 0 <= min(shot.chances) <= max(shot.chances) == shot.chance <= 1
        assert shot.chances[np.abs(model.grid.targets() - shot.target).sum(axis=1).argmin()] == shot.chance
        assert 0 <= shot.keeper_saving <= shot.chance
        assert shot.keeper_saving > 0 or shot.keeper_best == shot.keeper


def test_a_shot_matches_plain_numpy():
    model, situations = ShotModel(), read_states(STATES)
    spots, grids = model.best_spots(situations), model.grid_chances(situations)
    savings = grids.max(axis=1) - model.grid_chances(situations._replace(keeper=spots)).max(axis=1)
    for shot, grid, spot, saving in zip(model.assess(STATES), grids, spots, savings, strict=True):
        np.testing.assert_allclose(shot.chances, grid, atol=0.00051)
        assert shot.keeper_saving == pytest.approx(max(saving, 0), abs=0.0011)
        assert shot.keeper_best == pytest.approx(spot if shot.keeper_saving else shot.keeper, abs=0.0051)


def test_the_open_side_is_on_the_shooters_left_when_the_keeper_stands_to_the_right():
    shot = assess((42, 0), (51.5, -2.5))
    grid = np.reshape(shot.chances, (7, 8))
    assert grid[:, :4].mean() > 1.5 * grid[:, 4:].mean()
    assert grid[0].mean() < grid[4].mean()
    assert shot.target[0] > 0
    assert abs(shot.keeper_best[1]) < 0.3
    assert shot.keeper_saving > 0.2


def test_the_saving_is_what_moving_there_really_changes():
    before = assess((40, 6), (46, 0), [(44, 3)])
    after = assess((40, 6), before.keeper_best, [(44, 3)])
    assert before.chance - after.chance == pytest.approx(before.keeper_saving, abs=0.003)


def test_the_keeper_shades_to_the_side_that_defenders_leave_open():
    assert assess((39, 0), (48, 0), [(43, 0.6), (43, 1.2)]).keeper_best[1] < -0.2


def test_at_a_penalty_the_keeper_is_not_told_to_leave_the_line():
    assert assess((41.5, 0), (52.4, 0.8)).keeper_best in [(52.5, 0), (52.4, 0.8)]


def test_the_best_spot_glides_as_the_ball_moves():
    run = match_shots(1, np.random.default_rng(3)).take(np.zeros(400, int))
    run.ball[:] = np.linspace((25, -15), (50, 12), 400)
    assert np.linalg.norm(np.diff(ShotModel().best_spots(run), axis=0), axis=1).max() < 0.25


def test_batching_changes_nothing():
    model = ShotModel()
    assert model.assess(STATES) == [model.assess(STATES[i : i + 1])[0] for i in range(300)]
    assert model.assess(empty_states(0)) == []


def test_a_mirrored_state_gives_the_mirrored_answer():
    mirrored = STATES[np.arange(300)]
    mirrored["ball"]["y"] *= -1
    mirrored["players"]["y"] *= -1
    for shot, image in zip(ShotModel().assess(STATES), ShotModel().assess(mirrored), strict=True):
        assert np.array_equal(np.reshape(shot.chances, (7, 8)), np.reshape(image.chances, (7, 8))[:, ::-1])
        assert (shot.keeper_best[0], -shot.keeper_best[1]) == image.keeper_best
        assert shot.keeper_saving == image.keeper_saving


@pytest.mark.parametrize("ball", [(52.5, 0), (52.5, 3.66), (55, 0), (55, 20), (52.45, 0), (-60, 40)])
def test_degenerate_positions_give_numbers(ball):
    shot = assess(ball, ball, [ball, (52.5, 0)])
    assert np.isfinite([*shot.chances, *shot.keeper_best, shot.keeper_saving]).all()


@pytest.mark.parametrize("ball", [(53.2, 0), (54, 2), (53, 10)])
def test_a_ball_behind_the_goal_line_is_no_chance(ball):
    assert assess(ball, (51, 0)).chance == 0


def test_an_unseen_keeper_is_not_an_empty_goal():
    states = STATES[np.arange(2)]
    states["keeper"][1] = -1
    with pytest.raises(ValueError, match="without the keeper"):
        ShotModel().assess(states)


def test_the_engine_gives_a_shot_in_range_on_real_frames():
    valuations = Engine(shot_cells=12).process(hawkeye_lines()).valuations
    shots = [json.loads(msgspec.json.encode(valuation.shot)) for valuation in valuations if valuation.shot]
    assert shots
    for shot in shots:
        assert len(shot["chances"]) == 12
        assert np.hypot(52.5 - shot["ball"][0], shot["ball"][1]) <= SHOOTING_RANGE_M + 0.01


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"not a model", "cannot use the shot network"),
        (lambda: (BUNDLED / "shot_beats_keeper.onnx").read_bytes(), "is not a 'goal' network"),
        (
            lambda: (BUNDLED / "shot_goal.onnx").read_bytes().replace(b"format\x12\x012", b"format\x12\x013"),
            "upgrade",
        ),
    ],
)
def test_an_unfit_network_is_refused(tmp_path, content, message):
    for path in BUNDLED.glob("shot_*.onnx"):
        shutil.copy(path, tmp_path)
    (tmp_path / "shot_goal.onnx").write_bytes(content())
    with pytest.raises(PitchpulseError, match=message):
        ShotModel(folder=tmp_path)
