"""The timing rules, over the whole sample with its gaps."""

from collections import Counter

import pytest
from support.rehearsal import Rehearsal
from support.scenes import sample_messages

from pitchpulse.feed.state.director import DEFAULT_MODES

CAPTIONS = {
    "meter": lambda picture, _: [picture["meter"][part] for part in ("team", "restart", "dead_ball")],
    "surge": lambda _, card: (card["says"], card["swing"]),
    "goal": lambda _, card: card["shot"],
    **dict.fromkeys(("shot", "set_piece", "player"), lambda _, card: card),
}
AUTOMATIC = [name for name in DEFAULT_MODES if name not in ("options", "control")]


@pytest.fixture(scope="module")
def rehearsal():
    return Rehearsal("2417")


@pytest.fixture(scope="module")
def screens(rehearsal):
    rehearsal.set("auto", graphics=dict.fromkeys(DEFAULT_MODES, "auto"))
    watched = {"main": rehearsal.screen, "auto": rehearsal.watch("auto")}
    rehearsal.play(sample_messages(), longest_gap_s=130)
    return watched


@pytest.fixture(params=["main", "auto"])
def screen(screens, request):
    return screens[request.param]


def test_no_graphic_is_brief_or_flashes_back(screen):
    seen = Counter()
    for name in DEFAULT_MODES:
        spells = [*screen.spells(lambda picture, name=name: name in picture["graphics"])]
        for is_up, start, end, then in spells[1:]:
            seen[name] += is_up
            assert end - start >= 2 or (is_up and then["state"] == "stale"), (name, is_up, then["clock"])
    assert all(seen[name] for name in AUTOMATIC if name != "board"), seen


@pytest.mark.parametrize("name", CAPTIONS)
def test_no_caption_is_brief(screen, name):
    def read(picture):
        return name in picture["graphics"] and CAPTIONS[name](picture, picture["graphics"][name])

    for caption, start, end, then in screen.spells(read):
        assert not caption or end - start >= 1 or then["state"] == "stale", (caption, then["clock"])


def test_no_alert_or_shot_names_a_team_that_has_lost_the_ball(screen):
    for picture in screen.pictures:
        cards = [picture["surge"], *map(picture["graphics"].get, ("surge", "goal"))]
        if named := {card["team"] for card in cards if card} - {None}:
            assert {picture["valuation"]["team"]} <= {None, *named}
            assert len(named) == 1
        if picture["surge"] and picture["headline"]:
            assert picture["valuation"]["threat"] >= picture["surge"]["swing"] / 2


def test_a_figure_that_is_not_the_newest_is_marked_as_held_and_soon_goes(screen):
    fresh_at = 0
    for picture in screen.pictures:
        meter, play = picture["meter"], picture["valuation"]
        if (
            meter["team"]
            and play
            and (play["team"], play["threat"]) == (meter["team"], meter["values"]["threat"])
        ):
            fresh_at = picture["sent"]
        elif meter["team"]:
            assert meter["held"] and picture["sent"] - fresh_at < 2


def test_automatic_graphics_air_one_at_a_time(screens):
    assert {
        sum(name in picture["graphics"] for name in AUTOMATIC) for picture in screens["auto"].pictures
    } == {0, 1}


def test_each_goal_brings_its_score_and_has_a_replay(screens, rehearsal):
    cards = [
        picture["board"]["totals"]["home"]["goals"]
        for picture in screens["main"].pictures
        if "score" in picture["graphics"]
    ]
    assert [*dict.fromkeys(cards)] == [1, 2, 3, 4]
    clips = [clip.listed for clip in rehearsal.hub.view("2417").run.clips.kept.values()]
    assert [int(clip.clock) // 60 for clip in clips if clip.kind == "goal"] == [16, 46, 75, 78]


def test_a_goal_whose_strike_was_missed_has_a_card_only_if_the_scorer_was_seen_on_the_ball(screens):
    cards = [
        ((picture["clock"] or 0) // 60, picture["graphics"].get("shot"))
        for picture in screens["main"].pictures
    ]
    goals = {(minute, card["name"]) for minute, card in cards if card and card["goal"]}
    assert goals == {(46, "Serge Gnabry"), (75, "Robert Lewandowski")}
