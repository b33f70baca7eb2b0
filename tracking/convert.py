"""Recordings and kloppy datasets to frames and match files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from isal import igzip
from kloppy.domain import TrackingDataset
from numpy.typing import NDArray

from ..errors import PitchpulseError
from ..files import whole_file
from ..schema.frames import KICK_OFF_CLOCK_S, MAX_ID_LENGTH, PERIODS, Ball, Frame, Match, Player, Team, Teams
from ..schema.pitch import STANDARD_PITCH_M
from .recording import UNKNOWN, Recording, from_dataset

NAMES_EVERY_MS = 10_000
OFF_PITCH_M = 8.0
"""Anything further outside the lines is a parked slot or a stray detection."""
UNDATED = datetime(2000, 1, 1, 12, tzinfo=UTC)
SHORTEST_BREAK_MS = 30_000
ASSUMED_BREAK_MS = 15 * 60_000
BLOCK = 1000


def dataset_frames(dataset: TrackingDataset, match_id: str | None = None) -> Iterator[Frame]:
    """The frames of a kloppy dataset, loaded in its provider's or kloppy's default coordinates."""
    return recording_frames(from_dataset(dataset), match_id)


def write_match(frames: Iterable[Frame], path: Path) -> int:
    """Write a match file, gzipped if its name ends in .gz, and return the number of frames."""
    encoder, frames, count = msgspec.json.Encoder(), iter(frames), 0
    with whole_file(path) as scratch, scratch.open("wb") as plain:
        # With no name or time in the header, the same input gives the same bytes.
        out = igzip.IGzipFile("", "wb", 2, plain, mtime=0) if path.suffix.lower() == ".gz" else plain
        with out:
            while block := list(islice(frames, BLOCK)):
                out.write(encoder.encode_lines(block))
                count += len(block)
    return count


def recording_frames(recording: Recording, match_id: str | None = None) -> Iterator[Frame]:
    """Frames in order of time, home attacking +x. Repeated frames and off-pitch objects are left out."""
    match_id = match_id or recording.match_id or "match"
    if len(match_id) > MAX_ID_LENGTH:
        raise PitchpulseError(f"the match id is longer than {MAX_ID_LENGTH} characters")
    recording = _tidied(recording)
    table = recording.frames
    swapped = _ends_swapped(recording)
    turn = np.where(swapped, -1.0, 1.0)
    times_ms = _times_ms(recording)
    stamps = np.datetime_as_string(times_ms.astype("datetime64[ms]"), timezone="UTC").tolist()
    kick_off_clocks = np.array([KICK_OFF_CLOCK_S[period] for period in PERIODS])
    clocks = np.round(kick_off_clocks[table["period"]] + table["seconds"], 3).tolist()
    balls = _centimetres(table["ball"] * np.stack([turn, turn, np.ones_like(turn)], axis=1))
    balls = np.where(np.isnan(balls), np.array(None), balls).tolist()

    sides = np.array([person.side for person in recording.people], np.int8)[recording.spots["person"]]
    frame_of_spot = np.repeat(np.arange(len(table)), table["players"])
    away_counts = np.bincount(frame_of_spot, sides, len(table)).astype(int)
    stops = np.cumsum(table["players"])
    xs = _centimetres(recording.spots["x"] * turn[frame_of_spot])
    ys = _centimetres(recording.spots["y"] * turn[frame_of_spot])
    persons = recording.spots["person"]
    ids, _, keepers, names, numbers = (
        np.array(column, object) for column in zip(*recording.people, strict=True)
    )

    home, away = recording.clubs
    match = Match(match_id) if recording.pitch_m == STANDARD_PITCH_M else Match(match_id, *recording.pitch_m)
    status = {UNKNOWN: None, 0: False, 1: True}
    owner = {UNKNOWN: None, 0: home.id, 1: away.id}
    named_at_ms = -np.inf
    firsts = set(frame_of_spot[np.unique(persons, return_index=True)[1]].tolist())
    columns = (table["frame_id"], table["period"], table["in_play"], table["possession"], table["players"])
    rows = zip(
        *(column.tolist() for column in (*columns, stops, away_counts, swapped, times_ms)), strict=True
    )
    for row, (frame_id, period, in_play, possession, count, stop, away_count, turned, ms) in enumerate(rows):
        spots = slice(stop - count, stop)
        who = persons[spots]
        fields = [ids[who].tolist(), xs[spots].tolist(), ys[spots].tolist(), keepers[who].tolist()]
        named = ms - named_at_ms >= NAMES_EVERY_MS or row in firsts
        if named:
            named_at_ms = ms
            fields += [names[who].tolist(), numbers[who].tolist()]
        players = list(map(Player, *fields, strict=False))
        split = count - away_count
        teams = Teams(Team(home.id, players[:split]), Team(away.id, players[split:]))
        if named:
            teams.home.name, teams.home.colour = home.name, home.colour
            teams.away.name, teams.away.colour = away.name, away.colour
        x, y, z = balls[row]
        ball = Ball(x, y, z, status[in_play], owner[possession])
        yield Frame(frame_id, stamps[row], PERIODS[period], match, teams, ball, clocks[row], turned)


def _centimetres(metres: NDArray[np.floating]) -> NDArray[np.float64]:
    # Adding zero turns -0.0 into 0.0.
    return np.round(metres.astype(np.float64), 2) + 0.0


def _tidied(recording: Recording) -> Recording:
    """Sort frames by time and players by side. Drop repeats, and what is not on or near the pitch."""
    table, spots = recording.frames.copy(), recording.spots
    if not len(spots):
        raise PitchpulseError("the files hold no frame with players inside a period of the match")
    length, width = recording.pitch_m
    if length <= width:
        raise PitchpulseError(
            f"the pitch is given as {length:g} m long and {width:g} m wide: are they swapped?"
        )
    reach_x, reach_y = length / 2 + OFF_PITCH_M, width / 2 + OFF_PITCH_M
    near = (np.abs(spots["x"]) <= reach_x) & (np.abs(spots["y"]) <= reach_y)
    period_of_spot = np.repeat(table["period"], table["players"])
    astray = np.bincount(period_of_spot, np.isfinite(spots["x"]) & ~near) > np.bincount(period_of_spot, near)
    if astray.any():
        raise PitchpulseError(
            f"most players of the {PERIODS[astray.argmax()]} are off the {length:g} x {width:g} m pitch: "
            "check its size and the unit of the coordinates"
        )
    ball = table["ball"]
    # Second Spectrum sends a lost ball as (0, 0, -10).
    ball[~((np.abs(ball[:, 0]) <= reach_x) & (np.abs(ball[:, 1]) <= reach_y)) | (ball[:, 2] < -1)] = np.nan

    moment = table["period"].astype(np.int64) * 2**40 + np.round(table["seconds"] * 1000).astype(np.int64)
    _, kept = np.unique(moment, return_index=True)
    place = np.full(len(table), -1, np.int32)
    place[kept] = np.arange(len(kept))
    place_of_spot = np.repeat(place, table["players"])
    used = near & (place_of_spot >= 0)
    spots, place_of_spot = spots[used], place_of_spot[used]
    sides = np.array([person.side for person in recording.people], np.int8)
    spots = spots[np.argsort(place_of_spot * 2 + sides[spots["person"]], kind="stable")]
    table = table[kept]
    table["players"] = np.bincount(place_of_spot, minlength=len(kept))
    return replace(recording, frames=table, spots=spots)


def _ends_swapped(recording: Recording) -> NDArray[np.bool_]:
    """For each frame, whether home really attacks -x. Over a period, a team stands nearer its own goal."""
    table, spots = recording.frames, recording.spots
    sides = np.array([person.side for person in recording.people], np.int8)[spots["person"]]
    cell = np.repeat(np.arange(len(table)) * 2, table["players"]) + sides
    counts = np.bincount(cell, minlength=2 * len(table)).reshape(-1, 2)
    mean_x = np.bincount(cell, spots["x"], 2 * len(table)).reshape(-1, 2) / np.maximum(counts, 1)
    home_lead = np.where(counts.all(axis=1), mean_x[:, 0] - mean_x[:, 1], 0)
    swapped = np.bincount(table["period"], home_lead, len(PERIODS)) > 0
    swapped[PERIODS.index("shootout")] = False
    return swapped[table["period"]]


def _times_ms(recording: Recording) -> NDArray[np.int64]:
    """Epoch times: the provider's where they make sense, else with a break put between the periods."""
    table = recording.frames
    times = np.round(table["seconds"] * 1000).astype(np.int64)
    last_ms = None
    for period in np.unique(table["period"]).tolist():
        rows = table["period"] == period
        kick_off = recording.kick_offs.get(period, UNDATED)
        start_ms = round((kick_off if kick_off.year > 1970 else UNDATED).timestamp() * 1000)
        first_ms = int(times[rows][0])
        if last_ms is not None and start_ms + first_ms < last_ms + SHORTEST_BREAK_MS:
            start_ms = last_ms + ASSUMED_BREAK_MS - min(first_ms, 0)
        times[rows] += start_ms
        last_ms = int(times[rows][-1])
    return times
