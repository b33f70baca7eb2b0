"""The bundled value models, and the checks that any model meets when it is loaded."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.scenes import sample_lines
from support.states import scaled, staged, tracked_states

from pitchpulse.encoders import pitch
from pitchpulse.errors import PitchpulseError
from pitchpulse.models.session import open_session
from pitchpulse.models.value import WEIGHTS, load_model, trial_states
from pitchpulse.training.data.augment import less_one_defender


@pytest.fixture(scope="module")
def model():
    return load_model("default")


@pytest.fixture(scope="module")
def real():
    return tracked_states(sample_lines()[:6000])


def mirrored(states):
    return scaled(states, (1, -1, 1, -1), (1, -1, 1, -1))


def test_a_mirrored_pitch_has_exactly_the_same_values(model, real):
    on_the_axis = scaled(real, ball=(1, 0, 1, 1))
    for states in (real, on_the_axis, trial_states(500)):
        assert np.array_equal(model.appraise(states).values, model.appraise(mirrored(states)).values)


@pytest.mark.parametrize("axis", [0, 1])
def test_values_have_no_steps_as_the_ball_crosses_players_and_the_middle(model, real, axis):
    for row in range(0, len(real), 500):
        sweep = real[np.full(4001, row)]
        sweep["ball"]["xy"[axis]] = np.linspace(-40, 40, 4001) * (1, 0.8)[axis]
        assert np.abs(np.diff(model.predict(sweep), axis=0)).max() < 0.004


def test_a_break_is_worth_more_than_the_same_place_behind_a_set_defence(model):
    lanes = (-18, -6, 6, 18)
    set_defence = [(x, y, 0) for x in (20, 32) for y in lanes] + [(16, 3, 0), (14, -3, 0)]
    held = staged((14, 2), [(13.5, 2, 0), *((x, y, 0) for x in (2, 22) for y in lanes)], set_defence)
    chasing = [(x, y, 5) for x in (-2, 6) for y in lanes] + [(26, -8, 5), (27, 9, 5)]
    breaking = staged(
        (14, 2), [(13.5, 2, 6), (22, -15, 6), (23, 16, 6), *((0, y, 4) for y in lanes)], chasing
    )
    assert (model.predict(breaking) > model.predict(held) + np.array([0.05, 0.05, 0.05, 0.01])).all()


def test_threat_is_high_near_goal_and_slight_in_the_own_half(model, real):
    threat, final25, goal18, goal = model.predict(real).T
    assert threat[real["ball"]["x"] < -10].mean() < 0.03
    assert threat[(real["ball"]["x"] > 35) & (np.abs(real["ball"]["y"]) < 15)].mean() > 0.25
    assert (goal18 <= final25).all()
    assert (goal < threat)[threat > 0.01].all() and 0.1 < goal.mean() / threat.mean() < 0.2


def test_a_defender_fewer_seldom_lowers_the_threat_of_an_attack(model, real):
    attacks = real[(real["ball"]["x"] > 17.5) & (real["carrier"] >= 0)]
    fewer = less_one_defender(attacks, np.random.default_rng(0))
    assert len(attacks) > 300 and (fewer["counts"].sum() == attacks["counts"].sum() - len(attacks))
    change = (model.predict(fewer) - model.predict(attacks))[:, 0]
    assert (change < -0.005).mean() < 0.02 and change.mean() > 0.01


@pytest.mark.parametrize("name", ["default", "paper"])
def test_values_are_chances_whatever_the_batch(name, real):
    model, states = load_model(name), real[0::20]
    whole = model.predict(states)
    assert (
        whole.dtype == np.float32 and ((whole >= 0) & (whole <= 1)).all() and whole.std(axis=0).min() > 0.005
    )
    cuts = np.sort(np.random.default_rng(0).choice(len(whole), 40))
    parts = [model.predict(states[rows]) for rows in np.split(np.arange(len(whole)), cuts)]
    assert np.array_equal(np.concatenate(parts), whole)
    assert np.isfinite(model.predict(trial_states(300))).all()


def test_the_sparse_paper_network_gives_what_the_dense_graph_does(real):
    session, model = open_session((WEIGHTS / "paper.onnx").read_bytes()), load_model("paper")
    for states in (real[0::100], trial_states(40)):
        inputs = {"pitch": pitch.raster(states, 9), "possession": np.ones((len(states), 1), np.float32)}
        np.testing.assert_allclose(model.predict(states), session.run(["values"], inputs)[0], atol=1e-5)


def saying(**fields):
    def change(model):
        model.metadata_props[0].value = json.dumps(json.loads(model.metadata_props[0].value) | fields)

    return change


def with_a_nan(model):
    bias = next(tensor for tensor in model.graph.initializer if tensor.name == "output.bias")
    bias.CopyFrom(numpy_helper.from_array(np.full(4, np.nan, np.float32), bias.name))


def ending_in(operator, **attributes):
    return lambda model: model.graph.node[-1].CopyFrom(
        helper.make_node(operator, ["output"], ["values"], **attributes)
    )


def changed(tmp_path, change, name="default"):
    model = onnx.load(WEIGHTS / f"{name}.onnx")
    change(model)
    onnx.save(model, tmp_path / "odd.onnx")
    return str(tmp_path / "odd.onnx")


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("default", lambda model: model.ClearField("metadata_props"), "no pitchpulse metadata"),
        ("default", saying(format=2, outcomes="anything"), "model format 2"),
        ("default", saying(encoder="situation/9"), "needs the encoder situation/9"),
        ("default", saying(encoder="pitch/1"), "cannot run it"),
        ("default", saying(outcomes=["corner"]), "corner"),
        ("default", saying(outcomes=["goal18", "threat", "final25"]), "in the order"),
        ("default", saying(outcomes=["threat"]), "one float for each"),
        ("default", saying(smoothing_s=-1), "smoothing_s"),
        ("default", with_a_nan, "between 0 and 1"),
        ("default", ending_in("Identity"), "between 0 and 1"),
        ("default", ending_in("Softmax", axis=0), "size of the batch"),
        ("paper", ending_in("Sigmoid"), "not the paper's network"),
    ],
)
def test_an_unfit_model_is_refused_with_the_reason(tmp_path, name, change, reason):
    with pytest.raises(PitchpulseError, match=f"cannot use the model .*odd.onnx: .*{reason}"):
        load_model(changed(tmp_path, change, name))


@pytest.mark.parametrize(
    "content", [None, b"", b"not a model", (WEIGHTS / "default.onnx").read_bytes()[:5000]], ids=range(4)
)
def test_a_missing_or_damaged_file_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(PitchpulseError, match="no such file" if content is None else "cannot run it"):
        load_model(str(tmp_path / "m.onnx"))


def test_the_name_follows_the_content_and_later_metadata_fields_are_ignored(tmp_path):
    names = {load_model(changed(tmp_path, saying(added_later=n))).name for n in (1, 2)}
    assert len(names) == 2 and all(name.startswith("odd-") for name in names)
