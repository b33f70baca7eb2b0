"""Which link of a match's chain is broken. Neither a delay nor hiding bears on it."""

from typing import Literal

SILENT_S, BEHIND_S = 3.0, 2.0
Link = Literal["good", "broken", "idle", "unknown"]


class Health:
    def __init__(self) -> None:
        self._framed = self._resumed = self._valued = 0.0

    def framed(self, arrived: float) -> None:
        if arrived - self._framed > BEHIND_S and self._framed - self._valued <= BEHIND_S:
            self._resumed = arrived
        self._framed = max(self._framed, arrived)

    def valued(self, arrived: float) -> None:
        self._valued = max(self._valued, arrived)

    def links(self, now: float, has_stopped: bool, kafka_answers: bool) -> dict[str, Link]:
        """What lies behind a broken link cannot be seen."""
        if not kafka_answers:
            return {"source": "unknown", "kafka": "broken", "worker": "unknown"}
        is_sending = now - max(self._framed, self._valued) < SILENT_S
        is_behind = self._framed - self._valued > BEHIND_S and now - self._resumed > BEHIND_S
        quiet: Link = "idle" if has_stopped else "unknown"
        return {
            "source": "good" if is_sending else "idle" if has_stopped else "broken",
            "kafka": "good",
            "worker": "broken" if is_behind else "good" if is_sending else quiet,
        }
