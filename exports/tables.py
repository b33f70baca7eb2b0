"""The engine's messages to files, in constant memory, whole or not at all. See docs/exports.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Protocol

import msgspec

from ..errors import PitchpulseError
from ..files import whole_file
from ..schema.frames import Period
from ..schema.outputs import PhaseEvent, Valuation
from .names import Names
from .sportscode import XML_HEAD, XML_TAIL, phase_instance
from .video import VideoClock

VALUATION_SUFFIXES = (".jsonl", ".csv", ".parquet")
PHASE_SUFFIXES = (*VALUATION_SUFFIXES, ".xml")
SMALLEST_BATCH = 512
"""Arrow has a fixed cost for each column of a batch, so smaller writes are gathered first."""


Write = Callable[[Sequence[Any]], None]


class WriteTimed(Protocol):
    def __call__(self, events: Sequence[Any], valuations: Sequence[Valuation] = (), /) -> None:
        """Pass the same batch's valuations too: they show how long each break was."""


def valuation_writer(path: Path, names: Names | None = None) -> AbstractContextManager[Write]:
    """Write batches of valuations in the format of the path's suffix, which is checked at once."""
    return _writer(path, lambda shapes: shapes.valuations(names or Names()))


def reading_writer(path: Path, names: Names | None = None) -> AbstractContextManager[Write]:
    return _writer(path, lambda shapes: shapes.readings(names or Names()))


def row_writer(path: Path, kinds: Mapping[str, type]) -> AbstractContextManager[Write]:
    return _writer(path, lambda shapes: shapes.rows(kinds))


def phase_writer(
    path: Path, video_offsets: Mapping[Period, float] | None = None, names: Names | None = None
) -> AbstractContextManager[WriteTimed]:
    """`video_offsets` has the video second of each period's kick-off."""
    suffix, video, known = (
        check_suffix(path, PHASE_SUFFIXES),
        VideoClock(video_offsets or {}),
        names or Names(),
    )
    if suffix == ".jsonl" and video_offsets:
        raise PitchpulseError(f"{path} has no video times: use .xml, .csv or .parquet with video offsets")
    if suffix == ".xml":
        return _timed(_sportscode(path, video, known), video)
    return _timed(_writer(path, lambda shapes: shapes.phases(known, video)), video)


def event_writer(
    path: Path, video_offsets: Mapping[Period, float] | None = None, names: Names | None = None
) -> AbstractContextManager[WriteTimed]:
    """JSON lines have no video times."""
    video = VideoClock(video_offsets or {})
    return _timed(_writer(path, lambda shapes: shapes.events(names or Names(), video)), video)


def _writer(path: Path, shape_in: Callable[[Any], Any]) -> AbstractContextManager[Write]:
    if check_suffix(path) == ".jsonl":
        return _jsonl(path)
    from . import shapes  # JSON lines need no Arrow.

    return _table(path, shape_in(shapes))


def check_suffix(path: Path, known: tuple[str, ...] = VALUATION_SUFFIXES) -> str:
    suffix = path.suffix.lower()
    if suffix not in known:
        raise PitchpulseError(
            f"cannot write {path}: its name must end in {', '.join(known[:-1])} or {known[-1]}"
        )
    return suffix


@contextmanager
def _jsonl(path: Path) -> Iterator[Write]:
    encoder = msgspec.json.Encoder()
    with whole_file(path) as scratch, scratch.open("wb") as file:

        def write(messages: Sequence[Any]) -> None:
            file.write(encoder.encode_lines(messages))

        yield write


@contextmanager
def _table(path: Path, shape: Any) -> Iterator[Write]:
    """CSV or Parquet."""
    from . import columns

    table = columns.csv_table if path.suffix.lower() == ".csv" else columns.parquet_table
    schema, flat, rows_each = shape
    waiting: list[Any] = []
    with whole_file(path) as scratch, table(scratch, schema) as write:

        def gather(messages: Sequence[Any]) -> None:
            waiting.extend(messages)
            if len(waiting) * rows_each >= SMALLEST_BATCH:
                write(flat(waiting))
                waiting.clear()

        yield gather
        if waiting:
            write(flat(waiting))


@contextmanager
def _timed(writer: AbstractContextManager[Write], video: VideoClock) -> Iterator[WriteTimed]:
    with writer as write_events:

        def write(events: Sequence[Any], valuations: Sequence[Valuation] = ()) -> None:
            video.see(valuations)
            write_events(events)

        yield write


@contextmanager
def _sportscode(path: Path, video: VideoClock, names: Names) -> Iterator[Write]:
    numbers = count(1)
    with whole_file(path) as scratch, scratch.open("wb") as file:

        def write(events: Sequence[PhaseEvent]) -> None:
            for event in events:
                if event.event == "end" and (end_s := video.seconds(event)) >= 0:
                    start_s = max(end_s - (event.duration_s or 0.0), 0.0)
                    team = names.of(event.match, event.run, event.team).name
                    file.write(phase_instance(next(numbers), event, team, start_s, end_s))

        file.write(XML_HEAD)
        yield write
        file.write(XML_TAIL)
