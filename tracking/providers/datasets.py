"""A kloppy tracking dataset as sightings, without the values that kloppy makes up."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import cast

from kloppy import domain as kloppy

from ...errors import PitchpulseError
from ...schema.frames import PERIODS
from ...schema.pitch import GOAL_HEIGHT_M, STANDARD_PITCH_M
from ..sightings import AWAY, HOME, Person, Sheet, Sighting, Spot, Squad


def read_dataset(dataset: kloppy.TrackingDataset) -> tuple[Sheet, Iterator[Sighting]]:
    """It may be in any of kloppy's coordinate systems."""
    pitch = dataset.metadata.pitch_dimensions
    if pitch and pitch.standardized and (pitch.x_dim.min, pitch.x_dim.max) != (0, 1):
        # An event provider's pitch is not to scale.
        dataset = cast(kloppy.TrackingDataset, dataset.transform(to_coordinate_system="kloppy"))
    metadata = dataset.metadata
    if metadata.orientation in (
        kloppy.Orientation.BALL_OWNING_TEAM,
        kloppy.Orientation.ACTION_EXECUTING_TEAM,
    ):
        raise PitchpulseError("the dataset turns round at each turnover: convert it as it was loaded")
    home, away = sorted(metadata.teams, key=side_of)
    sheet = Sheet(
        None if metadata.game_id is None else str(metadata.game_id),
        (Squad(HOME, home.team_id, _text(home.name)), Squad(AWAY, away.team_id, _text(away.name))),
        _axes(metadata)[0],
        _seconds(metadata.date) if isinstance(metadata.date, datetime) else None,
    )
    return sheet, _sightings(dataset, sheet)


def side_of(team: kloppy.Team) -> int:
    return HOME if team.ground == kloppy.Ground.HOME else AWAY


def _sightings(dataset: kloppy.TrackingDataset, sheet: Sheet) -> Iterator[Sighting]:
    _, (centre_x, centre_y, _), (scale_x, scale_y, scale_z) = _axes(dataset.metadata)
    # SkillCorner has no in-play flag: kloppy calls the ball dead whenever nobody is known to have it.
    has_in_play = dataset.metadata.provider != kloppy.Provider.SKILLCORNER
    in_play: dict[object, bool] = {kloppy.BallState.ALIVE: True, kloppy.BallState.DEAD: False}
    people: dict[int, tuple[int, Person]] = {}  # By identity, because hashing a kloppy player runs Python.
    for frame in dataset.records:
        if frame.period is None or not 1 <= frame.period.id <= len(PERIODS):
            continue
        sides: tuple[list[Spot], list[Spot]] = [], []
        for player, data in frame.players_data.items():
            if (point := data.coordinates) and point.x is not None and point.y is not None:
                if id(player) not in people:
                    people[id(player)] = side_of(player.team), _person(player, sheet)
                side, person = people[id(player)]
                sides[side].append((person, (point.x - centre_x) * scale_x, (point.y - centre_y) * scale_y))
        seen = Sighting(
            int(frame.frame_id), frame.period.id - 1, frame.timestamp.total_seconds(), *sides, None
        )
        if (ball := frame.ball_coordinates) and ball.x is not None and ball.y is not None:
            z = getattr(ball, "z", None)
            seen.ball = (ball.x - centre_x) * scale_x, (ball.y - centre_y) * scale_y, z and z * scale_z
        seen.in_play = in_play.get(frame.ball_state) if has_in_play else None
        seen.holder = None if frame.ball_owning_team is None else side_of(frame.ball_owning_team)
        seen.kick_off_s = _seconds(frame.period.start_timestamp)
        yield seen


def _seconds(time: datetime | timedelta | None) -> float | None:
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return None if time is None else time.total_seconds()


def _text(name: object) -> str | None:
    return str(name or "").strip() or None


def _axes(
    metadata: kloppy.Metadata,
) -> tuple[tuple[float, float], tuple[float, float, float], tuple[float, float, float]]:
    """The pitch's size, the centre spot in the dataset's coordinates, and metres a unit along each axis."""
    system, pitch = metadata.coordinate_system, metadata.pitch_dimensions
    if system is None or pitch is None:
        raise PitchpulseError("the metadata does not say how the coordinates lie on the pitch")
    left, right, low, high = pitch.x_dim.min, pitch.x_dim.max, pitch.y_dim.min, pitch.y_dim.max
    if left is None or right is None or low is None or high is None:
        raise PitchpulseError("the pitch's size is unknown: give kloppy its length and width")
    length, width = (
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


def _person(player: kloppy.Player, sheet: Sheet) -> Person:
    # Hawk-Eye's positions are plain strings.
    positions = (player.starting_position, *player.positions.items.values())  # A substitute has no start.
    keeper = any(position in (kloppy.PositionType.Goalkeeper, "Goalkeeper") for position in positions)
    name = player.name or " ".join(str(part) for part in (player.first_name, player.last_name) if part)
    anonymous = player.first_name == "Anon" and player.jersey_no is None
    number = None if player.jersey_no is None else int(player.jersey_no)
    squad = sheet.squads[side_of(player.team)]
    return squad.person(player.player_id, number, None if anonymous else _text(name), keeper)
