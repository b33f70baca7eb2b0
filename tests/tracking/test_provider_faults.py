"""Providers' files as they really come: damaged, partial, or with metadata that is thin or wrong."""

import gzip
import json
import random
import re
import tracemalloc
from importlib.util import find_spec
from itertools import groupby, islice
from pathlib import Path

import pytest
from support.providers import SETS, convert, converted, edited, load, paths, tracab_meta
from support.scenes import play, real

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import decode, encode, event_time
from pitchpulse.stream import Engine
from pitchpulse.stream.ingest.match import LiveMatch
from pitchpulse.tracking.convert import provider_messages
from pitchpulse.tracking.examples import hawkeye_lines, match_lines, tracab_lines
from pitchpulse.tracking.providers import identify
from pitchpulse.tracking.providers.records import Lines
from pitchpulse.tracking.sightings import Omissions

CDF = Path(find_spec("cdf").origin).parent / "files"
LINE_SETS = ["metrica csv", "metrica epts", "pff", "secondspectrum", "skillcorner", "statsperform", "tracab"]


def places(frames):
    return [(f.period, f.clock, [(p.x, p.y) for p in f.teams.home.players], f.ball.x) for f in frames]


def tracking_of(name):
    return int(name == "metrica epts")


@pytest.mark.parametrize("name", LINE_SETS)
def test_a_bad_line_is_named_and_the_rest_are_kept(name, tmp_path):
    def spoil(raw):
        lines = raw.splitlines()
        return b"\n".join([*lines[:4], lines[4][: len(lines[4]) // 2], *lines[4:]])

    frames, said = convert(tmp_path, name.split()[0], *edited(name, tmp_path, spoil, tracking_of(name)))
    assert frames == converted(name)
    assert "line 5: " in said
    assert "left out: unreadable lines (1)" in said


@pytest.mark.parametrize("name", [*LINE_SETS, "tracab json", "signality", "sportec"])
def test_a_file_cut_anywhere_gives_only_right_frames_or_a_clear_error(name, tmp_path):
    whole = {(frame.period, frame.frame_id): frame for frame in converted(name)}
    dice, kept = random.Random(name), 0
    for _ in range(8):
        share, told = dice.uniform(0.3, 0.97), []
        files = edited(
            name, tmp_path, lambda raw, share=share: raw[: int(len(raw) * share)], tracking_of(name)
        )
        try:
            frames = load(name, files, left_out=Omissions(told.append))
        except PitchpulseError as error:
            assert "no frame with players" in str(error)
            continue
        kept += len(frames)
        assert told or len(frames) < len(whole)
        for frame in frames:
            right = whole[frame.period, frame.frame_id]
            assert {abs(p.x) for p in frame.teams.home.players} <= {
                abs(p.x) for p in right.teams.home.players
            }
    assert kept


def test_a_cut_gzip_stream_keeps_what_came_before(tmp_path):
    frames, said = convert(tmp_path, "pff", *edited("pff", tmp_path, lambda raw: gzip.compress(raw)[:-3000]))
    assert 50 < len(frames) < 100
    assert frames == converted("pff")[: len(frames)]
    assert "is cut short" in said


def test_a_damaged_frame_of_a_json_array_harms_no_other(tmp_path):
    files = edited("tracab json", tmp_path, lambda raw: raw.replace(b"1848509,", b'{{"[1848509,'))
    frames, said = convert(tmp_path, "tracab", *files)
    assert places(frames) == [
        p
        for p, f in zip(places(converted("tracab json")), converted("tracab json"), strict=True)
        if f.frame_id != 1848509
    ]
    assert "frame 2: " in said


@pytest.mark.parametrize("name", ["pff", "skillcorner", "secondspectrum"])
def test_a_second_half_converts_alone(name, tmp_path):
    def second_half(raw):
        return b"\n".join(line for line in raw.splitlines() if json.loads(line)["period"] == 2)

    alone = load(name, edited(name, tmp_path, second_half))
    assert places(alone) == places(frame for frame in converted(name) if frame.period == "second_half")


def without_each_field(document):
    """Copies with one key taken out wherever it is, or made null."""

    def keys(value):
        if isinstance(value, dict):
            return {*value}.union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    def changed(value, key, null):
        if isinstance(value, dict):
            return {
                k: None if k == key else changed(v, key, null) for k, v in value.items() if null or k != key
            }
        return [changed(one, key, null) for one in value] if isinstance(value, list) else value

    return ((key, changed(document, key, null)) for key in sorted(keys(document)) for null in (False, True))


@pytest.mark.parametrize(
    ("name", "which", "needed"),
    [
        ("tracab json", 1, {"PitchLongSide", "PitchShortSide", "Phase1StartFrame"}),
        ("pff", 1, {"stadium", "pitches", "length", "width"}),
        ("pff", 2, {"shirtNumber"}),
        (
            "skillcorner",
            1,
            {"pitch_length", "pitch_width", "home_team", "away_team", "players", "id", "team_id"},
        ),
        ("statsperform", 1, {"matchInfo"}),
        ("signality", 2, set()),
    ],
)
def test_metadata_needs_only_what_is_used(name, which, needed, tmp_path):
    def spots(frames):
        return [[(abs(p.x), abs(p.y)) for p in frame.teams.home.players] for frame in frames[:3]]

    for key, meta in without_each_field(json.loads(paths(name)[which].read_bytes())):
        if key not in needed:
            files = edited(name, tmp_path, lambda _, meta=meta: json.dumps({"data": meta}).encode(), which)
            frames = list(islice(provider_messages(name.split()[0], files), 3))
            assert spots(frames) == spots(converted(name)), key


def test_second_spectrums_other_layouts_keep_the_names(tmp_path):
    meta = json.loads(paths("secondspectrum")[2].read_bytes())
    listed = [
        {"Id": p["ssiId"], "Name": p["name"], "JerseyNumber": str(p["number"])} for p in meta["homePlayers"]
    ]
    sheet = {"MatchId": "m", "HomeTeam": {"Id": 1, "Name": "Saint-Étienne", "Players": listed}}
    (tmp_path / "m.json").write_text(json.dumps(sheet | {"Stadium": {"PitchLength": 100, "PitchWidth": 64}}))
    frame = load("secondspectrum", [paths("secondspectrum")[0], tmp_path / "m.json"])[0]
    assert (frame.match.id, frame.match.pitch_length, frame.teams.home.name) == ("m", 100, "Saint-Étienne")
    assert all(player.name for player in frame.teams.home.players)
    assert len({player.id for player in frame.teams.home.players + frame.teams.away.players}) == 22


def halves_with_a_break():
    """Twenty seconds of each half, from frames 1000 and 30,000, with dead frames around the break."""
    first, second = (
        list(tracab_lines(hawkeye_lines()[:550], 1000)),
        list(tracab_lines(hawkeye_lines()[1500:2000], 30_000)),
    )
    waiting = tracab_lines([hawkeye_lines()[1500]] * 50, 29_950)
    return [*first[:500], *(line.replace(b"Alive", b"Dead") for line in (*first[500:], *waiting)), *second]


@pytest.mark.parametrize(
    "spans",
    [
        [(1000, 1499), (30_000, 30_499)],
        [(1000, 0), (30_000, 0)],
        [(1000, 1499), (0, 0)],
        [(1000, 1200), (30_000, 30_100)],
        [(1000, 0)],
        [],
    ],
)
def test_play_is_kept_in_its_period_whatever_the_metadata_lacks(spans, tmp_path):
    (tmp_path / "meta.json").write_text(tracab_meta(*spans))
    (tmp_path / "raw.dat").write_bytes(b"\n".join(halves_with_a_break()))
    frames = [frame for frame in load("tracab", [tmp_path]) if frame.ball.status]
    periods = {period: [*group] for period, group in groupby(frames, lambda frame: frame.period)}
    assert {period: (len(own), own[0].clock) for period, own in periods.items()} == {
        "first_half": (500, 0),
        "second_half": (500, 2700),
    }
    assert event_time(frames[500].timestamp) - event_time(frames[0].timestamp) == 29_000 / 25
    assert frames[0].ends_swapped != frames[500].ends_swapped


@pytest.mark.parametrize("spans", [[(1000, 0), (30_000, 0)], [(1000, 1499)], []])
@pytest.mark.parametrize("wild_id", [b"7", b"1100", b"30400", b"900000"])
def test_a_wild_frame_number_moves_no_other_frame(spans, wild_id, tmp_path):
    def times(lines):
        match = LiveMatch(identify("tracab", [tmp_path / "meta.json"], live=True), None, Omissions())
        frames = [decode(one.value) for line in lines for one in match.take(line) if one.kind == "frame"]
        return [
            (f.frame_id, f.period, f.clock) for f in frames if f.frame_id != int(wild_id) and f.ball.status
        ]

    (tmp_path / "meta.json").write_text(tracab_meta(*spans))
    clean = halves_with_a_break()
    wild = [wild_id + line[line.index(b":") :] if at in (200, 800) else None for at, line in enumerate(clean)]
    assert times(line for pair in zip(clean, wild, strict=True) for line in pair if line) == times(clean)


def test_frames_between_the_periods_are_counted_aloud(tmp_path):
    assert (
        "left out: frames outside the periods of play (12)"
        in convert(tmp_path, "tracab", *paths("tracab"))[1]
    )


def test_a_player_whom_the_line_up_lacks_still_plays(tmp_path):
    def without_first_starter(raw):
        meta, seen = json.loads(raw), converted("skillcorner")[0].teams.home.players[3].id
        return json.dumps(meta | {"players": [p for p in meta["players"] if str(p["id"]) != seen]}).encode()

    frame = load("skillcorner", edited("skillcorner", tmp_path, without_first_starter, 1))[0]
    assert len(frame.teams.home.players) == 11
    assert len(load("pff", paths("pff")[:2])[0].teams.away.players) == 11


def test_the_frame_rate_is_the_trackings_own(tmp_path):
    def at_ten_a_second(raw):
        return re.sub(rb"(?m)^(1,(\d+)),[\d.]+", lambda m: b"%s,%.1f" % (m[1], int(m[2]) / 10), raw)

    files = [edited("metrica csv", tmp_path, at_ten_a_second, which)[which] for which in (0, 1)]
    assert [frame.clock for frame in load("metrica", files)[:3]] == [0.1, 0.2, 0.3]
    faster = re.compile(rb'<Frame N="10(\d\d\d)" T="[^"]*"')
    files = edited(
        "sportec",
        tmp_path,
        lambda raw: faster.sub(
            lambda m: b'<Frame N="10%s" T="2020-06-05T20:30:%06.3f"' % (m[1], int(m[1]) / 50), raw
        ),
    )
    assert [frame.clock for frame in load("sportec", files)[:3]] == [0, 0.02, 0.04]


def test_sportec_keeps_frames_without_a_ball():
    assert sum(frame.ball.x is None for frame in converted("sportec")) == 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda raw: raw.replace(b"NaN", b""),
        lambda raw: raw.replace(b",", b";").replace(b".", b","),
        lambda raw: b"Sample game\n\n" + raw.rstrip() + b"\n" + b"," * 32,
    ],
)
def test_metricas_files_may_have_been_through_a_spreadsheet(resave, tmp_path):
    files = [edited("metrica csv", tmp_path, resave, which)[which] for which in (0, 1)]
    assert load("metrica", files) == converted("metrica csv")


def test_matches_without_an_id_get_different_ones_and_no_date(tmp_path):
    frames = {name: converted(name)[0] for name in SETS if converted(name)[0].match.id.startswith("match-")}
    assert len({frame.match.id for frame in frames.values()}) == len(frames) >= 4
    assert frames["metrica csv"].timestamp.startswith("1970-01-01")


def test_lines_in_any_order_give_the_same_match(tmp_path):
    lines = list(tracab_lines(hawkeye_lines()[:600], 1000))
    (tmp_path / "meta.json").write_text(tracab_meta((1000, 2000)))
    (tmp_path / "raw.dat").write_bytes(b"\n".join(lines))
    right, _ = convert(tmp_path, "tracab", tmp_path / "meta.json", tmp_path / "raw.dat")
    (tmp_path / "raw.dat").write_bytes(b"\n".join(random.Random(1).sample(lines + lines[:7], 607)))
    frames, said = convert(tmp_path, "tracab", tmp_path / "meta.json", tmp_path / "raw.dat")
    assert frames == right
    assert said.splitlines()[1:] == ["left out: repeated frames (7)"]


def test_memory_does_not_grow_with_the_match(tmp_path):
    def peak(frames):
        (tmp_path / "raw.dat").write_bytes(b"\n".join(tracab_lines(match_lines(frames), 1000)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in provider_messages("tracab", [tmp_path])) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (tmp_path / "meta.json").write_text(tracab_meta((1000, 0)))
    assert peak(6000) < 1.2 * peak(1500)


def test_lines_are_the_same_however_the_blocks_fall():
    dice = random.Random(2)
    for _ in range(300):
        text = b"".join(dice.choices([b"a", b"bc", b"\n", b"\r\n", b"\r"], k=20)) + b"z"
        cuts, lines = sorted(dice.sample(range(len(text)), 6)), Lines()
        found = [
            line for a, b in zip([0, *cuts], [*cuts, None], strict=True) for line in lines.feed(text[a:b])
        ]
        assert [*found, lines.flush()] == text.splitlines()


def test_cdf_takes_its_pitch_names_and_colours_from_the_meta_file(tmp_path):
    frames = [frame | {"match": {"id": "m"}} for frame in real(100, 1)]
    for frame in frames:
        del frame["clock"]
        frame["ball_status"] = frame["frame_id"] < 150
    first = frames[0]["teams"]["home"]
    squad = [{"id": first["players"][0]["id"], "jersey_number": 4, "first_name": "Ada", "last_name": "Ek"}]
    meta = {
        "match": {"id": "m", "periods": [{"period": "first_half", "play_direction": "right_left"}]},
        "teams": {
            "home": {"id": first["id"], "name": "Rovers", "jersey_colour": "#AA0000", "players": squad}
        },
        "venue": {"pitch_length": 100, "pitch_width": 64},
    }
    (tmp_path / "meta.json").write_text(json.dumps(meta))
    (tmp_path / "tracking.jsonl").write_bytes(b"\n".join(map(encode, frames)))
    made = load("cdf", [tmp_path])
    home = made[0].teams.home
    assert (home.name, home.colour, home.players[0].name, home.players[0].number) == (
        "Rovers",
        "#aa0000",
        "Ada Ek",
        4,
    )
    assert made[0].ends_swapped
    assert [frame.timestamp for frame in made] == [frame["timestamp"] for frame in frames]
    sized = [frame | {"match": {"id": "m", "pitch_length": 100, "pitch_width": 64}} for frame in frames]
    expected = [(one.status, one.threat) for one in play(sized).valuations]
    assert [(one.status, one.threat) for one in Engine().process([*map(encode, made)]).valuations] == expected
    assert {"live", "dead_ball"} <= {status for status, _ in expected}


@pytest.mark.parametrize("files", ["sample/*_v0.2.0.json*", "v0.2.3/sample/*.json*", "v0.3.2/sample/*.json*"])
def test_the_standards_own_samples_convert(files):
    chosen = [path for path in CDF.glob(files) if path.name.startswith(("meta", "tracking"))]
    frames = load("cdf", chosen)
    assert frames[0].ball.status is True
    assert frames[0].teams.home.players[0].number in (1, 2)


def test_the_engine_follows_a_feed_that_turns_its_picture_round():
    frames = real(400)
    for frame in frames[200:]:
        frame["ends_swapped"] = not frame.get("ends_swapped", False)
        for thing in (frame["ball"], *frame["teams"]["home"]["players"], *frame["teams"]["away"]["players"]):
            thing["x"], thing["y"] = -thing["x"], -thing["y"]
        for team in frame["teams"].values():  # A partial view, which is slow to show a direction.
            team["players"] = sorted(team["players"], key=lambda p: abs(p["x"] - frame["ball"]["x"]))[:5]
    pairs = zip(play(real(400)).valuations[200:], play(frames).valuations[200:], strict=True)
    directions = [(a.direction, b.direction) for a, b in pairs if a.team and a.team == b.team]
    assert len(directions) > 100
    assert all(before == -after for before, after in directions)


def test_most_players_off_the_pitch_is_an_error(tmp_path):
    files = edited("tracab", tmp_path, lambda raw: re.sub(rb"(;[01],\d+,\d+,-?\d+)", rb"\g<1>00", raw))
    with pytest.raises(PitchpulseError, match="most players of the first_half are off"):
        load("tracab", files)
