"""A kloppy tracking dataset as plain arrays in metres, without the values that kloppy makes up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from math import nan
from typing import Any, NamedTuple

import numpy as np
from kloppy import domain as kloppy
from numpy.typing import NDArray

from ..errors import PitchpulseError
from ..schema.frames import PERIODS
from ..schema.pitch import STANDARD_PITCH_M

GOAL_HEIGHT_M = 2.44
UNKNOWN = -1

FRAME = np.dtype(
    [
        ("frame_id", np.int64),
        ("period", np.int8),  # Index into PERIODS.
        ("seconds", np.float64),  # Since the period's kick-off.
        ("ball", np.float64, 3),  # NaN where unknown.
        ("in_play", np.int8),  # 1, 0 or UNKNOWN.
        ("possession", np.int8),  # 0 home, 1 away or UNKNOWN.
        ("players", np.int32),  # How many rows of `spots` belong to this frame.
    ]
)
SPOT = np.dtype([("person", np.int32), ("x", np.float32), ("y", np.float32)])


class Person(NamedTuple):
    id: str
    side: int
    keeper: bool
    name: str | None
    number: int | None


class Club(NamedTuple):
    id: str
    name: str | None
    colour: str | None = None


@dataclass(frozen=True)
class Recording:
    """A match at its real ends: metres from the centre spot, +y away from the main camera."""

    match_id: str | None
    clubs: tuple[Club, Club]
    pitch_m: tuple[float, float]
    kick_offs: dict[int, datetime]
    """By period index, as far as the provider tells."""
    people: list[Person]
    frames: NDArray[np.void]
    """Of dtype FRAME."""
    spots: NDArray[np.void]
    """Of dtype SPOT: the players of the first frame, then of the second, and so on."""


def from_dataset(dataset: kloppy.TrackingDataset, pitch_m: tuple[float, float] | None = None) -> Recording:
    """Read a dataset in its provider's or kloppy's coordinates. `pitch_m` sizes 0-1 coordinates."""
    metadata = dataset.metadata
    if metadata.orientation in (
        kloppy.Orientation.BALL_OWNING_TEAM,
        kloppy.Orientation.ACTION_EXECUTING_TEAM,
    ):
        raise PitchpulseError("the dataset turns round at each turnover: convert it as it was loaded")
    home, away = sorted(metadata.teams, key=lambda team: team.ground != kloppy.Ground.HOME)
    # SkillCorner has no in-play flag: kloppy calls the ball dead whenever nobody is known to have it.
    has_in_play = metadata.provider != kloppy.Provider.SKILLCORNER
    in_play = {kloppy.BallState.ALIVE: 1, kloppy.BallState.DEAD: 0} if has_in_play else {}

    people: list[Person] = []
    # By identity, because hashing a kloppy player runs Python code.
    person_of: dict[int, int] = {}
    frames: list[tuple[Any, ...]] = []
    persons: list[int] = []
    xs: list[float | None] = []
    ys: list[float | None] = []
    for frame in dataset.records:
        if frame.period is None or not 1 <= frame.period.id <= len(PERIODS):
            continue
        before = len(persons)
        for player, data in frame.players_data.items():
            point = data.coordinates
            if point is None:
                continue
            person = person_of.get(id(player))
            if person is None:
                person = person_of[id(player)] = len(people)
                people.append(_person(player))
            persons.append(person)
            xs.append(point.x)
            ys.append(point.y)
        ball, owner = frame.ball_coordinates, frame.ball_owning_team
        frames.append(
            (
                frame.frame_id,
                frame.period.id - 1,
                frame.timestamp.total_seconds(),
                (nan, nan, nan) if ball is None else (ball.x, ball.y, getattr(ball, "z", nan)),
                in_play.get(frame.ball_state, UNKNOWN),  # pyright: ignore[reportCallIssue, reportArgumentType]
                UNKNOWN if owner is None else owner.ground != kloppy.Ground.HOME,
                len(persons) - before,
            )
        )

    table = np.array(frames, FRAME)
    spots = np.empty(len(persons), SPOT)
    spots["person"] = persons
    pitch_m, centre, scale = _axes(metadata, pitch_m)
    spots["x"] = (np.array(xs, np.float64) - centre[0]) * scale[0]
    spots["y"] = (np.array(ys, np.float64) - centre[1]) * scale[1]
    table["ball"] = (table["ball"] - centre) * scale
    match_id = None if metadata.game_id is None else str(metadata.game_id)
    return Recording(
        match_id, (_club(home), _club(away)), pitch_m, _kick_offs(metadata), people, table, spots
    )


def join(parts: Sequence[Recording]) -> Recording:
    """Put together the parts of a match that came in several files."""
    people: dict[str, tuple[int, Person]] = {}
    kick_offs: dict[int, datetime] = {}
    spots = []
    for part in parts:
        rows = [people.setdefault(person.id, (len(people), person))[0] for person in part.people]
        spots.append(part.spots.copy())
        spots[-1]["person"] = np.array(rows, np.int32)[part.spots["person"]]
        kick_offs |= part.kick_offs
    return replace(
        parts[0],
        kick_offs=kick_offs,
        people=[person for _, person in people.values()],
        frames=np.concatenate([part.frames for part in parts]),
        spots=np.concatenate(spots),
    )


def _axes(
    metadata: kloppy.Metadata, pitch_m: tuple[float, float] | None
) -> tuple[tuple[float, float], tuple[float, float, float], tuple[float, float, float]]:
    """The pitch's size, the centre spot in the dataset's coordinates, and metres a unit along each axis."""
    system, pitch = metadata.coordinate_system, metadata.pitch_dimensions
    if system is None or pitch is None:
        raise PitchpulseError("the metadata does not say how the coordinates lie on the pitch")
    left, right, low, high = pitch.x_dim.min, pitch.x_dim.max, pitch.y_dim.min, pitch.y_dim.max
    if left is None or right is None or low is None or high is None:
        raise PitchpulseError("the pitch's size is unknown: give kloppy its length and width")
    if pitch.standardized and (left, right) != (0, 1):
        raise PitchpulseError(
            "the dataset is in an event provider's coordinates: convert it as it was loaded"
        )
    length, width = pitch_m or (
        float(pitch.pitch_length or STANDARD_PITCH_M[0]),
        float(pitch.pitch_width or STANDARD_PITCH_M[1]),
    )
    y_down = system.vertical_orientation == kloppy.VerticalOrientation.TOP_TO_BOTTOM
    # Metrica's y runs down. kloppy's CSV reader turns it up, yet still labels it as running down.
    if metadata.provider == kloppy.Provider.METRICA and not hasattr(metadata, "player_channels"):
        y_down = not y_down
    scale = (
        length / (right - left),
        (-width if y_down else width) / (high - low),
        GOAL_HEIGHT_M / pitch.goal_height if pitch.goal_height else 1.0,
    )
    return (round(length, 2), round(width, 2)), ((left + right) / 2, (low + high) / 2, 0.0), scale


def _kick_offs(metadata: kloppy.Metadata) -> dict[int, datetime]:
    date = metadata.date if isinstance(metadata.date, datetime) else None
    starts = {period.id - 1: period.start_timestamp for period in metadata.periods}
    first = starts[min(starts)] if starts else None
    kick_offs = {}
    for period, start in starts.items():
        if isinstance(start, timedelta) and isinstance(first, timedelta) and date:
            start = date + (start - first)
        if isinstance(start, datetime):
            kick_offs[period] = start if start.tzinfo else start.replace(tzinfo=UTC)
    return kick_offs


def _club(team: kloppy.Team) -> Club:
    name = str(team.name or "").strip()
    return Club(str(team.team_id), None if name.lower() in ("", "home", "away") else name)


def _person(player: kloppy.Player) -> Person:
    # Hawk-Eye's positions are plain strings.
    positions = (player.starting_position, *player.positions.items.values())  # A substitute has no start.
    keeper = any(position in (kloppy.PositionType.Goalkeeper, "Goalkeeper") for position in positions)
    name = player.name or " ".join(str(part) for part in (player.first_name, player.last_name) if part)
    anonymous = player.first_name == "Anon" and player.jersey_no is None
    number = None if player.jersey_no is None or int(player.jersey_no) < 0 else int(player.jersey_no)
    side = int(player.team.ground != kloppy.Ground.HOME)
    return Person(
        str(player.player_id), side, keeper, None if anonymous else str(name).strip() or None, number
    )
