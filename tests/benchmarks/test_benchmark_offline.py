import json

import pytest

from pitchpulse.benchmarks import runner


@pytest.mark.parametrize("section", ["api", "paper", "convert"])
def test_a_quick_run_measures_and_keeps_its_figures(section, tmp_path):
    shown = []
    runner.run([section], True, tmp_path, lambda _, figure: shown.append(figure))
    kept = json.loads((tmp_path / f"{section}.json").read_text())["figures"]
    assert [(figure["name"], figure["value"]) for figure in kept] == [figure[:2] for figure in shown]
    assert len(shown) > 3
    assert all(figure.value > 0 if figure.unit else figure.met for figure in shown)
