"""When shots were taken, which is what `threat` is learned from in match files."""

from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.codec import event_time
from ...schema.frames import PERIODS, SIDES
from ...spreadsheets import find_header, numbered_rows, plain_name

NEAR_PLAY_S = 60.0


class ShotTime(NamedTuple):
    line: int
    team: int
    """0 for home, 1 for away."""
    seconds: float | None
    frame_id: int | None
    period: int | None


class ShotTimes:
    """A CSV file of match, team (home or away), and timestamp or frame_id, with period if ids restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.matches: dict[str, list[ShotTime]] = {}
        with path.open(newline="", encoding="utf-8-sig") as file:
            try:
                self._read(file)
            except UnicodeError:
                raise PitchpulseError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
            except PitchpulseError as error:
                raise PitchpulseError(f"{path}, {error}") from None
        if not self.matches:
            raise PitchpulseError(f"{path} lists no shots")

    def _read(self, file: TextIO) -> None:
        header = find_header(file, {"match", "team", "timestamp", "frame_id"}.__contains__)
        rows = numbered_rows(file, header) if header else iter([(1, [])])
        line, names = next(rows)
        names = [*map(plain_name, names)]
        if not {"match", "team"} <= {*names} or not {"timestamp", "frame_id"} & {*names}:
            raise PitchpulseError(
                f"line {line}: the header must name the columns match, team, and timestamp or frame_id"
            )
        for line, row in rows:
            cells = {name: cell.strip().removesuffix(".0") for name, cell in zip(names, row, strict=True)}
            try:
                self.matches.setdefault(cells["match"], []).append(_shot(cells, line))
            except (ValueError, PitchpulseError) as error:
                raise PitchpulseError(f"line {line}: {error}") from None

    def placed(
        self, match: str, period: NDArray[np.int64], frame_id: NDArray[np.int64], seconds: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The team and event time of each of a match's shots, given the match's live frames."""
        times = []
        for shot in self.matches[match]:
            where = f"{self.path}, line {shot.line}"
            time = shot.seconds
            if shot.frame_id is not None:
                rows = np.flatnonzero((period == shot.period) | (shot.period is None))
                rows = rows[np.argsort(seconds[rows])]
                ids, steps = frame_id[rows], np.diff(frame_id[rows])
                if len(rows) < 2:
                    raise PitchpulseError(f"{where}: the match {match} has no play in that period")
                if (steps <= 0).any():
                    raise PitchpulseError(
                        f"{where}: the frame ids of the match {match} start again: add a period column"
                    )
                # The shot's own frame may not be live, so its time is counted from the nearest that is.
                nearest = np.abs(ids - float(shot.frame_id)).argmin()
                time = seconds[rows[nearest]] + (shot.frame_id - int(ids[nearest])) * np.median(
                    np.diff(seconds[rows]) / steps
                )
            if time is None or np.abs(seconds - time).min() > NEAR_PLAY_S:
                raise PitchpulseError(
                    f"{where}: no play of the match {match} is within a minute of this shot: "
                    "is it on the match file's clock?"
                )
            times.append(time)
        return np.array([shot.team for shot in self.matches[match]]), np.array(times)


def _shot(cells: dict[str, str], line: int) -> ShotTime:
    team, period, frame_id = (cells.get(name, "").lower() for name in ("team", "period", "frame_id"))
    if not cells.get("match"):
        raise ValueError("the match is missing")
    if team not in SIDES:
        raise ValueError(f"the team must be home or away, not {team!r}")
    if cells.get("timestamp"):
        return ShotTime(line, SIDES.index(team), event_time(cells["timestamp"]), None, None)
    periods = {name: index for index, word in enumerate(PERIODS) for name in (word, str(index + 1))}
    if period and period not in periods:
        raise ValueError(
            f"the period must be 1 to {len(PERIODS)} or one of {', '.join(PERIODS)}, not {period!r}"
        )
    if not frame_id.isdecimal() or len(frame_id) > 18:
        raise ValueError(f"a shot needs a timestamp, or a frame_id that is a whole number, not {frame_id!r}")
    return ShotTime(line, SIDES.index(team), None, int(frame_id), periods.get(period))
