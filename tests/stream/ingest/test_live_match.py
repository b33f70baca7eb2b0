"""No line, however it is damaged, may stop a live match or send the engine what it cannot read."""

import json
import random
import re
from itertools import islice

import pytest
from support.providers import paths
from support.scenes import real

from pitchpulse.errors import PitchpulseError
from pitchpulse.schema.codec import decode, encode, event_time
from pitchpulse.stream.ingest.match import LiveMatch
from pitchpulse.stream.ingest.sources import Login, source_of
from pitchpulse.tracking.providers import identify
from pitchpulse.tracking.sightings import Omissions

ODD = [
    b"null",
    b"NaN",
    b"nan",
    b"inf",
    b"-1e308",
    b"1e999",
    b"9" * 400,
    b"9" * 19,
    b"-7",
    b"0",
    b"",
    b"[]",
    b'"x"',
    b"\xff",
    b'"\\ud800"',
    b"true",
]


def lines_and_metadata(name):
    if name == "cdf":
        return [*map(encode, real(30))], []
    tracking, *metas = paths(name)[:: -1 if name == "metrica epts" else 1]
    if name == "tracab json":
        return [*map(encode, json.loads(tracking.read_bytes())["FrameData"])], metas
    return [*islice(filter(None, tracking.read_bytes().splitlines()), 30)], metas


@pytest.mark.parametrize(
    "name",
    ["tracab", "tracab json", "secondspectrum", "statsperform", "skillcorner", "pff", "metrica epts", "cdf"],
)
def test_damaged_lines_are_left_out_or_sent_well_formed(name):
    (lines, metas), dice, sent = lines_and_metadata(name), random.Random(name), 0
    delivery = identify(name.split()[0], metas, (105, 68), live=True)
    for _ in range(40):
        match = LiveMatch(delivery, None, Omissions())
        for line in lines:
            values = [*re.finditer(rb'(?<!")(?:-?\d[\d.]*|"[^"]*"(?!:))', line)]
            value = dice.choice(dice.choice([values[:6], values[-12:], values]))
            for message in match.take(line[: value.start()] + dice.choice(ODD) + line[value.end() :]):
                if message.kind == "frame":
                    sent += event_time(decode(message.value).timestamp) > 0
    assert sent > 20


@pytest.mark.parametrize(
    ("address", "header", "message"),
    [
        ("http://127.0.0.1/feed?key=hush", None, "the source must be"),
        ("tcp://user:hush@127.0.0.1", None, "the source must be"),
        ("tcp://127.0.0.1:1", "Key: hush", "only to ws://"),
        ("ws://127.0.0.1:1", "hush", "NAME: VALUE"),
        ("match.dat.gz", None, "use convert"),
    ],
)
def test_a_wrong_source_is_refused_without_its_secrets(address, header, message):
    with pytest.raises(PitchpulseError, match=message) as caught:
        source_of(address, Login.of([header or ""], None, None))
    assert "hush" not in str(caught.value)
