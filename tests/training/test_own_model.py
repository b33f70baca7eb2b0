import json
import re
from pathlib import Path

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn.linear_model import LinearRegression, LogisticRegression
from support.commands import save
from support.matchday import start_worker
from support.processes import read_topic

import pitchpulse
from pitchpulse.tracking.examples import hawkeye_lines

MANUAL = (Path(pitchpulse.__file__).parent / "docs/own-model.md").read_text()


def test_the_manuals_example_learns_and_goes_on_air(tmp_path, monkeypatch, capsys, run, settings):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1], example := {})
    assert float(capsys.readouterr().out.split()[-1]) > 0.65

    match = pitchpulse.value(hawkeye_lines(), model="mine.onnx")
    inputs, frames = match.to_df("inputs"), match.to_df()
    rows = inputs[inputs.seq.isin(frames.seq[frames.final25 < 1])].iloc[::40]
    theirs = example["model"].predict_proba(rows[list(pitchpulse.input_units())].to_numpy("float32"))[:, 1]
    assert [match.at(one.frame_id, one.period).values.final25 for one in rows.itertuples()] == pytest.approx(
        theirs, abs=0.001
    )
    assert np.ptp(theirs) > 0.05

    start_worker(run, settings, "--model", tmp_path / "mine.onnx").ready()
    replay = run(
        "replay", save(tmp_path / "m.jsonl", hawkeye_lines()[:1000]), "--speed", "max", settings=settings
    )
    assert replay.wait(90) == 0
    live = [json.loads(one.value) for one in read_topic(settings, settings.topic("valuations"), 1000)]
    assert np.array([one["final25"] for one in live], float) == pytest.approx(
        frames.final25[:1000], abs=2e-4, nan_ok=True
    )


def test_a_model_that_the_engine_cannot_use_is_refused(tmp_path):
    x = np.random.default_rng(0).normal(size=(50, len(pitchpulse.input_units()))).astype("float32")
    y, plain = x[:, 0] > 0, {"zipmap": False}
    classifier = LogisticRegression().fit(x, y)
    for model, outcomes, message in [
        (to_onnx(classifier, x[:1]), "threat", "zipmap"),
        (
            to_onnx(LogisticRegression().fit(x[:, :5], y), x[:1, :5], options=plain),
            "threat",
            "any number of rows",
        ),
        (to_onnx(classifier, x[:1], options=plain), "corner", "corner"),
        (to_onnx(LinearRegression().fit(x, y), x[:1]), ["threat", "goal"], "1 numbers for each row"),
    ]:
        with pytest.raises(pitchpulse.PitchpulseError, match=message):
            pitchpulse.save_model(model, tmp_path / "m.onnx", outcomes)
    assert not [*tmp_path.iterdir()]
