"""`convert --events`."""

import msgspec
import pytest
from support.moves import Move
from support.providers import FILES, convert, paths

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import decode, encode
from pitchpulse.schema.frames import Marker
from pitchpulse.stream import Engine
from pitchpulse.tracking.officials.merging import Officials
from pitchpulse.tracking.officials.reading import EventData, Happening, read_events
from pitchpulse.tracking.officials.timing import Survey


@pytest.mark.parametrize(
    ("provider", "files", "score"),
    [
        ("statsbomb", "statsbomb_lineup.json statsbomb_event.json", (3, 1)),
        ("opta", "opta_f24.xml opta_f7.xml", (1, 2)),
        ("statsperform", "statsperform_event_ma3.json statsperform_event_ma1.json", (2, 1)),
        ("sportec", "sportec_meta.xml sportec_events.xml", (2, 0)),
        ("wyscout", "wyscout_events_v3.json", (3, 0)),
        ("datafactory", "datafactory_events.json", (4, 2)),
        ("impect", "impect_lineups.json impect_events.json", (5, 2)),
        ("metrica", "epts_metrica_metadata.xml metrica_events.json", (0, 2)),
    ],
)
def test_each_providers_goals_make_its_score(provider, files, score):
    events = read_events(f"{provider}:" + ",".join(str(FILES / name) for name in files.split())).happenings
    goals = [one.side ^ (one.kind == "own_goal") for one in events if one.kind.endswith("goal")]
    assert (goals.count(0), goals.count(1)) == score
    shots = [one for one in events if one.kind in ("shot", "goal")]
    assert sum(one.place[0] > 0.15 for one in shots) >= 0.9 * len(shots)


def attacks():
    """Three attacks, each with a hard pass and then a shot, the last a goal. And the times of the strikes."""
    move, struck_s = Move("h8", h8=(30, -18), h9=(39, 3), h7=(33, -10)), []
    for wait_s, target in ((20, (53.5, 9)), (33, (53.5, -7)), (41, (54, -2.6))):
        move.cut(0, (30, -18)).wait(wait_s).kick("h9", 20).wait(1.6)
        struck_s.append(move.time_s - 0.04)
        move.kick(target, 26).wait(2)
    for frame in move.messages:
        for player in frame["teams"]["home"]["players"]:
            player["number"] = int(player["id"][1:])
    return [decode(encode(frame)) for frame in move.messages], struck_s


def listed(kind, seconds, side=0, period=0):
    return Happening(kind, period, seconds, side, "their-id", 9, (37 / 105, 4 / 68), False)


def merged(frames, happenings, teams=({"h"}, {"a"})):
    officials = Officials(EventData(happenings, teams), Survey(frames))
    return list(officials.merge(frames)), "\n".join(officials.report())


@pytest.mark.parametrize("offset_s", [0, -14, 9])
@pytest.mark.parametrize("home", [0, 1])
def test_shots_move_to_their_strikes_and_count_once(offset_s, home):
    frames, struck_s = attacks()
    stated = zip(("shot", "shot", "goal"), struck_s, (-1.2, 0.9, 0.3), strict=True)
    happenings = [listed(kind, time_s + offset_s + slip_s, home) for kind, time_s, slip_s in stated]
    happenings.insert(0, listed("red_card", 16 + offset_s, 1 - home))
    messages, report = merged(frames, happenings, ({"h"}, {"a"})[:: 1 - 2 * home])
    assert "3 of the 3 shots were matched" in report
    assert [one for one in messages if not isinstance(one, Marker)] == frames
    told = [one for one in Engine().process([*map(encode, messages)]).events if one.source == "official"]
    assert [(one.event, one.team) for one in told] == [
        ("red_card", "away"),
        *[("shot", "home")] * 3,
        ("goal", "home"),
    ]
    assert told[0].clock == pytest.approx(16, abs=1.3)
    assert [one.clock for one in told[1:4]] == pytest.approx(struck_s, abs=0.13)
    assert all(one.player == "h9" and one.xg for one in told[1:4])
    assert (told[-1].score, told[-1].confirmed) == ((1, 0), True)


def test_part_of_a_match_starts_with_the_score_so_far():
    frames = [msgspec.structs.replace(f, period="second_half", clock=f.clock + 2700) for f in attacks()[0]]
    happenings = [
        listed("goal", 100),
        listed("own_goal", 200),
        listed("goal", 300),
        listed("goal", 900, period=1),
    ]
    messages, report = merged(frames, happenings)
    assert [(n, m.event, m.home, m.away) for n, m in enumerate(messages) if isinstance(m, Marker)] == [
        (1, "score", 2, 1)
    ]
    assert "events outside the tracked play (4)" in report


def test_events_are_refused_if_neither_the_shots_nor_the_names_fit():
    frames, unseen = attacks()[0], [listed("shot", 10 * n, 1) for n in range(9)]
    frames[0].teams.home.name = "FC Bayern München"
    assert "0 of the 9 shots" in merged(frames, unseen, ({"bayern munich"}, {"y"}))[1]
    with pytest.raises(PitchpulseError, match="are the events of the same match"):
        merged(frames, unseen, ({"fc köln"}, {"y"}))


def test_the_command_says_what_it_did(tmp_path):
    events = f"sportec:{FILES / 'sportec_events.xml'},{FILES / 'sportec_meta.xml'}"
    _, said = convert(tmp_path, "sportec", *paths("sportec"), "--events", events)
    assert "events outside the tracked play" in said
    with pytest.raises(PitchpulseError, match="as opta events"):
        convert(tmp_path, "sportec", *paths("sportec"), "--events", events.replace("sportec:", "opta:"))
