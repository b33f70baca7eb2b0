"""Momentum, minute by minute."""

from pitchpulse.analysis.momentum import Bar, Momentum


def test_momentum_compares_each_sides_best_moment():
    momentum = Momentum()
    for moment in [
        ("second_half", 2710, "home", 0.25),
        ("first_half", 2710, "home", 0.5),
        ("first_half", 2720, "home", 0.2),
        ("first_half", 2730, "away", 0.75),
        ("first_half", 1e9, "away", 0.75),
    ]:
        momentum.add(*moment)
    assert momentum.bars() == [Bar("first_half", 45, 0.5, 0.75), Bar("second_half", 45, 0.25, 0)]
    assert momentum.bars()[0].net == -0.25
