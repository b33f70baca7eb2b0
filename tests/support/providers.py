"""kloppy's samples of each provider's files, and longer feeds made of the Hawk-Eye frames."""

import json
from functools import cache

from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.schema.codec import decode
from pitchpulse.tracking.archive import read_chunks
from pitchpulse.tracking.convert import provider_messages
from pitchpulse.tracking.examples import hawkeye_lines, kloppy_files

FILES = kloppy_files()
SETS = {
    "metrica csv": "metrica_home.csv metrica_away.csv",
    "metrica epts": "epts_metrica_metadata.xml epts_metrica_tracking_with_empty_values.txt",
    "pff extra time": "pff_10517.jsonl pff_metadata_10517.json pff_rosters_10517.json",
    "pff": "pff_3812.jsonl pff_metadata_3812.json pff_rosters_3812.json",
    "secondspectrum": "second_spectrum_fake_data.jsonl second_spectrum_fake_metadata.xml "
    "second_spectrum_fake_metadata.json",
    "secondspectrum bom": "second_spectrum_fake_data_utf8sig.jsonl second_spectrum_fake_metadata.xml",
    "signality": "signality_p1_raw_data_subset.json signality_p2_raw_data_subset.json "
    "signality_meta_data.json signality_venue_information.json",
    "skillcorner": "skillcorner_v3_raw_data.jsonl skillcorner_meta_data.json",
    "sportec": "sportec_positional.xml sportec_meta.xml",
    "sportec referee": "sportec_positional_w_referee.xml sportec_meta.xml",
    "statsperform": "statsperform_tracking_ma25.txt statsperform_tracking_ma1.json",
    "statsperform xml": "statsperform_tracking_ma25.txt statsperform_tracking_ma1.xml",
    "tracab": "tracab_raw.dat tracab_meta.xml",
    "tracab json": "tracab_raw.json tracab_meta.json",
    "tracab no roster": "tracab_raw.dat tracab_meta_3.xml",
    "tracab flat": "tracab_raw.dat tracab_meta_4.xml",
}


def paths(name):
    return [FILES / file for file in SETS[name].split()]


def load(name, files, pitch_m=None, left_out=None):
    return list(provider_messages(name.split()[0], files, None, pitch_m, left_out))


@cache
def converted(name):
    return list(map(decode, hawkeye_lines(50))) if name == "hawkeye" else load(name, paths(name))


def edited(name, folder, edit, which=0):
    """The set's files, with one changed."""
    files = paths(name)
    changed = folder / files[which].name
    changed.write_bytes(edit(files[which].read_bytes()))
    return [changed if path == files[which] else path for path in files]


def convert(folder, *args):
    """Run the command, and return its messages and all that it said."""
    output = folder / "converted.jsonl"
    result = CliRunner().invoke(app, ["convert", *map(str, args), "-o", str(output)], catch_exceptions=False)
    return [decode(line) for chunk in read_chunks(str(output)) for line in chunk.lines], result.output


def tracab_meta(*spans, players=()):
    """With a (first, last) frame for each period, and (number, name) for the home players."""
    meta = {"GameID": 7, "FrameRate": 25, "PitchLongSide": 10500, "PitchShortSide": 6800}
    for number, (first, last) in enumerate(spans, 1):
        meta |= {f"Phase{number}StartFrame": first, f"Phase{number}EndFrame": last}
    listed = [{"PlayerID": 100 + number, "JerseyNo": number, "LastName": name} for number, name in players]
    return json.dumps(meta | {"HomeTeam": {"TeamID": 1, "ShortName": "Rovers", "Players": listed}})


def second_spectrum_lines(lines):
    for number, frame in enumerate(map(decode, lines)):
        turn = -1 if frame.ends_swapped else 1
        sides = {
            f"{side}Players": [
                {"playerId": one.id, "number": shirt, "xyz": [turn * one.x, turn * one.y, 0]}
                for shirt, one in enumerate(getattr(frame.teams, side).players, 1)
            ]
            for side in ("home", "away")
        }
        ball = frame.ball
        place = [0, 0, -10] if ball.x is None else [turn * ball.x, turn * ball.y, ball.z]
        period = 1 + (frame.period == "second_half")
        about = {"period": period, "frameIdx": number, "gameClock": frame.clock % 2700, "live": True}
        yield json.dumps(about | sides | {"ball": {"xyz": place}}).encode()


def epts_lines(lines, first_id):
    """As kloppy's Metrica sample lays them out."""
    for number, frame in enumerate(map(decode, lines), first_id):
        turn = -1 if frame.ends_swapped else 1
        things = [*frame.teams.home.players, *frame.teams.away.players, frame.ball]
        *players, ball = (f"{0.5 + turn * one.x / 105:.5f},{0.5 - turn * one.y / 68:.5f}" for one in things)
        yield f"{number}:{';'.join(f'{place},0,1.5' for place in players)}:{ball},NaN".encode()
