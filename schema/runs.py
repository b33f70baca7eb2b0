"""Something kept for each open run of each match, and what a marker does to it."""

from collections.abc import Iterator

from .frames import Marker


class Runs[T]:
    def __init__(self) -> None:
        self.by_match: dict[str, dict[str | None, T]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        return (kept for runs in self.by_match.values() for kept in runs.values())

    def get(self, match: str, run: str | None) -> T | None:
        runs = self.by_match.get(match)
        return runs.get(run) if runs else None

    def put(self, match: str, run: str | None, kept: T) -> T:
        runs = self.by_match.setdefault(match, {})
        self._count += run not in runs
        runs[run] = kept
        return kept

    def mark(self, marker: Marker) -> list[T]:
        """What is kept for each run that the marker applies to. After `match_end` it is kept no longer."""
        match = str(marker.match.id)
        runs = self.by_match.get(match, {})
        marked = {run: kept for run, kept in runs.items() if marker.applies_to(run)}
        if marker.event == "match_end":
            self._count -= len(marked)
            for run in marked:
                del runs[run]
            if not runs:
                self.by_match.pop(match, None)
        return list(marked.values())
