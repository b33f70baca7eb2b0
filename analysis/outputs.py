"""The files that `value` and `export` write, and the tally that they print."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ..errors import PitchpulseError
from ..exports import tables
from ..exports.names import Names
from ..exports.video import VideoClock
from ..schema.faults import DOUBTS, STATUS_FAULTS
from ..schema.frames import Period
from ..stream.engine.results import Results
from . import totals


class Targets(NamedTuple):
    valuations: Path | None = None
    phases: Path | None = None
    events: Path | None = None
    players: Path | None = None
    summary: Path | None = None

    def check(self, offsets: Mapping[Period, float], players_hz: float, *others: Path) -> None:
        """Before any work is done. `others` are files that none of these may be."""
        own = [path.resolve() for path in self if path]
        if len({*own}) < len(own) or {*own} & {path.resolve() for path in others}:
            raise PitchpulseError("the match file and each output must be different files")
        if offsets and not (self.phases or (self.events and self.events.suffix.lower() != ".jsonl")):
            raise PitchpulseError("--video-offset applies to phases, or a table of events: give --phases too")
        if (self.players or self.summary) and not players_hz:
            raise PitchpulseError("--players and --summary need readings, so --players-hz cannot be 0")
        for path in filter(None, self._replace(phases=None)):
            tables.check_suffix(path)
        if self.phases:
            tables.phase_writer(self.phases, offsets)


class Outputs:
    """Each file appears when `stack` is closed without an error. The summary is for the caller to write."""

    def __init__(
        self, stack: ExitStack, targets: Targets, offsets: Mapping[Period, float], players_hz: float
    ) -> None:
        self._names = names = Names()
        valuations, phases, events, players, summary = targets
        self._valuations = valuations and stack.enter_context(tables.valuation_writer(valuations, names))
        self._phases = phases and stack.enter_context(tables.phase_writer(phases, offsets, names))
        self._events = events and stack.enter_context(tables.event_writer(events, offsets, names))
        self._players = players and stack.enter_context(tables.reading_writer(players, names))
        self._totals = totals.Totals(players_hz) if summary else None
        self.tally = Tally(offsets)

    def add(self, results: Results) -> None:
        self._names.learn(results.named)
        if self._valuations:
            self._valuations(results.valuations)
        if self._events:
            self._events(results.events, results.valuations)
        if self._phases:
            self._phases(results.phases, results.valuations)
        if self._players:
            self._players(results.readings)
        if self._totals:
            self._totals.add(results)
        self.tally.add(results)

    def summary(self) -> list[totals.Row]:
        return self._totals.rows() if self._totals else []


def write_summary(path: Path, rows: list[totals.Row]) -> None:
    with tables.row_writer(path, totals.COLUMNS) as write:
        write(totals.with_season(rows))


class Tally:
    def __init__(self, offsets: Mapping[Period, float]) -> None:
        self.statuses: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._offsets = offsets
        self._played: set[tuple[str, str | None, Period]] = set()

    def add(self, results: Results) -> None:
        self.statuses.update([valuation.status for valuation in results.valuations])
        self._counts.update(results.doubts)
        self._counts["phases"] += sum(event.event == "end" for event in results.phases)
        self._counts["dropped"] += results.dropped
        self._causes.update(reject.cause for reject in results.rejects)
        self._played.update((event.match, event.run, event.period) for event in results.phases)

    def warnings(self) -> Iterator[str]:
        for status, fault in STATUS_FAULTS.items():
            if self.statuses[status]:
                yield f"{self.statuses[status]:,} frames have no value ({status}): {fault}"
        for name, doubt in DOUBTS.items():
            if self._counts[name]:
                yield f"in {self._counts[name]:,} frames, {doubt}"
        runs = Counter(match for match, _ in {played[:2] for played in self._played})
        for match in sorted(match for match, count in runs.items() if count > 1)[:10]:
            yield f"{runs[match]} matches or playings share the id {match}: the column `run` tells them apart"
        if self._offsets:
            yield from guessed_periods(VideoClock(self._offsets), {period for _, _, period in self._played})

    def total(self) -> str:
        rejected = ", ".join(f"{count:,} {cause}" for cause, count in self._causes.most_common())
        return (
            f"{self.statuses.total():,} frames valued, {self.statuses['live']:,} of them live, "
            f"in {self._counts['phases']:,} phases; {self._counts['dropped']:,} repeated or late; "
            f"{self._causes.total():,} rejected{f' ({rejected})' if rejected else ''}"
        )


def guessed_periods(video: VideoClock, periods: set[Period]) -> Iterator[str]:
    for period in sorted(filter(video.is_guess, periods)):
        yield f"video times in the {period} are a guess: give its kick-off as --video-offset {period}=TIME"
