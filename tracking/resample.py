"""A recorded match at another frame rate. It looks one frame ahead, so training must not use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot

from msgspec.structs import replace

from ..errors import PitchpulseError
from ..schema.codec import BadMessage, decode, encode, event_time, format_time
from ..schema.frames import Ball, Frame, Player, Team, Teams

MAX_FPS = 200
_MAX_BRIDGE_MS = 500
"""Frames further apart than this have a hole between them, which stays a hole."""
_MAX_MATCHES = 10_000
_PLAYER_SPEED_LIMIT, _BALL_SPEED_LIMIT = 15.0, 60.0


@dataclass(slots=True)
class _Cursor:
    frame: Frame
    time_ms: int
    origin_ms: int
    ticks: int
    """Frames written since `origin_ms`."""
    frame_id: int
    at_this_rate: bool | None = None
    """Whether the match has the wanted rate already. Its first step between frames decides."""


class Resampler:
    """Writes each match's frames on an even grid, numbered afresh.

    Other lines pass through untouched, and so does a match that has this rate already.
    """

    def __init__(self, fps: float) -> None:
        if not 1 <= fps <= MAX_FPS:
            raise PitchpulseError(f"the frame rate must be from 1 to {MAX_FPS}, not {fps:g}")
        self._step_ms = 1000 / fps
        self._cursors: dict[tuple[str, str | None], _Cursor] = {}

    def resample(self, numbers: Sequence[int], lines: list[bytes]) -> tuple[list[int], list[bytes]]:
        """New lines, each with the number of the line that it came from."""
        pairs = [(n, new) for n, line in zip(numbers, lines, strict=True) for new in self._lines_up_to(line)]
        return [n for n, _ in pairs], [line for _, line in pairs]

    def _lines_up_to(self, line: bytes) -> Iterator[bytes]:
        try:
            frame = decode(line)
            time_ms = round(event_time(frame.timestamp) * 1000) if isinstance(frame, Frame) else 0
        except BadMessage:
            yield line
            return
        if not isinstance(frame, Frame):
            yield line
            return
        key = (str(frame.match.id), frame.run)
        cursor = self._cursors.get(key)
        if (
            cursor
            and cursor.at_this_rate is None
            and 0 < time_ms - cursor.time_ms <= max(_MAX_BRIDGE_MS, self._step_ms)
        ):
            cursor.at_this_rate = abs(time_ms - cursor.time_ms - self._step_ms) < 1
        if cursor and cursor.at_this_rate:
            yield line
            return
        if cursor is None:
            if len(self._cursors) >= _MAX_MATCHES:
                del self._cursors[next(iter(self._cursors))]
            cursor = self._cursors[key] = _Cursor(frame, time_ms, time_ms, 0, frame.frame_id)
        elif frame.period != cursor.frame.period or abs(time_ms - cursor.time_ms) > _MAX_BRIDGE_MS:
            cursor.frame, cursor.time_ms, cursor.origin_ms, cursor.ticks = frame, time_ms, time_ms, 0
        elif time_ms <= cursor.time_ms:
            yield line  # Repeated or late: for the engine to drop and count.
            return
        span_ms = time_ms - cursor.time_ms
        while (due_ms := cursor.origin_ms + round(cursor.ticks * self._step_ms)) <= time_ms:
            new = replace(frame)
            if due_ms < time_ms:
                _move_back(new, cursor.frame, (time_ms - due_ms) / span_ms, span_ms / 1000)
            new.frame_id, new.timestamp = cursor.frame_id, format_time(due_ms / 1000)
            cursor.ticks += 1
            cursor.frame_id += 1
            yield encode(new)
        cursor.frame, cursor.time_ms = frame, time_ms


def _move_back(frame: Frame, before: Frame, share: float, span_s: float) -> None:
    """Move `frame` a `share` of the way back to `before`. What jumped or was not seen there stays put."""

    def between(now: Player | Ball, then: Player | Ball | None, limit: float) -> tuple[float | None, ...]:
        if then is None or now.x is None or now.y is None or then.x is None or then.y is None:
            return now.x, now.y
        dx, dy = then.x - now.x, then.y - now.y
        if not hypot(dx, dy) <= limit * span_s:
            return now.x, now.y
        return (now.x + share * dx + 0.005) // 0.01 / 100, (now.y + share * dy + 0.005) // 0.01 / 100

    def team(now: Team, then: Team) -> Team:
        earlier: dict[object, Player] = {
            player.id: player for player in then.players if player.id is not None
        }
        players = [replace(player) for player in now.players]
        for player in players:
            player.x, player.y = between(player, earlier.get(player.id), _PLAYER_SPEED_LIMIT)
        return Team(now.id, players, now.name, now.colour)

    frame.teams = Teams(team(frame.teams.home, before.teams.home), team(frame.teams.away, before.teams.away))
    frame.ball = ball = replace(frame.ball)
    if min(ball.z or 0, before.ball.z or 0) > -1:
        ball.x, ball.y = between(ball, before.ball, _BALL_SPEED_LIMIT)
    if frame.clock is not None:
        frame.clock = round(frame.clock - share * span_s, 3)
