"""The operator's desk, the new graphics and replays, through the engine and the hub."""

import json
import tomllib

import pytest
from support.commands import named, one_nil
from support.moves import Move, goal_move
from support.on_air import frame, marker, phase_event, valuation
from support.rehearsal import Rehearsal

from pitchpulse.errors import PitchpulseError
from pitchpulse.feed.state.settings import Change, SettingsStore
from pitchpulse.feed.style import LANGUAGES, Style


@pytest.fixture
def in_the_net():
    return Rehearsal().play(named(goal_move())).wait(3)


def score(rehearsal, output="main"):
    row = rehearsal.row(output)
    return f"{row['home_score']}-{row['away_score']}"


def official(kind, **fields):
    return {"event": kind, "match": {"id": "m"}, **fields}


def test_a_goal_brings_the_shot_card_the_score_and_the_scorer_in_turn():
    rehearsal = Rehearsal().play(one_nil()[:250])
    recaps = rehearsal.screen.spells(lambda picture: {*picture["graphics"]} & {"shot", "score", "player"})
    assert [names for names, *_ in recaps if names] == [{"shot"}, {"score"}, {"player"}]
    cards = [
        picture["graphics"]["shot"] for picture in rehearsal.screen.pictures if "shot" in picture["graphics"]
    ]
    assert (cards[0]["goal"], cards[-1]["goal"], cards[-1]["name"]) == (False, True, "Noor Nine")
    assert cards[-1]["speed_kmh"] == pytest.approx(26 * 3.6, rel=0.15)


def test_a_goal_that_is_long_past_is_no_news_however_lately_it_was_sent():
    rehearsal = Rehearsal("other")
    rehearsal.match = "m"
    move = goal_move().official("goal", team="home", player="h9").kick_off(after_s=600)
    rehearsal.play(named(move), longest_gap_s=0.001)
    screen = rehearsal.watch()
    rehearsal.wait(5)
    assert score(rehearsal) == "1-0"
    assert not {"shot", "score", "player"} & {
        name for picture in screen.pictures for name in picture["graphics"]
    }


def test_vmix_says_what_the_overlays_show(in_the_net):
    row, graphics = in_the_net.row(), in_the_net.screen.now["graphics"]
    assert {key[5:] for key, text in row.items() if key.startswith("show_") and text} == {*graphics}
    assert (row["shot_player"], row["shot_xg"]) == ("Noor Nine", f"{graphics['shot']['xg']:.2f}")
    assert list(row) == list(Rehearsal("other").row())


def test_the_operator_confirms_and_strikes_a_goal_and_an_official_does_not_count_it_again(in_the_net):
    assert score(in_the_net) == "0-0"
    assert score(in_the_net.set(confirm_goal="last")) == "1-0"
    assert score(in_the_net.play([official("goal", team="home")])) == "1-0"
    assert score(in_the_net.set(strike_goal=in_the_net.screen.now["board"]["goals"][0]["id"])) == "0-0"


def test_a_score_that_the_operator_set_is_not_raised_by_the_same_goal_but_is_by_the_next():
    rehearsal = Rehearsal().play(Move().wait(2).messages).set(score=[1, 0]).wait(5)
    assert score(rehearsal.play([official("goal", team="home")])) == "1-0"
    assert score(rehearsal.wait(200).play([official("goal", team="away")])) == "1-1"
    assert score(rehearsal.wait(1).play([official("score", home=3, away=2)])) == "3-2"


def test_a_delayed_output_is_told_nothing_early():
    rehearsal = Rehearsal().set("late", delay_s=20)
    late = rehearsal.watch("late")
    rehearsal.play([*named(goal_move()), official("goal", team="home")]).wait(16)
    assert (score(rehearsal), score(rehearsal, "late")) == ("1-0", "0-0")
    assert not any("shot" in picture["graphics"] or picture["board"]["goals"] for picture in late.pictures)
    assert score(rehearsal.set(score=[2, 0]).wait(5), "late") == "1-0"
    assert score(rehearsal.wait(16), "late") == "2-0"


def test_a_rehearsals_score_does_not_reach_the_next_run(in_the_net):
    in_the_net.set(score=[5, 5]).wait(1)
    in_the_net.hub.add_valuation(valuation(1, run="live"), in_the_net.time)
    assert score(in_the_net) == "0-0"


def test_each_output_has_its_own_graphics():
    rehearsal = Rehearsal().set("stadium", graphics={"meter": "off", "control": "on", "options": "on"})
    stadium = rehearsal.watch("stadium")
    rehearsal.play(named(Move().wait(1)))
    assert {"meter", "pitch"} <= {*rehearsal.screen.now["graphics"]}
    assert {*stadium.now["graphics"]} == {"momentum", "pitch", "options", "control"}
    assert len(stadium.now["layers"]["options"]) == 3
    assert stadium.now["layers"]["options"][0]["name"] == rehearsal.row("stadium")["option1"]
    assert rehearsal.set("stadium", remove_output=True).hub.store.settings("m").graphics == {}


def test_a_change_that_is_sent_again_or_overtaken_is_not_applied_even_after_a_restart(tmp_path):
    rehearsal = Rehearsal(store=SettingsStore(tmp_path / "s.json"))
    for number in (1, 1, 3, 2, 3):
        rehearsal.set(nudge_s=1, sender="panel", number=number)
    rehearsal.hub.store.save()
    again = Rehearsal(store=SettingsStore(tmp_path / "s.json")).set(nudge_s=1, sender="panel", number=3)
    assert again.hub.store.settings("m").delays == {"main": 2}


def test_a_refused_change_applies_none_of_its_parts(in_the_net):
    with pytest.raises(PitchpulseError, match="there is no goal 7"):
        in_the_net.hub.change("m", "main", Change(hidden=True, strike_goal=7))
    assert in_the_net.row()["status"] != "hidden"


def test_a_replay_takes_the_screen_stops_at_the_key_pass_and_gives_it_back(in_the_net):
    screen = in_the_net.screen
    in_the_net.set(replay={"clip": "last"}).wait(1)
    clip = screen.now["clip"]
    assert (clip["kind"], clip["player"], clip["stop"]["carrier"]) == ("shot", "Noor Nine", "h8")
    assert clip["stop"]["options"][0]["player"] == "h9"
    assert max(frame[2][0] for frame in clip["frames"] if frame[2]) > 50
    assert screen.now["graphics"] == {
        "replay": {"at_s": pytest.approx(1, abs=0.5), "playing": True, "goal": False}
    }
    in_the_net.set(replay={"at_s": 4, "playing": False}, confirm_goal="last").wait(60)
    assert screen.now["graphics"] == {"replay": {"at_s": 4, "playing": False, "goal": True}}
    in_the_net.set(replay={"playing": True}).wait(clip["duration_s"] - 4.5)
    assert "replay" in screen.now["graphics"]
    assert ("replay" in in_the_net.wait(1).screen.now["graphics"], screen.now["clip"]) == (False, None)


@pytest.mark.parametrize(
    ("period", "clock", "event", "interval"),
    [
        ("first_half", 2750, "period_end", "half_time"),
        ("first_half", 1389, "match_end", None),
        ("second_half", 3000, "match_end", None),
        ("second_half", 5500, "match_end", "full_time"),
    ],
)
def test_the_board_is_only_for_a_real_interval(period, clock, event, interval):
    rehearsal = Rehearsal()
    rehearsal.hub.add_valuation(valuation(1, period=period, clock=clock), rehearsal.time)
    rehearsal.hub.add_frame(marker(event), rehearsal.time)
    now = rehearsal.wait(5).screen.now
    assert (now["interval"], [*now["graphics"]]) == (interval, ["board"] * bool(interval))


def test_health_names_the_broken_link_even_while_hidden():
    rehearsal, n = Rehearsal().set(hidden=True, delay_s=30), 0
    hub = rehearsal.hub

    def broken(frames, valuations, seconds=4):
        nonlocal n
        for _ in range(round(10 * seconds)):
            n += 1
            rehearsal.wait(0.1)
            if frames:
                hub.add_frame(frame(n), rehearsal.time)
            if valuations:
                hub.add_valuation(valuation(n), rehearsal.time)
        return [link for link, state in hub.health("m").items() if state == "broken"]

    assert [broken(True, True), broken(False, False)] == [[], ["source"]]
    assert [broken(True, False, 0.5), broken(True, False), broken(True, True)] == [[], ["worker"], []]
    hub.add_frame(marker("period_end"), rehearsal.time)
    assert broken(False, False) == []
    hub.problem = "Kafka does not answer"
    assert broken(False, False) == ["kafka"]


def test_parked_slots_are_not_drawn_and_zones_are_the_models():
    rehearsal, message = Rehearsal(), json.loads(frame(1, names=(" ", "City")))
    parked = [{"id": n, "x": x, "y": 0} for n, x in enumerate((70, 5, 5), 10)]
    message["teams"]["home"]["players"] += parked
    rehearsal.hub.add_frame(json.dumps(message).encode(), rehearsal.time)
    rehearsal.hub.add_phase(phase_event(1, "start", zones_m=[30, 16]), rehearsal.time)
    rehearsal.hub.add_valuation(valuation(1), rehearsal.time)
    now = rehearsal.wait(0.1).screen.now
    assert [dot[1] for dot in now["players"]] == ["h1", "2"]
    assert (now["board"]["outcomes"]["final25"]["zone"], now["board"]["teams"]["home"]["name"]) == (
        "Final 30 m",
        "Home",
    )


def test_german_has_every_word():
    english, german = Style().words, tomllib.loads((LANGUAGES / "de.toml").read_text())
    assert english.keys() == german.keys()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('language = "fr"', "must be de or en"),
        ('words.momentun = "x"', "did you mean momentum"),
        ('words.metres_away = "{m} m"', "has no {m}"),
        ('colours.panel = "navy"', "not a colour"),
        ('colours.panel = "#fff"', "could not be read"),
        ('colors.panel = "#000"', "unknown field `colors`"),
        ('teams.A.crest = "house.toml"', "must be one of .png"),
        ('teams.A.crest = "lost.png"', "No such file"),
        ("language = de", "line 1"),
    ],
)
def test_a_faulty_style_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "house.toml").write_text(content)
    with pytest.raises(PitchpulseError) as refusal:
        Style(tmp_path / "house.toml")
    assert message in str(refusal.value)
