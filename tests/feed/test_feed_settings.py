"""The operator's settings and their file."""

import pytest

from pitchpulse.errors import PitchpulseError
from pitchpulse.feed.state.settings import MAX_DELAY_S, MAX_OUTPUTS, Change, SettingsStore


def test_settings_outlive_the_process(tmp_path):
    store = SettingsStore(tmp_path / "new" / "state.json")
    store.change("a/b", "stadium", Change(hidden=True, swapped=True, delay_s=1, nudge_s=0.04))
    store.save()
    again = SettingsStore(tmp_path / "new" / "state.json")
    assert (again.settings("a/b"), again.view_key) == (store.settings("a/b"), store.view_key)
    assert (again.settings("a/b").delay_s("stadium"), again.settings("a/b").delay_s("main")) == (1.04, 0)


def test_the_first_version_of_the_settings_file_opens(tmp_path):
    stored = '{"version": 1, "view_key": "k", "matches": {"m": {"hidden": true, "delays": {"main": 2.5}}}}'
    (tmp_path / "state.json").write_text(stored)
    assert SettingsStore(tmp_path / "state.json").settings("m").delay_s("any") == 2.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [("notes", "does not hold"), ('{"version": 1}', "does not hold"), ('{"version": 2}', "later")],
)
def test_a_file_that_is_not_ours_is_left_alone(tmp_path, content, cause):
    (tmp_path / "state.json").write_text(content)
    with pytest.raises(PitchpulseError, match=cause):
        SettingsStore(tmp_path / "state.json")
    assert (tmp_path / "state.json").read_text() == content


def test_delays_and_outputs_have_limits():
    store = SettingsStore()
    assert store.change("m", "main", Change(nudge_s=-1)).delays == {"main": 0}
    assert store.change("m", "main", Change(delay_s=MAX_DELAY_S, nudge_s=1)).delays == {"main": MAX_DELAY_S}
    for n in range(MAX_OUTPUTS - 1):
        store.change("m", f"o{n}", Change(delay_s=1))
    with pytest.raises(PitchpulseError, match="outputs at most"):
        store.change("m", "another", Change(delay_s=1))
