"""Kit colours on screen."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pitchpulse.analysis import colours

COLOURS = st.none() | st.text(max_size=8) | st.binary(min_size=3, max_size=3).map(lambda rgb: f"#{rgb.hex()}")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(COLOURS, COLOURS)
def test_any_two_kits_are_legible_and_distinct(home, away):
    pair = colours.kits(home, away)
    for kit in pair:
        assert colours.contrast(colours.parse(kit.colour), colours.parse(colours.PANEL)) > 3.4
        assert colours.contrast(colours.parse(kit.colour), colours.parse(kit.ink)) > 3.4
    assert colours.distance(*(colours.parse(kit.colour) for kit in pair)) > 0.15


def test_good_kits_are_kept_and_the_away_side_changes_in_a_clash():
    assert [kit.colour for kit in colours.kits("#E4070C", "fff")] == ["#e4070c", "#ffffff"]
    assert [kit.colour for kit in colours.kits("#e4070c", "#dd1111")] == ["#e4070c", "#f4f6fa"]
    assert colours.kits(None, colours.HOME)[1].colour == colours.HOME
