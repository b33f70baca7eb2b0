"""Metrica's CSV files, one for each team: 0 to 1 from the top left corner, with y running down."""

import csv
import heapq
import re
from collections.abc import Iterator
from itertools import groupby
from math import nan
from pathlib import Path
from typing import NamedTuple

from ...errors import PitchpulseError
from ...schema.pitch import STANDARD_PITCH_M
from ...spreadsheets import find_header, plain_name
from ..sightings import AWAY, HOME, LeftOut, Omissions, Sheet, Sighting, Spot
from . import epts
from .files import read_blocks
from .layouts import Files, Layout, Role, period_index
from .records import lines_of

_MOST_OTHER_BALLS = 100


class _Row(NamedTuple):
    period: int
    frame_id: int
    side: int
    time_s: float
    spots: list[Spot]
    ball: tuple[float, float, None] | None


def _rows(path: Path, side: int, sheet: Sheet, left_out: Omissions) -> Iterator[_Row]:
    lines = (line.decode("latin-1") for line in lines_of(read_blocks(path, left_out)))
    header = find_header(lines, ("period", "frame").__contains__)
    names = [*map(plain_name, header.line.split(header.separator))] if header else []
    if not header or "ball" not in names or "time_s" not in names:
        raise PitchpulseError(f"{path} has no header row of Period, Frame, Time [s], the players and Ball")
    period_at, frame_at, time_at, ball_at = map(names.index, ("period", "frame", "time_s", "ball"))
    squad, (length_m, width_m) = sheet.squads[side], sheet.pitch_m or STANDARD_PITCH_M
    players = [
        (squad.numbered[int(found[1])], at)
        for at, name in enumerate(names)
        if (found := re.fullmatch(r"player_?(\d+)", name))
    ]
    pairs = [*(at for _, at in players), ball_at]
    if any(names[at + 1 : at + 2] not in ([], [""]) and "unnamed" not in names[at + 1] for at in pairs):
        raise PitchpulseError(f"in {path}, each player's x must be followed by a y, in a column with no name")
    used = {period_at, frame_at, time_at, *pairs, *(at + 1 for at in pairs)}
    for number, line in enumerate(lines, header.row + 1):
        try:
            cells = next(csv.reader([line], delimiter=header.separator, skipinitialspace=True), [])
            if not "".join(cells).strip():
                continue
            numbers = [
                float(cell.replace(",", ".").strip() or nan) if at in used else nan
                for at, cell in enumerate(cells)
            ]
            # A spreadsheet may drop empty cells at the end, but only a cut leaves half of a position.
            numbers += [nan] * (ball_at + 2 - len(numbers)) * (len(numbers) == ball_at)
            x, y = numbers[ball_at], numbers[ball_at + 1]
            yield _Row(
                int(numbers[period_at]),
                int(numbers[frame_at]),
                side,
                round(numbers[time_at] * 1e6) / 1e6,
                [
                    (who, (numbers[at] - 0.5) * length_m, (0.5 - numbers[at + 1]) * width_m)
                    for who, at in players
                ],
                ((x - 0.5) * length_m, (0.5 - y) * width_m, None) if x == x and y == y else None,
            )
        except ValueError, IndexError, OverflowError, csv.Error:
            left_out.bad(f"{path}, line {number}", "it is not a whole row of numbers")


def _read(files: Files, sheet: Sheet, left_out: Omissions) -> Iterator[Sighting]:
    teams = (_rows(files[role][0], side, sheet, left_out) for side, role in enumerate(("home", "away")))
    kick_offs_s, frames, other_balls = {1: 0.0}, 0, 0
    for _, group in groupby(heapq.merge(*teams, key=lambda row: row[:2]), lambda row: row[:2]):
        rows = {row.side: row for row in group}
        try:
            if len(rows) < 2:
                raise LeftOut("frames that only one team's file has")
            home, away = rows[HOME], rows[AWAY]
            period = period_index(home.period)
        except LeftOut as why:
            left_out.add(str(why))
            continue
        frames += 1
        other_balls += bool(home.ball and away.ball and abs(home.ball[0] - away.ball[0]) > 1)
        if other_balls > _MOST_OTHER_BALLS:
            break
        kick_off_s = kick_offs_s.setdefault(home.period, home.time_s)
        seconds, ball = home.time_s - kick_off_s, home.ball or away.ball
        yield Sighting(home.frame_id, period, seconds, home.spots, away.spots, ball, kick_off_s=kick_off_s)
    if other_balls > min(frames / 2, _MOST_OTHER_BALLS):
        raise PitchpulseError("the home and away files disagree about the ball: are they of one match?")


LAYOUTS = (
    Layout(
        tuple(Role(side, rb'(?i)[,;\t|] *"?%s *"? *[,;\t|]' % side.encode()) for side in ("home", "away")),
        "the home and the away team's CSV files",
        lambda files: Sheet(),
        read=_read,
        states_pitch=False,
    ),
    *epts.LAYOUTS,
)
