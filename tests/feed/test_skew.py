"""How far other machines' clocks are from the feed's."""

from pitchpulse.feed.skew import Skew


def test_skew_is_learned_but_a_stall_is_not_taken_for_it():
    skew = Skew()
    for second in range(100, 104):
        skew.sample(b"behind", second - 7, second)
        skew.sample(b"right", second - 0.01, second)
    skew.sample(b"right", 104, 124)
    skew.sample(b"first heard after the stall", 104, 124)
    assert skew.local(b"behind", 110, 124) == 117
    assert skew.local(b"right", 104, 124) == skew.local(b"first heard after the stall", 104, 124) == 104
