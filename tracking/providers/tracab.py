"""Tracab: text (.dat) or JSON, in centimetres, with frames that have a number but no time."""

import re
from math import nan

import msgspec
from msgspec import Struct

from ..sightings import AWAY, HOME, Omissions, Sheet, Sighting, Span, Squad
from .layouts import TRACKING, BadLine, Decoder, Files, Layout, Role, Words, json_reader
from .metadata import Node, pitch_of, read_metadata
from .periods import PeriodFinder

_HOME_TEAM, _AWAY_TEAM = 1, 0
"""Any other is an official or an unused slot."""
_HOLDERS = Words[int | None]({"H": HOME, "A": AWAY})
_IN_PLAY = Words[bool | None]({"Alive": True, "Dead": False})


class _Target(Struct, array_like=True, gc=False):
    team: int
    track: int
    number: int
    x: float
    y: float


class _JsonTarget(
    Struct, rename={"team": "Team", "number": "JerseyNumber", "x": "X", "y": "Y"}, kw_only=True, gc=False
):
    team: int
    number: int | None = None
    x: float | None = None
    y: float | None = None


class _JsonBall(Struct, rename="pascal", gc=False):
    x: float | None = None
    y: float | None = None
    z: float | None = None
    ball_owning_team: str | None = None
    ball_status: str | None = None


class _JsonFrame(Struct, rename="pascal", gc=False):
    frame_count: int
    player_positions: list[_JsonTarget] | None = None
    ball_position: list[_JsonBall] | None = None


_targets = msgspec.json.Decoder(list[_Target]).decode
_json_frame = json_reader(_JsonFrame, "a Tracab frame")


class TracabDecoder(Decoder):
    whole = re.compile(rb".*:.*;:$|\{.*\}$")
    keys = rb"FrameCount|GameRunning|Phase|PlayerPositions|BallPosition"

    def __init__(self, sheet: Sheet, left_out: Omissions) -> None:
        self._periods = PeriodFinder()
        super().__init__(sheet, left_out)

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._periods.use(sheet)

    def decode(self, record: bytes) -> Sighting:
        seen, targets = _from_json(record) if record.startswith(b"{") else _from_text(record)
        home, away = self.sheet.squads
        seen.home, seen.away = (
            [
                (numbered[one.number] if one.number > 0 else unnamed[one.track], one.x, one.y)
                for one in targets
                if one.team == team
            ]
            for team, numbered, unnamed in (
                (_HOME_TEAM, home.numbered, home.unnamed),
                (_AWAY_TEAM, away.numbered, away.unnamed),
            )
        )
        return self._periods.place(seen)


def _from_text(record: bytes) -> tuple[Sighting, list[_Target]]:
    try:
        frame_id, listed, balls, *closed = record.split(b":")
        seen = Sighting(int(frame_id), 0, 0.0, [], [], None, unit_m=0.01)
        if ball := balls.partition(b";")[0]:
            x, y, z, _, holder, status, *_ = ball.decode().split(",")
            seen.ball, seen.holder = (float(x), float(y), float(z)), _HOLDERS[holder]
            seen.in_play = _IN_PLAY[status]
        if (not closed and seen.in_play is None) or any(closed):
            raise ValueError
        listed = listed.rstrip(b";")
        try:  # As JSON, which is many times quicker than a float at a time.
            return seen, _targets(b"[[%s]]" % listed.replace(b";", b"],[")) if listed else []
        except msgspec.DecodeError:
            rows = (row.split(b",") for row in listed.split(b";"))
            return seen, [
                _Target(int(team), int(track), int(number), float(x or nan), float(y or nan))
                for team, track, number, x, y, *_ in rows
            ]
    except ValueError:
        raise BadLine("not a whole Tracab line, FRAME:PLAYERS:BALL:") from None


def _from_json(record: bytes) -> tuple[Sighting, list[_Target]]:
    frame = _json_frame(record)
    seen = Sighting(frame.frame_count, 0, 0.0, [], [], None, unit_m=0.01)
    for ball in (frame.ball_position or [])[:1]:
        seen.ball = None if ball.x is None or ball.y is None else (ball.x, ball.y, ball.z)
        seen.holder = _HOLDERS[ball.ball_owning_team]
        seen.in_play = _IN_PLAY[ball.ball_status]
    return seen, [
        _Target(one.team, track, one.number or 0, one.x, one.y)
        for track, one in enumerate(frame.player_positions or ())
        if one.x is not None and one.y is not None
    ]


def match_element(meta: Node) -> Sheet:
    """The <match> element, which Opta and Second Spectrum also write."""
    match = meta.find("match")
    return Sheet(
        match.get("iid").text,
        pitch_m=pitch_of(match.get("fpitchxsizemeters").number, match.get("fpitchysizemeters").number),
        kick_off_s=match.get("dtdate").time_s,
        fps=match.get("iframeratefps").number,
        periods=spans(
            {
                (period.get("iid").whole or 0) - 1: (period.get("istartframe"), period.get("iendframe"))
                for period in match.get("period").items()
            }
        ),
    )


def spans(stated: dict[int, tuple[Node, Node]]) -> dict[int, Span]:
    """A period that has yet to start, or to end, has a 0 there."""
    found = {}
    for period, (start, end) in stated.items():
        first, last = start.whole or 0, end.whole or 0
        if 0 <= period < 5 and (first > 0 or (last > 0 and period == 0)):
            found[period] = Span(first, last if last > first else None)
    return found


def _squad(side: int, team: Node) -> Squad:
    squad = Squad(side, team.get("teamid", "id").text, team.get("shortname", "longname", "name").text)
    for player in team.get("players").each("playerid", "jerseyno"):
        keeper = "G" in (player.get("startingposition").text, player.get("currentposition").text)
        squad.add([player.get("playerid").text], player.get("jerseyno").whole, player.full_name, keeper)
    return squad


def _sheet(files: Files) -> Sheet:
    meta = read_metadata(*files["metadata"])
    nested = match_element(meta)
    phases = {n: (meta.find(f"phase{n + 1}startframe"), meta.find(f"phase{n + 1}endframe")) for n in range(5)}
    return Sheet(
        nested.match_id or meta.find("gameid").text,
        (_squad(HOME, meta.find("hometeam")), _squad(AWAY, meta.find("awayteam"))),
        nested.pitch_m or pitch_of(meta.find("pitchlongside").number, meta.find("pitchshortside").number),
        nested.kick_off_s or meta.find("kickoff").time_s,
        nested.fps or meta.find("framerate").number,
        nested.periods or spans(phases),
    )


LAYOUTS = (
    Layout(
        (
            Role(TRACKING, rb'(?m)(?:^|\r)\d+:-?\d+,|"FrameData"|"PlayerPositions"'),
            Role("metadata", rb"(?i)iFrameRateFps|fPitchXSize|PitchLongSide|StartFrame\b|<TracabMetaData"),
        ),
        "the metadata (XML or JSON) and the tracking file (.dat or JSON)",
        _sheet,
        TracabDecoder,
    ),
)
