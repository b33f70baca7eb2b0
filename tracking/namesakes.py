"""Telling apart matches that follow one another in a file under the same id."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..schema.codec import BadMessage, decode, encode, event_time
from ..schema.frames import PERIODS, Frame
from .archive import Chunk

_JUMP_S, _SETTLED_S = 60.0, 30.0


class _Seen(NamedTuple):
    period: int
    time_s: float
    teams: tuple[str, str]
    since_s: float
    """When this period was first seen."""


def with_namesakes_apart(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """The second match of an id gets the run "2", and so on, unless its frames have a run of their own.

    A match begins again where time jumps, and either the teams are others or a later period gives way to the
    first half. Only each chunk's last line is read, until that shows such a change.
    """
    seen: dict[str, _Seen] = {}
    runs: dict[str, str] = {}

    def begins_again(line: bytes, *, remember: bool) -> bool:
        with suppress(BadMessage):
            if isinstance(frame := decode(line), Frame) and frame.run is None:
                match, time_s = str(frame.match.id), event_time(frame.timestamp)
                teams = str(frame.teams.home.id), str(frame.teams.away.id)
                now, last = _Seen(PERIODS.index(frame.period), time_s, teams, time_s), seen.get(match)
                if last and abs(time_s - last.time_s) > _JUMP_S:
                    went_back = last.period > now.period == 0 and last.time_s - last.since_s > _SETTLED_S
                    if went_back or last.teams != teams:
                        if remember:
                            seen[match], runs[match] = now, str(int(runs.get(match, 1)) + 1)
                        return True
                seen[match] = (
                    now._replace(since_s=last.since_s) if last and last.period == now.period else now
                )
        return False

    for chunk in chunks:
        if not seen:
            begins_again(chunk.lines[0], remember=True)
        changes = begins_again(chunk.lines[-1], remember=False)
        if changes or runs:
            lines = []
            for line in chunk.lines:
                if changes:
                    begins_again(line, remember=True)
                lines.append(_in_run(line, runs))
            chunk = Chunk(chunk.numbers, lines)
        yield chunk


def _in_run(line: bytes, runs: dict[str, str]) -> bytes:
    with suppress(BadMessage):
        message = decode(line)
        if message.run is None and (run := runs.get(str(message.match.id))):
            message.run = run
            return encode(message)
    return line
