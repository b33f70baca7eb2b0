"""The names of teams and players, which only some frames give, for every row of a table."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..schema.frames import SIDES, Side
from ..schema.lineups import MAX_NAME_LENGTH, LineUp
from ..stream.engine.results import Named


class Names:
    def __init__(self) -> None:
        self._sides: defaultdict[tuple[str, str | None, Side | None], LineUp] = defaultdict(LineUp)

    def learn(self, named: Iterable[Named]) -> None:
        for match, run, side, team, players in named:
            line_up = self._sides[match, run, side]
            line_up.name = team[:MAX_NAME_LENGTH] if team else line_up.name
            line_up.learn_names(players)

    def of(self, match: str, run: str | None, side: Side | None) -> LineUp:
        return self._sides[match, run, side]

    def player(self, message: Any, player: str | None) -> str | None:
        """Of the message's team or, as for an own goal, the other."""
        sides = sorted(SIDES, key=lambda side: side != message.team)
        found = (self.of(message.match, message.run, side).names.get(player or "") for side in sides)
        return next(filter(None, found), None)

    def columns(self, table: dict[str, Any], *players: str) -> dict[str, list[str | None]]:
        """`team_name`, and a `_name` for each of these columns of players' ids."""
        line_ups = [
            *map(self._sides.__getitem__, zip(table["match"], table["run"], table["team"], strict=True))
        ]
        return {"team_name": [line_up.name for line_up in line_ups]} | {
            f"{column}_name": [
                player and line_up.names.get(player)
                for line_up, player in zip(line_ups, table[column], strict=True)
            ]
            for column in players
        }
