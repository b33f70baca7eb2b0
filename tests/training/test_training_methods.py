"""Returns, labels, flips and scores, on cases small enough to work by hand."""

import numpy as np
import pytest
import torch
from support.states import motion

from pitchpulse.encoders import pitch
from pitchpulse.models.value import trial_states
from pitchpulse.training.data.augment import broadcast_view
from pitchpulse.training.data.dataset import Dataset, zone_labels
from pitchpulse.training.evaluation.scores import Scorer, auc
from pitchpulse.training.value.paper import PaperNetwork, PaperSettings, PaperTrainer, flipped
from pitchpulse.training.value.returns import lambda_returns

END, NAN = np.inf, np.nan


def returns(values, labels, step_s, discount=0.95, trace=0.7):
    columns = (np.float32(column)[:, None] for column in (values, labels))
    return lambda_returns(*columns, np.float32(step_s), np.array([discount]), trace)[:, 0]


def dataset(matches, possession, labels, seconds_left=None):
    count = len(possession)
    left = np.float32(np.ones(count) if seconds_left is None else seconds_left)
    labels, left = (np.repeat(np.float32(column)[:, None], 4, axis=1) for column in (labels, left))
    no = np.zeros(count, bool)
    return Dataset(
        trial_states(count),
        np.array(matches),
        np.array(possession),
        np.arange(count, dtype=float),
        labels,
        left,
        no,
        no.astype(np.int8),
        trial_states(count),
    )


def test_lambda_returns_worked_by_hand():
    # 0.95 (0.3 x 0.6 + 0.7 x 1) = 0.836, and 0.95 (0.3 x 0.4 + 0.7 x 0.836) = 0.66994.
    assert returns([0.2, 0.4, 0.6], [1, 1, 1], [1, 1, END]) == pytest.approx([0.66994, 0.836, 1])
    # 0.95 x 0.3 x 0.6 = 0.171, and 0.95 (0.3 x 0.4 + 0.7 x 0.171) = 0.227715.
    assert returns([0.2, 0.4, 0.6], [0, 0, 0], [1, 1, END]) == pytest.approx([0.227715, 0.171, 0])


@pytest.mark.parametrize("seed", range(5))
def test_lambda_returns_equal_the_sum_form(seed):
    random = np.random.default_rng(seed)
    values, reward, (gamma, lam) = random.random(9), seed % 2, random.uniform(0.3, 1, 2)
    summed = [
        (1 - lam) * sum(lam ** (n - 1) * gamma**n * values[t + n] for n in range(1, 9 - t))
        + (lam * gamma) ** (8 - t) * reward
        for t in range(9)
    ]
    assert returns(values, [reward] * 9, [1] * 8 + [END], gamma, lam) == pytest.approx(summed, abs=1e-6)


def test_discount_and_trace_are_per_second():
    assert returns([0, 0.5], [1, 1], [2, END])[0] == pytest.approx(0.95**2 * (0.51 * 0.5 + 0.49))
    at_25_fps = returns(np.zeros(51), np.ones(51), [0.04] * 50 + [END], trace=1.0)
    assert at_25_fps[0] == pytest.approx(0.95**2, abs=1e-5)


def test_returns_stop_at_a_turnover_a_zone_and_a_shot():
    labels, step_s = [0, 1, NAN, 1, 0], [END, 1, END, 1, END]
    np.testing.assert_array_equal(returns([0.5] * 5, labels, step_s), labels)


def test_an_episode_ends_where_the_zone_is_first_reached():
    inside = np.array([0, 0, 1, 0, 0, 0, 1], bool)
    labels, left = zone_labels(np.array([0, 0, 0, 0, 1, 1, 2]), np.array([0.0, 2, 5, 6, 10, 14, 20]), inside)
    np.testing.assert_array_equal(labels, [1, 1, NAN, NAN, 0, 0, NAN])
    np.testing.assert_array_equal(left, [5, 3, NAN, NAN, 4, 0, NAN])


@pytest.mark.parametrize("channels", [9, 3])
def test_training_on_occupied_cells_has_the_dense_networks_values_and_gradients(channels):
    torch.manual_seed(0)
    network, states, possession = (
        PaperNetwork(channels, 2),
        trial_states(6),
        torch.tensor([[1.0], [-1.0]] * 3),
    )
    for layer in (network.conv1, network.conv2, network.conv3):
        torch.nn.init.normal_(layer.bias, std=0.05)
    dense, sparse = (
        network(torch.from_numpy(pitch.raster(states, channels)), possession),
        network.sparse(pitch.pixels(states), possession),
    )
    torch.testing.assert_close(sparse, dense)
    gradients = (
        torch.autograd.grad(values.square().sum(), [*network.parameters()]) for values in (sparse, dense)
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_an_x_flip_swaps_the_teams_and_possession_and_a_y_flip_does_not():
    places = np.array([(state, kind, 10, 80) for state, kind in ((0, 0), (0, 2), (1, 1), (2, 0))])
    image, possession = flipped(
        pitch.Pixels(places, np.float32([(3, 1)] * 4)), *np.array([[1, 0, 1], [0, 1, 1]], bool)
    )
    assert image.places.tolist() == [[0, 1, 10, 24], [0, 2, 10, 24], [1, 1, 57, 80], [2, 1, 57, 24]]
    assert image.velocities.tolist() == [[-3, 1], [-3, 1], [3, -1], [-3, -1]]
    assert possession.ravel().tolist() == [-1, 1, -1]


def test_early_stopping_takes_the_least_mean_error_and_never_sees_the_test_match(monkeypatch):
    trainer = PaperTrainer(
        dataset([*"abc"], [0, 1, 2], [0, 1, 0]), ["final25"], PaperSettings(batches=150), lambda: None
    )
    errors, trained_on = {"a": [0, 9, 9], "b": [3, 1, 2], "c": [3, 2, 2]}, []

    def learn(data):
        trained_on.append(data.matches)
        return iter(range(1, 1000))

    monkeypatch.setattr(trainer, "_learn", learn)
    monkeypatch.setattr(trainer, "_error", lambda batch, data: errors[data.matches[0]][batch // 50 - 1])
    assert trainer.fit(["a"]) == (100, 100)
    assert trained_on == [["c"], ["b"], ["b", "c"]]


def test_a_broadcast_view_keeps_players_near_the_ball_and_follows_the_keeper():
    states = trial_states(200)
    view = broadcast_view(states, np.random.default_rng(0))
    assert 0 < view["counts"].sum() < states["counts"].sum() / 2
    assert np.array_equal(motion(view["players"]).any(axis=3).sum(axis=2), view["counts"])
    rows = np.flatnonzero(view["keeper"] >= 0)
    assert len(rows) and np.array_equal(
        view["players"][rows, 1, view["keeper"][rows]], states["players"][rows, 1, states["keeper"][rows]]
    )


def test_auc_counts_ties_as_half():
    assert auc(np.array([0, 0, 1, 1]), np.array([1, 2, 2, 3])) == 3.5 / 4
    assert np.isnan(auc(np.ones(3), np.arange(3.0)))


def test_scores_worked_by_hand():
    data = dataset([*"aaaabbbb"], range(8), [0, 0, 1, 1] * 2)
    values = np.array([0.1, 0.2, 0.8, 0.9, 0.2, 0.6, 0.4, 0.8])
    row, _ = Scorer(data, "final25", {"m": values, "m positions": np.full(8, 0.5)}).summary()
    # The two matches score 1 and 0.75.
    expected = {"auc": 0.875, "auc_error": 0.125, "pooled_auc": 15 / 16, "movement_gain": 0.375}
    expected |= {"brier": 0.9 / 8, "calibration_error": 2.2 / 8}
    assert {key: row[key] for key in expected} == pytest.approx(expected)


def test_auc_by_time_takes_the_nearest_state_of_each_episode():
    data = dataset(["a"] * 6, [0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0], [5.1, 3.4, 3.1, 4.8, 2.9, 1])
    rows = Scorer(data, "final25", {"m": np.array([0.1, 0.0, 0.9, 0.2, 0.5, 1.0])}).by_time()
    assert [(row["seconds_before"], row["states"], row["auc"]) for row in rows] == [(3, 2, 1), (5, 2, 0)]
