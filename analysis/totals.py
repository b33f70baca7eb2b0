"""What each player and team did over a match, from the engine's outputs. docs/players.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..schema.events import Attempt, Event, Goal, Pass, Turnover
from ..schema.frames import SIDES, Side
from ..schema.outcomes import OUTCOMES, headline
from ..schema.outputs import Valuation
from ..schema.readings import Reading
from ..stream.engine.results import Results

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
}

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

    def add_valuation(self, now: Valuation) -> None:
        last, self._last = self._last, now
        if last is None or now.team is None or not last.ball_state == now.ball_state == "controlled":
            return
        if (last.phase, last.carrier) == (now.phase, now.carrier):
            self._sums[now.team, now.carrier]["carry_value"] += (headline(now) or 0) - (headline(last) or 0)

    def add_event(self, event: Event) -> None:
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

    def rows(self) -> Iterator[dict[str, object]]:
        """Each team, then its players, longest seen first."""
        for side in SIDES:
            own = {who: sums for who, sums in self._sums.items() if who[0] == side}
            team: Counter[str] = Counter()
            for sums in own.values():
                team.update(sums)
            yield self._row("team", (side, None), {**team, "readings": self._readings})
            for who in sorted(own, key=lambda who: (-own[who]["readings"], who[1] or "")):
                if who[1] is not None and any(own[who].values()):
                    yield self._row("player", who, own[who])

    def _row(self, level: str, who: Who, sums: dict[str, float]) -> dict[str, object]:
        minutes = sums.get("readings", 0) * self._step_s / 60
        totals = {name: sums.get(name, 0.0) for name in PER_MINUTE}
        totals["passes_above_expected"] = totals["passes_completed"] - totals["passes_expected"]
        return {
            **{
                "level": level,
                "team": who[0],
                "player": who[1],
                "name": self._names.get(who) if who[1] else None,
            },
            "minutes_seen": round(minutes, 2),
            **{name: round(totals[name]) for name in COUNTS},
            **{name: round(totals[name], 4) + 0.0 for name in AMOUNTS},
            **{
                f"{name}_per_min": round(totals[name] / minutes, 5) + 0.0 if minutes else None
                for name in PER_MINUTE
            },
        }


class Totals:
    """Give it all the results of an engine that makes `readings_hz` readings a second."""

    def __init__(self, readings_hz: float) -> None:
        self.matches: defaultdict[tuple[str, str | None], MatchTotals] = defaultdict(
            lambda: MatchTotals(readings_hz)
        )

    def add(self, results: Results) -> None:
        for valuation in results.valuations:
            self.matches[valuation.match, valuation.run].add_valuation(valuation)
        for event in results.events:
            self.matches[event.match, event.run].add_event(event)
        for reading in results.readings:
            self.matches[reading.match, reading.run].add_reading(reading)

    def rows(self) -> list[dict[str, object]]:
        return [
            {"match": match, "run": run} | row
            for (match, run), totals in self.matches.items()
            for row in totals.rows()
        ]
