"""What only some frames of a match say: its names, numbers, colours and the size of its pitch."""

from msgspec import Struct

from .frames import SIDES, Frame, Side, Team
from .pitch import STANDARD_PITCH_M, is_pitch

MAX_NAME_LENGTH = 80
MAX_SQUAD = 256
"""Past this many players of a side, those first heard of are forgotten."""


class LineUp(Struct):
    """One side. Players are known by their ids, as text."""

    name: str | None = None
    colour: str | None = None
    names: dict[str, str] = {}
    numbers: dict[str, int] = {}

    def learn(self, team: Team) -> None:
        if team.name and not team.name.isspace():
            self.name = team.name[:MAX_NAME_LENGTH]
        if team.colour:
            self.colour = team.colour[:MAX_NAME_LENGTH]
        for player in team.players:
            if player.number is not None and player.id is not None and 0 <= player.number < 1000:
                _remember(self.numbers, str(player.id), player.number)
            if player.name and player.id is not None and not player.name.isspace():
                _remember(self.names, str(player.id), player.name[:MAX_NAME_LENGTH])

    def learn_names(self, names: dict[str, str]) -> None:
        for player_id, name in names.items():
            _remember(self.names, player_id, name[:MAX_NAME_LENGTH])

    def fill_in(self, team: Team) -> None:
        """Give a frame's team all that is known of it and of its players."""
        team.name, team.colour = self.name, self.colour
        for player in team.players:
            player.name = self.names.get(str(player.id), player.name)
            player.number = self.numbers.get(str(player.id), player.number)


class LineUps:
    """Both sides of one run of a match, as last stated."""

    def __init__(self) -> None:
        self.sides: dict[Side, LineUp] = {side: LineUp() for side in SIDES}
        self._pitch_m: tuple[float, float] | None = None

    @property
    def pitch_m(self) -> tuple[float, float]:
        return self._pitch_m or STANDARD_PITCH_M

    def __getitem__(self, side: Side) -> LineUp:
        return self.sides[side]

    def team_name(self, side: Side) -> str:
        return self.sides[side].name or side.title()

    def learn(self, frame: Frame) -> None:
        self.sides["home"].learn(frame.teams.home)
        self.sides["away"].learn(frame.teams.away)
        length_m, width_m = frame.match.pitch_length, frame.match.pitch_width
        if (length_m or width_m) and is_pitch(length_m, width_m):
            self._pitch_m = (length_m or self.pitch_m[0], width_m or self.pitch_m[1])

    def fall_back_on(self, earlier: LineUps) -> None:
        """Take from `earlier` whatever is not known here."""
        self._pitch_m = self._pitch_m or earlier._pitch_m
        for side, now in self.sides.items():
            then = earlier[side]
            now.name, now.colour = now.name or then.name, now.colour or then.colour
            now.names, now.numbers = then.names | now.names, then.numbers | now.numbers

    def fill_in(self, frame: Frame) -> None:
        self.sides["home"].fill_in(frame.teams.home)
        self.sides["away"].fill_in(frame.teams.away)


def may_have_names(line: bytes) -> bool:
    """Looking for the keys costs far less than decoding the frame."""
    return b'"name"' in line or b'"number"' in line or b'"colour"' in line


def _remember[T](known: dict[str, T], player_id: str, value: T) -> None:
    if len(known) >= MAX_SQUAD and player_id not in known:
        del known[next(iter(known))]
    known[player_id] = value
