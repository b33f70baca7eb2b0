"""When each message of a match file is due. There is no clock and no Kafka here."""

import heapq
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from ...errors import PitchpulseError
from ...schema.codec import BadMessage, encode
from ...schema.frames import OFFICIAL_EVENTS, PERIODS, STOPS_OF_PLAY, Frame, Id, Marker, Match
from ...schema.lineups import LineUps, may_have_names
from ...schema.runs import Runs
from ...tracking import timeline
from ...tracking.archive import SAMPLE_FPS, SAMPLE_PATH, CutShort, read_chunks, require_undamaged
from ...tracking.resample import Resampler
from .outgoing import Line, Names, Outgoing, Stamper, fresh_run

LONGEST_WAIT_S = 3600.0
SKIPPED_GAP_S = 0.4
"""With `skip_gaps`, no wait is longer than this."""
_MAX_SURVEY_BYTES = 2**30


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """Which part of a file to play, and how."""

    fps: float | None = None
    start_s: float = 0
    """On the match clock, or from the first frame of a match that has no clock."""
    lead_in: bool = False
    """Give the earlier frames and official events too, as they are, with an `at_s` of minus infinity."""
    duration_s: float | None = None
    skip_gaps: bool = False


class _About(msgspec.Struct):
    id: Id


class _Header(msgspec.Struct):
    match: _About


class _Track:
    """The place of one run of one match in the schedule."""

    def __init__(self, run: Stamper, at_s: float) -> None:
        self.run = run
        self.timeline: Any = timeline.Timeline()
        self.at_s = at_s
        """When its last accepted frame was due. The next is counted from that, so that none drifts."""
        self.in_break = False
        self.jump: Line | None = None
        """A frame that the next has to confirm."""

    def place(self, line: Line) -> tuple[int, float]:
        """The timeline's verdict and, if the frame is accepted, the seconds from the last one to it."""
        frame, state = line.message, self.timeline
        assert isinstance(frame, Frame)
        frames, period, time_us, played_us = (
            state.frames,
            state.period,
            state.time_us,
            timeline.period_us(state),
        )
        clock_s, ball_x = (math.nan if number is None else number for number in (frame.clock, frame.ball.x))
        verdict = timeline.place(
            state, round(line.time_s * 1e6), PERIODS.index(frame.period), frame.frame_id, clock_s, ball_x
        )
        if frames == 0:
            return verdict, 0.0
        if state.period != period or (frames == 1 and verdict == timeline.RESUMED):
            return verdict, (state.time_us - time_us) / 1e6
        return verdict, (timeline.period_us(state) - played_us) / 1e6


class Schedule:
    """Iterate over it for a file's messages, in order. Each match in the file keeps its own clock.

    `on_problem` is told of each line that is left out.
    """

    def __init__(
        self,
        source: str,
        excerpt: Excerpt = Excerpt(),
        names: Names | None = None,
        on_problem: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.source = source
        self.line_number = 0
        self.last_line: int | None = None
        self.matches: set[str] = set()
        """This and `last_line` are known after `survey`."""
        self._path = str(SAMPLE_PATH) if source == "sample" else source
        self._excerpt, self._names, self._on_problem = excerpt, names or Names(), on_problem
        fps = SAMPLE_FPS if excerpt.fps is None and source == "sample" else excerpt.fps
        self._resampler = None if fps is None else Resampler(fps)
        self._tracks: Runs[_Track] = Runs()
        self._ends_at_line: dict[int, str] = {}
        self._now_s = 0.0

    def survey(self) -> None:
        """Skim the file for each match's last line, so that the match ends there and not with the file.

        A damaged file is refused here, before any of it has been sent.
        """
        size = os.stat(self._path).st_size
        if not os.path.isfile(self._path):
            return  # A pipe can be read only once.
        if size > _MAX_SURVEY_BYTES:
            return require_undamaged(Path(self._path))
        last_lines: dict[str, int] = {}
        header = msgspec.json.Decoder(_Header).decode
        with suppress(CutShort):
            for chunk in read_chunks(self._path):
                for number, raw in zip(*chunk, strict=True):
                    try:
                        last_lines[str(header(raw).match.id)] = number
                    except msgspec.DecodeError, ValueError, RecursionError:
                        with suppress(BadMessage):
                            last_lines[Line.read(raw).match] = number
                self.last_line = chunk.numbers[-1]
        self.matches = set(last_lines)
        self._ends_at_line = {number: match for match, number in last_lines.items()}

    def __iter__(self) -> Iterator[Outgoing]:
        duration_s = self._excerpt.duration_s
        for outgoing in self._messages():
            if duration_s is not None and outgoing.at_s >= duration_s:
                return
            yield outgoing

    def _messages(self) -> Iterator[Outgoing]:
        opening = _Opening(self._excerpt.start_s)
        usable = sent = False
        for line in self._lines():
            if line is not None:
                usable = True
                if admitted := opening.admit(line):
                    sent = True
                    for each in (*self._resampled(admitted), *opening.score_so_far(line.match)):
                        yield from self._place(each)
                elif self._excerpt.lead_in:
                    yield from self._lead_in(line)
            if (match := self._ends_at_line.get(self.line_number)) is not None:
                yield from self._end(match)
        for match in list(self._tracks.by_match):
            yield from self._end(match)
        if not sent:
            reason = "ends before --start" if usable else "has no usable frame"
            raise PitchpulseError(f"{self.source} {reason}")

    def _lines(self) -> Iterator[Line | None]:
        try:
            for chunk in read_chunks(self._path):
                for self.line_number, raw in zip(*chunk, strict=True):
                    try:
                        line = Line.read(raw)
                    except BadMessage as error:
                        line = None
                        self._on_problem(f"{self.source}:{self.line_number}: {error}")
                    yield line
        except CutShort as error:
            self._on_problem(str(error))

    def _resampled(self, line: Line) -> list[Line]:
        # A line at a time: a whole chunk would hold up the frames that fall due meanwhile.
        if self._resampler is None:
            return [line]
        lines = []
        for raw in self._resampler.resample([self.line_number], [line.raw])[1]:
            try:
                lines.append(Line.read(raw))
            except BadMessage as error:
                self._on_problem(f"{self.source}:{self.line_number}: {error}")
        return lines

    def _lead_in(self, line: Line) -> Iterator[Outgoing]:
        if isinstance(message := line.message, Frame):
            track = self._track_of(line.match, message.run)
            track.place(line)
            yield from track.run.frames(-math.inf, line)
        elif message.event in OFFICIAL_EVENTS:
            yield from self._track_of(line.match, message.run).run.markers(-math.inf, message)

    def _place(self, line: Line) -> Iterator[Outgoing]:
        message = line.message
        if isinstance(message, Marker):
            yield from self._pass_on(line.match, message)
            return
        track = self._track_of(line.match, message.run)
        period, (verdict, step_s) = track.timeline.period, track.place(line)
        jump, track.jump = track.jump, None
        if jump and verdict == timeline.RESUMED and _is_just_before(jump, line):
            yield from self._advance(track, jump, period, step_s - (line.time_s - jump.time_s))
            yield from self._advance(track, line, None, line.time_s - jump.time_s)
            return
        if jump:  # A wild timestamp: the engine must see it, but nothing waits for it.
            yield from track.run.frames(self._now_s, jump)
        if verdict == timeline.UNCONFIRMED:
            track.jump = line
        elif verdict == timeline.LATE:
            yield from track.run.frames(self._now_s, line)
        else:
            yield from self._advance(track, line, None, step_s)

    def _track_of(self, match: str, run: str | None) -> _Track:
        return self._tracks.get(match, run) or self._tracks.put(
            match, run, _Track(Stamper(self._names.of(match), fresh_run()), self._now_s)
        )

    def _advance(self, track: _Track, line: Line, period: int | None, step_s: float) -> Iterator[Outgoing]:
        """`period` is the one that the match was in, if the frame may have left it."""
        assert isinstance(line.message, Frame)
        if period is not None and PERIODS.index(line.message.period) > period and not track.in_break:
            yield from track.run.markers(self._now_s, Marker("period_end", line.message.match))
        longest_s = SKIPPED_GAP_S if self._excerpt.skip_gaps else LONGEST_WAIT_S
        track.at_s, track.in_break = track.at_s + step_s, False
        if step_s < 0 or track.at_s - self._now_s > longest_s:
            track.at_s = self._now_s + SKIPPED_GAP_S
        self._now_s = max(self._now_s, round(track.at_s, 6))
        yield from track.run.frames(self._now_s, line)

    def _pass_on(self, match: str, marker: Marker) -> Iterator[Outgoing]:
        if match not in self._tracks.by_match:
            yield from self._names.passed_on(self._now_s, marker)
        for track in self._tracks.mark(marker):
            yield from self._mark(track, marker)

    def _end(self, match: str) -> Iterator[Outgoing]:
        for track in self._tracks.mark(end := Marker("match_end", Match(match))):
            yield from self._mark(track, end)

    def _mark(self, track: _Track, marker: Marker) -> Iterator[Outgoing]:
        if track.jump:
            yield from track.run.frames(self._now_s, track.jump)
        track.jump, track.in_break = None, track.in_break or marker.event in STOPS_OF_PLAY
        yield from track.run.markers(self._now_s, marker)


def _is_just_before(jump: Line, line: Line) -> bool:
    assert isinstance(jump.message, Frame) and isinstance(line.message, Frame)
    return (
        jump.message.period == line.message.period and 0 < line.time_s - jump.time_s <= timeline.GAP_US / 1e6
    )


def together(schedules: Iterable[Schedule]) -> Iterator[Outgoing]:
    """Several files at once, as on match day. Surveyed files that share a match play one after another."""
    lanes: list[list[Schedule]] = []
    for schedule in schedules:
        lane = next((lane for lane in lanes if any(schedule.matches & other.matches for other in lane)), None)
        if lane is None:
            lanes.append(lane := [])
        lane.append(schedule)
    return heapq.merge(*map(_in_turn, lanes), key=attrgetter("at_s"))


def _in_turn(schedules: list[Schedule]) -> Iterator[Outgoing]:
    start_s = at_s = 0.0
    for schedule in schedules:
        for outgoing in schedule:
            at_s = start_s + outgoing.at_s
            yield outgoing._replace(at_s=at_s) if start_s else outgoing
        start_s = at_s + SKIPPED_GAP_S


class _Opening:
    """Leaves out what comes before the start, but keeps the score, and the line-ups that few frames carry."""

    def __init__(self, start_s: float) -> None:
        self._start_s = start_s
        self._first_s: dict[str, float] = {}
        self._line_ups: defaultdict[str, LineUps] = defaultdict(LineUps)
        self._scores: dict[str, Marker] = {}
        self._begun: set[str] = set()

    def score_so_far(self, match: str) -> list[Line]:
        """Once, after the match's first frame."""
        return [Line.read(encode(self._scores.pop(match)))] if match in self._scores else []

    def _keep_score(self, match: str, marker: Marker) -> None:
        before = self._scores.get(match)
        home, away = (before.home or 0, before.away or 0) if before else (0, 0)
        if marker.event == "goal":
            home, away = home + (marker.team == "home"), away + (marker.team == "away")
        elif marker.event == "score":
            home, away = marker.home, marker.away
        else:
            return
        self._scores[match] = Marker("score", marker.match, marker.run, home=home, away=away)

    def admit(self, line: Line) -> Line | None:
        frame = line.message
        if not self._start_s or line.match in self._begun:
            return line
        if not isinstance(frame, Frame):
            return self._keep_score(line.match, frame)
        elapsed_s = line.time_s - self._first_s.setdefault(line.match, line.time_s)
        self._line_ups[line.match].learn(frame)
        if (elapsed_s if frame.clock is None else frame.clock) < self._start_s:
            return None
        self._begun.add(line.match)
        self._line_ups.pop(line.match).fill_in(frame)
        named = encode(frame)
        return line._replace(raw=named) if may_have_names(named) else line
