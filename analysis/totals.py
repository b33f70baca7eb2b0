"""What each player and team did over a match, from the engine's outputs. docs/players.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..exports.names import Names
from ..schema.events import Attempt, Event, Goal, NewScore, Pass, Turnover
from ..schema.frames import SIDES, Side
from ..schema.outcomes import OUTCOMES, headline
from ..schema.outputs import Valuation
from ..schema.readings import Reading
from ..stream.engine.results import Results
from ..tracking.framing import day_of

COUNTS = ("passes", "passes_completed", "shots", "goals")
AMOUNTS = (
    *("passes_expected", "passes_above_expected", "pass_value", "carry_value", "value_lost"),
    *("xg", "off_ball", "prevented"),
)
PER_MINUTE = (*COUNTS, *AMOUNTS)
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("match", "run", "level", "team", "player", "name"), str),
    "minutes_seen": float,
    **dict.fromkeys(COUNTS, int),
    **dict.fromkeys((*AMOUNTS, *(f"{name}_per_min" for name in PER_MINUTE)), float),
    **dict.fromkeys(("team_name", "opponent", "date"), str),
    **dict.fromkeys(("matches", "score_for", "score_against"), int),
    "xg_against": float,
}
Row = dict[str, Any]

Who = tuple[Side, str | None]
"""A player, or with None all of that side who have no id."""
_HORIZON_S = OUTCOMES[0].horizon_s


class MatchTotals:
    def __init__(self, readings_hz: float) -> None:
        self._sums: defaultdict[Who, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._names: dict[Who, str] = {}
        self._step_s, self._readings = 1 / readings_hz, 0
        self._last: Valuation | None = None
        self._deeds: dict[int, tuple[Who, dict[str, float]]] = {}
        """What each shot and goal has added, by its `seq`, in case it is replaced."""
        self._score = (0, 0)
        self._days: Counter[str] = Counter()

    def add_valuation(self, now: Valuation) -> None:
        last, self._last = self._last, now
        if last is None or now.team is None or not last.ball_state == now.ball_state == "controlled":
            return
        if (last.phase, last.carrier) == (now.phase, now.carrier):
            self._sums[now.team, now.carrier]["carry_value"] += (headline(now) or 0) - (headline(last) or 0)

    def add_event(self, event: Event) -> None:
        if isinstance(event, NewScore) or (isinstance(event, Goal) and event.confirmed):
            self._score = event.score
        if event.team is None:
            return
        who: Who = (event.team, event.player)
        sums = self._sums[who]
        if isinstance(event, Pass):
            sums["passes"] += 1
            sums["passes_completed"] += event.complete
            # One that could not be judged counts as expected.
            sums["passes_expected"] += event.complete if event.chance is None else event.chance
            change = headline(event.delta) or 0
            sums["pass_value" if event.complete else "value_lost"] += change if event.complete else -change
        elif isinstance(event, Turnover) and event.after == "carry":
            sums["value_lost"] += headline(event.lost) or 0
        elif isinstance(event, Attempt):
            self._add_deed(event, who, {"shots": 1} | ({} if event.xg is None else {"xg": event.xg}))
        elif isinstance(event, Goal) and event.confirmed:
            self._add_deed(event, (event.team, None) if event.own_goal else who, {"goals": 1})

    def _add_deed(self, event: Event, who: Who, amounts: dict[str, float]) -> None:
        if event.replaces in self._deeds:
            credited, earlier = self._deeds.pop(event.replaces)
            amounts = earlier | amounts
            for name, amount in earlier.items():
                self._sums[credited][name] -= amount
        self._deeds[event.seq] = who, amounts
        for name, amount in amounts.items():
            self._sums[who][name] += amount

    def add_reading(self, reading: Reading) -> None:
        if reading.phase is None:
            return
        self._readings += 1
        self._days[reading.timestamp[:10]] += 1
        for player in reading.players:
            who = (player.team, player.player)
            sums = self._sums[who]
            sums["readings"] += 1
            if player.team != reading.team:
                sums["prevented"] += player.contribution * self._step_s / _HORIZON_S
            elif player.player is None or player.player != reading.carrier:
                sums["off_ball"] += player.contribution * self._step_s / _HORIZON_S
            if player.name:
                self._names[who] = player.name

    def of(self, side: Side, player: str | None = None) -> dict[str, float]:
        """A player's totals or, with none, the team's."""
        return _added(one for who, one in self._sums.items() if who[0] == side and player in (None, who[1]))

    def rows(self, team_names: Mapping[Side, str | None]) -> Iterator[Row]:
        """The match, and then each team followed by its players, longest seen first."""
        sums = {side: {who[1]: one for who, one in self._sums.items() if who[0] == side} for side in SIDES}
        teams = {side: _added(own.values()) for side, own in sums.items()}
        minutes_a_reading, day = self._step_s / 60, day_of(self._days)
        shared = {"date": day and day.isoformat(), "matches": 1}

        def result_for(side: int) -> Row:
            against = round(teams[SIDES[1 - side]].get("xg", 0.0), 4)
            return {
                "score_for": self._score[side],
                "score_against": self._score[1 - side],
                "xg_against": against,
            }

        def about(side: int) -> Row:
            return shared | {"team_name": team_names[SIDES[side]], "opponent": team_names[SIDES[1 - side]]}

        minutes, title = (
            self._readings * minutes_a_reading,
            " v ".join(team_names[one] or one for one in SIDES),
        )
        both = _row("match", minutes, _added(teams.values()))
        yield both | about(0) | result_for(0) | {"name": title, "xg_against": None}
        for index, side in enumerate(SIDES):
            team = {"team": side, "name": team_names[side]}
            yield _row("team", minutes, teams[side]) | team | about(index) | result_for(index)
            for player, own in sorted(
                sums[side].items(), key=lambda one: (-one[1]["readings"], one[0] or "")
            ):
                if player is not None and any(own.values()):
                    who = {"team": side, "player": player, "name": self._names.get((side, player))}
                    yield _row("player", own["readings"] * minutes_a_reading, own) | who | about(index)


def _added(parts: Iterable[Mapping[str, Any]], names: Iterable[str] = PER_MINUTE) -> dict[str, float]:
    parts = list(parts)
    return {name: sum(part.get(name) or 0 for part in parts) for name in names}


def _row(level: str, minutes: float, sums: Mapping[str, float]) -> Row:
    totals = {name: sums.get(name, 0.0) for name in PER_MINUTE}
    totals["passes_above_expected"] = totals["passes_completed"] - totals["passes_expected"]
    return {
        **dict.fromkeys(COLUMNS),
        "level": level,
        "minutes_seen": round(minutes, 2),
        **{name: round(totals[name]) for name in COUNTS},
        **{name: round(totals[name], 4) + 0.0 for name in AMOUNTS},
        **{
            f"{name}_per_min": round(totals[name] / minutes, 5) + 0.0 if minutes else None
            for name in PER_MINUTE
        },
    }


def with_season(rows: list[Row]) -> list[Row]:
    """Several matches' rows, and then each named team's and its players' totals over all of them."""
    if sum(row["level"] == "match" for row in rows) < 2:
        return rows
    groups: defaultdict[tuple[str, str | None], list[Row]] = defaultdict(list)
    for row in rows:
        if row["level"] != "match" and row["team_name"]:
            groups[row["team_name"], row["player"]].append(row)
    season = []
    for (team, player), own in sorted(groups.items(), key=lambda group: (group[0][0], group[0][1] or "")):
        name = next((row["name"] for row in reversed(own) if row["name"]), None)
        row = _row(
            "season_team" if player is None else "season_player",
            sum(r["minutes_seen"] for r in own),
            _added(own),
        )
        row |= {"team_name": team, "player": player, "name": name, "matches": len(own)}
        if player is None:
            results = _added(own, ("score_for", "score_against", "xg_against"))
            row |= results | {"xg_against": round(results["xg_against"] + 0.0, 4)}
        season.append(row)
    return rows + season


class Totals:
    """Give it all the results of an engine that makes `readings_hz` readings a second."""

    def __init__(self, readings_hz: float) -> None:
        self.matches: defaultdict[tuple[str, str | None], MatchTotals] = defaultdict(
            lambda: MatchTotals(readings_hz)
        )
        self._names = Names()

    def add(self, results: Results) -> None:
        self._names.learn(results.named)
        for valuation in results.valuations:
            self.matches[valuation.match, valuation.run].add_valuation(valuation)
        for event in results.events:
            self.matches[event.match, event.run].add_event(event)
        for reading in results.readings:
            self.matches[reading.match, reading.run].add_reading(reading)

    def rows(self) -> list[Row]:
        return [
            row | {"match": match, "run": run}
            for (match, run), totals in self.matches.items()
            for row in totals.rows({side: self._names.of(match, run, side).name for side in SIDES})
        ]
