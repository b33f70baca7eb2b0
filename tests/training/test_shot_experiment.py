import numpy as np
import pytest
from rich.console import Console
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.encoders.goal_mouth import goal_grid
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.shot import ShotModel
from pitchpulse.models.shot_csv import score_csv
from pitchpulse.training.shots.datasets import read_shots
from pitchpulse.training.shots.experiment import GRIDS, Rate, Setting, run_experiment
from pitchpulse.training.shots.findings import describe
from pitchpulse.training.shots.games import ROBOT
from pitchpulse.training.shots.players import arc_keeper, heuristic_attacker, line_keeper


def shots(*arguments):
    result = CliRunner().invoke(app, ["shots", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def results():
    return run_experiment("robot", shots=2000, training_shots=400_000, seed=0)


def test_the_keepers_stand_on_their_line_and_arc():
    ball = np.array([[3.07, 0], [3.07, 2], [5.0, -3]])
    np.testing.assert_allclose(line_keeper(ROBOT, ball), [[4.92, 0], [4.92, 0.15], [4.92, -0.65]])
    np.testing.assert_allclose(arc_keeper(ROBOT, ball[:2]), [[4.325, 0], [4.543, 0.527]], atol=1e-3)


def test_the_heuristic_aims_high_and_away_from_the_keeper():
    targets = goal_grid(12, 1.3, 0.52).targets()
    ball, keeper = np.array([[3.0, 0], [3.0, 0]]), np.array([[4.9, -0.1], [4.9, 0.1]])
    assert heuristic_attacker(ROBOT, ball, keeper, targets, np.random.default_rng()).tolist() == [0, 3]


def test_the_interval_is_wilsons():
    assert Rate(50, 100).interval == pytest.approx((40.38, 59.62), abs=0.01)
    assert Rate(0, 10).interval == pytest.approx((0, 27.75), abs=0.01)


@pytest.mark.parametrize("keeper", ["arc", "line"])
def test_the_learned_attacker_matches_the_heuristic_everywhere_and_beats_it_on_average(results, keeper):
    for cells in GRIDS:
        learned, heuristic = (
            results.rates[Setting(keeper, name, cells)] for name in ("learned", "heuristic")
        )
        assert learned.interval[1] >= heuristic.interval[0], cells
    random, heuristic, learned = (results.pooled(keeper, name) for name in ("random", "heuristic", "learned"))
    assert random.interval[1] < heuristic.interval[0] < heuristic.interval[1] < learned.interval[0]


@pytest.mark.parametrize("keeper", ["arc", "line"])
def test_the_anticipating_keeper_concedes_fewest_to_an_attacker_retrained_on_it(results, keeper):
    anticipating = results.pooled("anticipating", "learned on anticipating")
    assert anticipating.interval[1] < results.pooled(keeper, f"learned on {keeper}").interval[0]


def test_the_answers_follow_the_results(results):
    def printed(results):
        console = Console(width=110)
        with console.capture() as capture:
            console.print(*describe(results, published=True))
        return capture.get()

    assert "behind in 0" in printed(results)
    worse = {**results.rates, Setting("arc", "learned", 25): Rate(100, 2000)}
    assert "behind in 1" in printed(results._replace(rates=worse))


@pytest.mark.parametrize("name", ["shots.csv", "shots.parquet"])
def test_simulated_shots_train_an_attacker_for_the_table(tmp_path, name):
    shots("simulate", "--game", "robot", "--keeper", "line", "-n", 1000, "-o", tmp_path / name)
    shots("train", tmp_path / name, "-o", tmp_path / "attacker")
    assert read_shots(tmp_path / name)[1].situations.keeper[:, 0].mean() == pytest.approx(4.92, abs=0.01)
    if name.endswith("csv"):
        with pytest.raises(PitchpulseError, match="shot_attacker_football"):
            shots("table", "--game", "football", "--attacker", tmp_path / "attacker")
    else:
        small = ("-n", 50, "--training-shots", 1000)
        table = shots(
            "table", *small, "--attacker", tmp_path / "attacker", "--heat-maps", tmp_path / "maps.svg"
        )
        assert all(text in table for text in ("72.0", "100 cells", "anticipating"))
        assert "<svg" in (tmp_path / "maps.svg").read_text()


def test_simulated_match_shots_repeat_and_can_be_scored(tmp_path):
    for name in ("a.csv", "b.csv"):
        assert "penalties scored" in shots("simulate", "-n", 5000, "-o", tmp_path / name)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    score_csv(tmp_path / "a.csv", tmp_path / "scored.csv")
    outcome, goal, xg = np.loadtxt(
        tmp_path / "scored.csv", str, delimiter=",", skiprows=1, usecols=(-4, -2, -1)
    ).T
    assert xg.astype(float).mean() == pytest.approx((outcome == "goal").mean(), abs=0.02)
    assert goal.astype(float).mean() == pytest.approx((outcome == "goal").mean(), abs=0.015)


def test_a_table_from_elsewhere_is_refused(tmp_path):
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(PitchpulseError, match="not a table from"):
        read_shots(tmp_path / "other.csv")


def test_a_football_model_can_be_trained_and_served(tmp_path):
    printed = shots("train", "-n", 10_000, "-o", tmp_path)
    errors = [float(line.split()[-1]) for line in printed.splitlines() if "mean error" in line]
    assert len(errors) == 4
    assert max(errors) < 0.08
    assert ShotModel(12, tmp_path).grid.y.size == 4
