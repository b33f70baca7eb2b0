"""A match's shots and goals, each counted once, and its score."""

from msgspec import structs

from ..schema.events import Attempt, Event, Goal, NewScore, Score
from ..schema.frames import Side


class Scoring:
    def __init__(self) -> None:
        self._shots: dict[int, Attempt] = {}
        self._goals: dict[int, Goal] = {}
        self.score: Score = (0, 0)

    def add(self, event: Event) -> None:
        if isinstance(event, Attempt):
            if earlier := self._shots.pop(event.replaces or event.seq, None):
                # An official's word on a shot that tracking has measured.
                measured = {name: getattr(earlier, name) for name in ("start", "xg", "speed", "on_target")}
                event = structs.replace(
                    event, **{k: v for k, v in measured.items() if getattr(event, k) is None}
                )
            self._shots[event.seq] = event
        elif isinstance(event, Goal):
            self._goals.pop(event.replaces or event.seq, None)
            self._goals[event.seq] = event
            self.score = event.score if event.confirmed else self.score
        elif isinstance(event, NewScore):
            self.score = event.score
            self._goals = {seq: goal for seq, goal in self._goals.items() if goal.confirmed}

    @property
    def shots(self) -> list[Attempt]:
        return [*self._shots.values()]

    @property
    def goals(self) -> list[Goal]:
        return [goal for goal in self._goals.values() if goal.confirmed]

    @property
    def in_the_net(self) -> list[Goal]:
        """Those that nothing has confirmed."""
        return [goal for goal in self._goals.values() if not goal.confirmed]

    def xg(self, side: Side) -> float:
        return sum(shot.xg or 0.0 for shot in self.shots if shot.team == side)
