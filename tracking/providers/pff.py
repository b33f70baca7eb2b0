"""PFF: JSON lines. Whether the ball is in play, and whose it is, follows from the events on some frames."""

import re
from datetime import UTC, datetime

from msgspec import Struct, field

from ...schema.frames import SIDES
from ..sightings import AWAY, HOME, Sheet, Sighting, Squad
from .files import read_head
from .layouts import TRACKING, Decoder, Files, Layout, Role, json_reader, period_index, require_same_match
from .metadata import Node, pitch_of, read_metadata

_IN_PLAY = {"OUT": False, "END": False, "OTB": True} | {
    f"{nth}KICKOFF": True for nth in ("FIRST", "SECOND", "THIRD", "FOURTH")
}


class _Thing(Struct, rename="camel", gc=False):
    jersey_num: int | None = None
    x: float | None = None
    y: float | None = None
    z: float | None = None


class _Event(Struct, gc=False):
    game_event_type: str | None = None
    home_ball: bool | None = None


class _Frame(Struct, rename="camel", gc=False):
    frame_num: int
    period: int | None = None
    period_elapsed_time: float | None = None
    video_time_ms: float | None = None
    game_ref_id: int | None = None
    home_players: list[_Thing] | None = None
    away_players: list[_Thing] | None = None
    home_players_smoothed: list[_Thing] | None = None
    away_players_smoothed: list[_Thing] | None = None
    balls: list[_Thing] | None = None
    balls_smoothed: _Thing | list[_Thing] | None = None
    game_event: _Event | None = field(default=None, name="game_event")


_frame = json_reader(_Frame, "a PFF frame")


class PffDecoder(Decoder):
    keys = rb"version|gameRefId|frameNum|videoTimeMs|generatedTime"
    _in_play: bool | None = None
    _holder: int | None = None
    _smoothed = False

    def decode(self, record: bytes) -> Sighting:
        frame = _frame(record)
        require_same_match(self.sheet.match_id, (frame.game_ref_id and str(frame.game_ref_id)) or None)
        if event := frame.game_event:
            self._in_play = _IN_PLAY.get(event.game_event_type or "", self._in_play)
            self._holder = self._holder if event.home_ball is None else HOME if event.home_ball else AWAY
        seconds = frame.period_elapsed_time
        period = period_index(None if seconds is None else frame.period)
        assert seconds is not None
        # The raw positions serve for a feed that has no others. The two can be metres apart.
        smoothed = self._smoothed = self._smoothed or bool(frame.home_players_smoothed)
        listed = (
            (frame.home_players_smoothed, frame.away_players_smoothed)
            if smoothed
            else (frame.home_players, frame.away_players)
        )
        home, away = (
            [
                (squad.unnamed[n] if one.jersey_num is None else squad.numbered[one.jersey_num], one.x, one.y)
                for n, one in enumerate(players or ())
                if one.x is not None and one.y is not None
            ]
            for squad, players in zip(self.sheet.squads, listed, strict=True)
        )
        seen = Sighting(frame.frame_num, period, seconds, home, away, None, self._in_play, self._holder)
        balls = frame.balls_smoothed if smoothed else frame.balls
        for ball in balls[:1] if isinstance(balls, list) else [balls] if balls else []:
            seen.ball = None if ball.x is None or ball.y is None else (ball.x, ball.y, ball.z)
        seen.kick_off_s = None if frame.video_time_ms is None else frame.video_time_ms / 1000 - seconds
        return seen


def _pitch(match: Node) -> tuple[float, float] | None:
    """A stadium lists each pitch that it has had."""
    played_s = match.get("date").time_s or datetime.max.replace(tzinfo=UTC).timestamp()
    pitches = sorted(match.each("length"), key=lambda pitch: pitch.get("startdate").time_s or 0)
    laid = [pitch for pitch in pitches if (pitch.get("startdate").time_s or 0) <= played_s] or pitches
    if laid:
        return pitch_of(laid[-1].get("length").number, laid[-1].get("width").number)
    return pitch_of(match.find("pitchlength").number, match.find("pitchwidth").number)


def _sheet(files: Files) -> Sheet:
    matches = [*read_metadata(*files["metadata"]).each("hometeam", "stadium")] or [Node()]
    # One file may describe a whole tournament.
    heads = b"".join(map(read_head, files.get(TRACKING, [])))
    tracked = [found.decode() for found in re.findall(rb'"gameRefId":\s*"?(\d+)', heads)[:1]]
    match = next((one for one in matches if one.get("id").text in tracked), matches[0])
    home, away = (
        Squad(
            side,
            match.get(f"{word}team").get("id").text,
            match.get(f"{word}team").get("name").text,
            match.get(f"{word}teamkit").get("primarycolor").text,
        )
        for side, word in enumerate(SIDES)
    )
    for entry in read_metadata(*files["roster"]).each("shirtnumber"):
        player, team = entry.get("player"), entry.get("team")
        for squad in (home, away):
            if team.get("id").text == squad.id or (squad.name and team.get("name").text == squad.name):
                name = player.get("nickname").text or player.full_name
                keeper = entry.get("positiongrouptype").text == "GK"
                squad.add([player.get("id").text], entry.get("shirtnumber").whole, name, keeper)
    return Sheet(match.get("id").text, (home, away), _pitch(match), match.get("date").time_s)


LAYOUTS = (
    Layout(
        (
            Role(TRACKING, rb'"frameNum"'),
            Role("roster", rb'"shirtNumber"', optional=True),
            Role("metadata", rb'"stadium"|"homeTeam"', optional=True),
        ),
        "the tracking JSONL and the metadata JSON, and takes the roster JSON",
        _sheet,
        PffDecoder,
    ),
)
