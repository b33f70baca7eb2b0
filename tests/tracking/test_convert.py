import codecs
import gzip
import json
import random
import re
import shutil
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from cdf import TrackingSchemaValidator
from kloppy import (
    hawkeye,
    metrica,
    pff,
    secondspectrum,
    signality,
    skillcorner,
    sportec,
    statsperform,
    tracab,
)
from kloppy.domain import PositionType
from support.providers import FILES, SETS, converted, edited, load, paths
from support.scenes import sample_lines
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import decode, encode, event_time
from pitchpulse.stream import Engine
from pitchpulse.tracking.archive import SAMPLE_PATH
from pitchpulse.tracking.convert import dataset_frames, write_match
from pitchpulse.tracking.examples import kloppy_files, match_lines
from pitchpulse.tracking.providers import PROVIDERS


def player(frame, number, side="home"):
    return next(player for player in getattr(frame.teams, side).players if player.number == number)


def test_every_provider_is_covered():
    assert {name.split()[0] for name in SETS} | {"hawkeye", "epts", "cdf"} == set(PROVIDERS)


@pytest.mark.parametrize("name", [*SETS, "hawkeye"])
def test_frames_conform_rise_in_time_and_suit_the_engine(name):
    frames = converted(name)
    schema = TrackingSchemaValidator().validator
    for frame in frames[:: 1 + len(frames) // 10]:
        schema.validate(json.loads(encode(frame)))
    assert all(event_time(a.timestamp) < event_time(b.timestamp) for a, b in pairwise(frames))
    assert all(len(frame.timestamp) == 24 and frame.timestamp.endswith("Z") for frame in frames)
    assert max(len(team.players) for f in frames for team in (f.teams.home, f.teams.away)) <= 11
    results = Engine().process([encode(frame) for frame in frames])
    assert (results.rejects, results.dropped) == ([], 0)


@pytest.mark.parametrize(
    "name", ["metrica csv", "signality", "skillcorner", "statsperform", "tracab", "hawkeye"]
)
def test_home_attacks_plus_x_and_the_real_ends_change_at_half_time(name):
    first, second = (next(f for f in converted(name) if f.period == f"{n}_half") for n in ("first", "second"))
    for frame in (first, second):
        home, away = (min(p.x for p in team.players) for team in (frame.teams.home, frame.teams.away))
        assert home < -35 < away
    assert first.ends_swapped != second.ends_swapped
    assert first.clock < 2700 <= second.clock


@pytest.mark.parametrize(
    ("name", "left_back", "right_back"), [("pff", 22, 21), ("statsperform", 2, 26), ("signality", 27, 18)]
)
def test_the_left_back_stands_on_the_left(name, left_back, right_back):
    kick_off = converted(name)[0]
    assert player(kick_off, left_back).y > 5
    assert player(kick_off, right_back).y < -5


def test_metricas_y_runs_down_in_both_of_its_formats():
    # The files have these players at (0.32648, 0.65322) and (0.25661, 0.60984).
    csv, epts = player(converted("metrica csv")[0], 1), player(converted("metrica epts")[0], 5)
    assert (csv.x, csv.y, epts.x, epts.y) == (-18.22, -10.42, -25.56, -7.47)
    frame = load("metrica csv", paths("metrica csv"), (100, 64))[0]
    assert (frame.match.pitch_length, player(frame, 1).x, player(frame, 1).y) == (100, -17.35, -9.81)


def test_turning_a_frame_back_gives_the_files_own_positions_even_in_extra_time():
    raw = {
        line["frameNum"]: line
        for line in map(json.loads, paths("pff extra time")[0].read_text().splitlines())
    }
    frames = [frame for frame in converted("pff extra time") if frame.ball.x is not None]
    assert len({frame.period for frame in frames}) == 4
    for frame in frames:
        ball, turn = raw[frame.frame_id]["ballsSmoothed"], -1 if frame.ends_swapped else 1
        assert (frame.ball.x * turn, frame.ball.y * turn) == pytest.approx((ball["x"], ball["y"]), abs=0.006)


@pytest.mark.parametrize(
    ("name", "in_play", "possession"),
    [
        *(("hawkeye", False, False), ("metrica csv", False, False), ("metrica epts", False, False)),
        *(("statsperform", True, False), ("tracab", True, True), ("sportec", True, True)),
    ],
)
def test_flags_are_there_only_if_the_provider_has_them(name, in_play, possession):
    frames = [frame for frame in converted(name) if frame.ball.x is not None]
    assert {frame.ball.status for frame in frames} == ({True, False} if in_play else {None})
    teams = {frames[0].teams.home.id, frames[0].teams.away.id}
    assert {frame.ball.poss_team_id for frame in frames} == (teams if possession else {None})


@pytest.mark.parametrize(("name", "step_s"), [("hawkeye", 1 / 50), ("pff", 1 / 29.97), ("sportec", 1 / 25)])
def test_the_frame_rate_is_kept(name, step_s):
    times = [event_time(frame.timestamp) for frame in converted(name)]
    assert np.median(np.diff(times)) == pytest.approx(step_s, abs=0.001)


@pytest.mark.parametrize("name", ["hawkeye", "signality", "skillcorner", "statsperform", "tracab json"])
def test_the_keeper_is_marked_on_every_frame(name):
    for frame in (frame for frame in converted(name) if frame.teams.home.players):
        (keeper,) = (player for player in frame.teams.home.players if player.keeper)
        assert keeper.x < 0


def test_names_colours_and_pitch_size():
    frames = converted("sportec")
    assert (frames[0].teams.home.name, frames[0].teams.home.colour) == ("Sport-Club Freiburg", "#dc0b21")
    assert frames[1].teams.home.name is None
    assert {(frame.match.pitch_length, frame.match.pitch_width) for frame in frames} == {(100, 68)}
    assert player(converted("pff")[0], 16).name == "Edouard Mendy"
    named = [frame.clock for frame in converted("hawkeye")[:3000] if frame.teams.home.name]
    assert named == pytest.approx([0, 10, 20, 30, 40, 50], abs=0.1)


def test_officials_are_not_players():
    assert converted("sportec referee") == converted("sportec")


def test_tracab_keeps_unnumbered_players_and_drops_parked_slots(tmp_path):
    def edit(raw):
        raw = raw.replace(b";1,3,20,", b";1,3,-1,").replace(b";1,8,55,", b";1,8,-1,")
        return raw.replace(b";4,4,-1,5550,4400,", b";1,4,-1,5550,4400,")

    players = load("tracab", edited("tracab", tmp_path, edit))[0].teams.home.players
    assert len({player.id for player in players}) == len(players) == 11
    assert sum(player.number is None for player in players) == 2


def test_signality_keeps_unnumbered_players(tmp_path):
    def edit(raw):
        frames = json.loads(raw)
        for frame in frames:
            for unknown in frame["home_team"][:2]:
                unknown["jersey_number"] = -1
        return json.dumps(frames).encode()

    players = load("signality", edited("signality", tmp_path, edit))[0].teams.home.players
    assert len({player.id for player in players}) == 11
    assert sum(player.number is None for player in players) == 2


def test_a_second_half_alone_is_still_the_second_half():
    frames = [(f.timestamp, f.clock, f.teams) for f in load("signality", paths("signality")[1:])]
    assert (
        frames
        == [(f.timestamp, f.clock, f.teams) for f in converted("signality") if f.clock >= 2700][
            -len(frames) :
        ]
    )
    assert len(frames) == 5


def test_a_lost_ball_is_null_and_a_repeated_frame_is_dropped(tmp_path):
    def edit(raw):
        frames = [json.loads(line) for line in raw.splitlines()[:3]]
        frames[1]["ball"]["xyz"] = [0, 0, -10]
        return "\n".join(map(json.dumps, [frames[2], *frames])).encode()

    frames = load("secondspectrum", edited("secondspectrum", tmp_path, edit))
    assert [frame.ball.x is None for frame in frames] == [False, True, False]
    assert (frames[1].ball.y, frames[1].ball.z) == (None, None)


def test_hawkeyes_added_time_does_not_collide_with_the_second_half(tmp_path):
    ball = json.loads((FILES / "hawkeye_2_46.football.samples.ball").read_bytes())
    people = msgspec.json.decode((FILES / "hawkeye_2_46.football.samples.centroids").read_bytes())
    ball["samples"]["ball"] = ball["samples"]["ball"][:50]
    for person in people["samples"]["people"]:
        person["centroid"] = [spot for spot in person["centroid"] if spot["time"] < 0.99]
    for segment, start in ((2, "22:03:13.518"), (1, "21:45:49.383")):
        ball["sequences"]["segment"] = people["sequences"]["segment"] = segment
        ball["time"]["startUTC"] = f"2024-09-22T{start}Z"
        (tmp_path / f"{segment}_46.samples.ball").write_bytes(encode(ball))
        (tmp_path / f"{segment}_46.samples.centroids").write_bytes(encode(people))
    shutil.copy(FILES / "hawkeye_meta.json", tmp_path)
    (tmp_path / "notes.txt").write_text("not Hawk-Eye's")
    frames = load("hawkeye", [tmp_path])
    assert [(frame.period, frame.clock) for frame in frames[::50]] == [
        ("first_half", 2700),
        ("second_half", 2700),
    ]
    assert (frames[0].match.id, frames[0].match.pitch_length) == ("142925", 104)
    (tmp_path / "1_46.samples.ball").unlink()
    (tmp_path / "1_46.samples.joints").write_text('{"jerseyNumber": "1", "samples": {"joints": []}}')
    assert [frame.ball.x is None for frame in load("hawkeye", [tmp_path])] == [True] * 50 + [False] * 50


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("line_end", [b"\r\n \r\n", b"\r"])
def test_order_names_compression_bom_and_line_ends_change_nothing(name, line_end, tmp_path):
    shuffled = random.Random(name).sample(paths(name), len(paths(name)))
    for number, path in enumerate(shuffled):
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        content = codecs.BOM_UTF8 + content.replace(b"\n", line_end) + b"\r\n\r\n"
        (tmp_path / str(number)).write_bytes(gzip.compress(content, 1) if number % 2 else content)
    assert load(name, sorted(tmp_path.iterdir())) == converted(name)


KLOPPY = {
    "hawkeye": lambda files: hawkeye.load(files[:1], files[1:]),
    "metrica csv": lambda files: metrica.load_tracking_csv(*files),
    "metrica epts": lambda files: metrica.load_tracking_epts(*files),
    "pff": lambda files: pff.load_tracking(*files[1:], files[0], coordinates="pff"),
    "secondspectrum bom": lambda files: secondspectrum.load(files[1], files[0]),
    "signality": lambda files: signality.load(files[2], files[:2], files[3]),
    "skillcorner": lambda files: skillcorner.load(*files[::-1]),
    "sportec": lambda files: sportec.load_tracking(*files[::-1]),
    "statsperform": lambda files: statsperform.load_tracking(*files[::-1], "sportvu", 105, 68),
    "tracab": lambda files: tracab.load(*files[::-1]),
    "tracab json": lambda files: tracab.load(*files[::-1]),
}


@pytest.mark.parametrize("name", KLOPPY)
@pytest.mark.filterwarnings("ignore")
def test_each_decoder_agrees_with_kloppy(name):
    def real(frame):
        turn = -1 if frame.ends_swapped else 1
        teams = (frame.teams.home, frame.teams.away)
        things = {(side, one.id): one for side, team in enumerate(teams) for one in team.players}
        things |= {} if frame.ball.x is None else {"ball": frame.ball}
        return {key: (turn * one.x, turn * one.y) for key, one in things.items()}

    def when(frame):
        return frame.period, round(frame.clock, 2) if name == "hawkeye" else frame.frame_id

    files = sorted(FILES.glob("hawkeye_2_46.*")) if name == "hawkeye" else paths(name)
    ours = {when(frame): frame for frame in converted(name)}
    theirs = list(dataset_frames(KLOPPY[name](files)))
    if name == "signality":  # kloppy numbers the second half on from the first.
        theirs = [frame for frame in theirs if frame.period == "first_half"]
    assert len(theirs) > 4
    for frame in theirs[:2900]:
        same = ours[when(frame)]
        assert real(same).keys() == real(frame).keys()
        np.testing.assert_allclose(
            [real(same)[key] for key in real(frame)], [*real(frame).values()], atol=0.011
        )
        assert same.clock == pytest.approx(frame.clock, abs=0.041)
        assert (same.ball.status, same.ball.poss_team_id) == (frame.ball.status, frame.ball.poss_team_id)
        assert same.ball.z == pytest.approx(frame.ball.z, abs=0.011)


@pytest.mark.parametrize(
    ("provider", "files", "message"),
    [
        ("opta", "opta_f7.xml", "choose one of cdf, epts, hawkeye, metrica"),
        ("pff", "pff_metadata_3812.json", "the tracking file is missing: pff needs"),
        ("pff", "pff_3812.jsonl pff_metadata_10517.json pff_rosters_10517.json", "tracking is of match 3812"),
        ("tracab", "tracab_raw.dat tracab_meta.xml tracab_meta.json", "are both metadata files"),
        ("tracab", "tracab_raw.dat sportec_meta.xml", "sportec_meta.xml is not a file as tracab delivers it"),
        ("tracab", "tracab_raw.dat absent.xml", "no such file"),
        ("secondspectrum", "second_spectrum_fake_data.jsonl", "the pitch's size is missing"),
        ("skillcorner", "skillcorner_v3_raw_data.jsonl skillcorner_match_data.json", "the same match"),
    ],
)
def test_wrong_files_get_a_message_that_names_the_cause(provider, files, message):
    with pytest.raises(PitchpulseError, match=message):
        load(provider, [FILES / file for file in files.split()])


@pytest.mark.parametrize(("size", "message"), [((6800, 10500), "swapped"), ((1.05, 0.68), "a pitch is")])
def test_an_impossible_pitch_is_refused(size, message, tmp_path):
    meta = json.dumps({"PitchLongSide": size[0], "PitchShortSide": size[1]}).encode()
    with pytest.raises(PitchpulseError, match=message):
        load("tracab", edited("tracab json", tmp_path, lambda _: meta, 1))


def test_the_command_writes_a_match_file_and_never_over_its_input(tmp_path):
    output = tmp_path / "cup final.jsonl.gz"
    result = CliRunner().invoke(
        app, ["convert", "Metrica", *map(str, paths("metrica csv")), "-o", str(output)]
    )
    assert "6 frames of match match-" in result.output
    assert [decode(line).ball for line in gzip.decompress(output.read_bytes()).splitlines()] == [
        f.ball for f in converted("metrica csv")
    ]

    raw, *_ = edited("pff", tmp_path, bytes)
    result = CliRunner().invoke(
        app, ["convert", "pff", str(tmp_path), *map(str, paths("pff")[1:]), "-o", str(raw)]
    )
    assert "it is one of the input files" in str(result.exception)
    assert raw.read_bytes() == paths("pff")[0].read_bytes()


def test_the_sample_is_what_convert_makes_of_skillcorners_match(tmp_path):
    files = [FILES / "skillcorner_structured_data.json", FILES / "skillcorner_match_data.json"]
    frames = load("skillcorner", files)
    assert write_match(frames, tmp_path / "sample.jsonl") == 34_783
    made = (tmp_path / "sample.jsonl").read_bytes().splitlines()
    unlike = [pair for pair in zip(made, sample_lines(), strict=True) if pair[0] != pair[1]]
    assert len(unlike) < 50
    for pair in unlike:  # Half a centimetre may be rounded either way.
        ours, shipped = (np.array(re.findall(rb"-?\d+(?:\.\d+)?", line), float) for line in pair)
        np.testing.assert_allclose(ours, shipped, atol=0.011)
    assert SAMPLE_PATH.stat().st_size < 5_000_000
    assert {frame.ball.status for frame in frames} == {None}
    assert any("anon" in player.id for frame in frames for player in frame.teams.home.players)


def test_looped_frames_make_a_match_of_any_length():
    frames = [decode(line) for line in match_lines(3100, 'a "b"')]
    assert {frame.match.id for frame in frames} == {'a "b"'}
    assert set(np.diff([round(event_time(frame.timestamp) * 1000) for frame in frames])) == {40}
    assert frames[3000].teams == frames[0].teams


def test_a_keeper_who_comes_on_as_a_substitute_is_flagged_too():
    files = kloppy_files()
    dataset = tracab.load(files / "tracab_meta.xml", files / "tracab_raw.dat", coordinates="tracab")
    frame = dataset.records[0]
    player = next(iter(frame.players_data))
    player.set_position(frame.time, PositionType.Goalkeeper)
    teams = next(dataset_frames(dataset)).teams
    assert [one.id for one in teams.home.players + teams.away.players if one.keeper] == [
        str(player.player_id)
    ]


def test_skillcorners_left_back_is_on_the_left_too():
    frames = [decode(line) for line in sample_lines()[::20]]
    ids = {p.name: p.id for frame in map(decode, sample_lines()[:3000]) for p in frame.teams.home.players}
    for name, side in (("Alphonso Davies", 1), ("Benjamin Pavard", -1)):
        assert side * np.mean([p.y for f in frames for p in f.teams.home.players if p.id == ids[name]]) > 10
