"""The work of the `convert` command: reading, adding official events, writing, and saying what was done."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import PitchpulseError
from ..schema.codec import decode
from ..schema.pitch import STANDARD_PITCH_M
from .convert import OUT_OF_ORDER, WINDOW, match_lines, write_lines, write_match
from .framing import Framer
from .sightings import Entry, Omissions, Sheet

Matches = Callable[[Omissions], Iterable[tuple[Sheet, Iterable[Entry]]]]
"""Reads the source afresh."""


class _Pass:
    """One reading of the source."""

    def __init__(
        self, matches: Matches, match_id: str | None, window: int | None, left_out: Omissions
    ) -> None:
        self._matches, self._match_id, self._window, self.left_out = matches, match_id, window, left_out
        self.framers: list[Framer] = []

    def __iter__(self) -> Iterator[bytes]:
        for sheet, entries in self._matches(self.left_out):
            further = f".{len(self.framers) + 1}" if self.framers else ""
            self.framers.append(Framer(sheet, self.left_out, self._match_id and self._match_id + further))
            yield from match_lines(self.framers[-1], entries, self._window)


def convert_to_file(
    matches: Matches, output: Path, match_id: str | None, events: str | None, tell: Callable[[str], None]
) -> list[str]:
    """Returns the report. `tell` hears of each problem as it is found."""
    told: set[str] = set()

    def tell_once(text: str) -> None:
        if text not in told:
            told.add(text)
            tell(text)

    def run[T](use: Callable[[_Pass], T]) -> tuple[_Pass, T]:
        """A source that is far out of order is read again, and held whole so that it can be sorted."""
        result = use(reading := _Pass(matches, match_id, WINDOW, Omissions(tell_once)))
        if OUT_OF_ORDER in reading.left_out.counts:
            result = use(reading := _Pass(matches, match_id, None, Omissions(tell_once)))
        return reading, result

    report: list[str] = []
    if events:
        from .officials.merging import Officials
        from .officials.reading import read_events
        from .officials.timing import Survey

        listed = read_events(events)
        reading, survey = run(lambda lines: Survey(map(decode, lines)))
        if len(reading.framers) > 1:
            raise PitchpulseError("--events is for one match, and the table has several")
        officials = Officials(listed, survey)
        reading, _ = run(lambda lines: write_match(officials.merge(map(decode, lines)), output))
        report = officials.report()
    else:
        reading, _ = run(lambda lines: write_lines(lines, output))
    return [*(f"{output}: {_describe(one)}" for one in reading.framers), *reading.left_out.summary(), *report]


def _describe(framer: Framer) -> str:
    home, away = (squad.name or squad.side for squad in framer.sheet.squads)
    length_m, width_m = framer.sheet.pitch_m or STANDARD_PITCH_M
    return (
        f"{framer.frames:,} frames of match {framer.match_id}, {home} v {away}, on a pitch "
        f"{'of' if framer.sheet.pitch_m else 'taken to be'} {length_m:g} x {width_m:g} m"
        f"{'' if framer.is_dated else ', with no date'}"
    )
