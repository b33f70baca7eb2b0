"""The engine's messages to files, in constant memory, whole or not at all. See docs/exports.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Protocol

import msgspec

from ..errors import PitchpulseError
from ..files import whole_file
from ..schema.events import Event
from ..schema.frames import Period
from ..schema.outputs import PhaseEvent, Valuation
from .sportscode import XML_HEAD, XML_TAIL, sportscode_instance
from .video import VideoClock

VALUATION_SUFFIXES = (".jsonl", ".csv", ".parquet")
PHASE_SUFFIXES = (*VALUATION_SUFFIXES, ".xml")
SMALLEST_BATCH = 512
"""Arrow has a fixed cost for each column of a batch, so smaller writes are gathered first."""


Write = Callable[[Sequence[Any]], None]


class WriteTimed(Protocol):
    def __call__(self, events: Sequence[Any], valuations: Sequence[Valuation] = (), /) -> None:
        """Pass the same batch's valuations too: they show how long each break was."""


def valuation_writer(path: Path) -> AbstractContextManager[Write]:
    """Write batches of valuations in the format of the path's suffix, which is checked at once."""
    if _suffix(path, VALUATION_SUFFIXES) == ".jsonl":
        return _jsonl(path)
    from . import columns

    return _table(path, columns.VALUATIONS, columns.valuation_columns)


def reading_writer(path: Path) -> AbstractContextManager[Write]:
    """The same for readings of the players. A table has a row for each player, and no grid or reasons."""
    if _suffix(path, VALUATION_SUFFIXES) == ".jsonl":
        return _jsonl(path)
    from . import columns

    return _table(path, columns.PLAYERS, columns.player_columns, rows_each=4)


def row_writer(path: Path, kinds: Mapping[str, type]) -> AbstractContextManager[Write]:
    """The same for dicts, whose values are None or of these `kinds`: str, int or float."""
    if _suffix(path, VALUATION_SUFFIXES) == ".jsonl":
        return _jsonl(path)
    from . import columns

    return _table(
        path, columns.schema_of(kinds), lambda rows: {name: [row[name] for row in rows] for name in kinds}
    )


def phase_writer(
    path: Path, video_offsets: Mapping[Period, float] | None = None
) -> AbstractContextManager[WriteTimed]:
    """The same for phase events. `video_offsets` has the video second of each period's kick-off."""
    suffix = _suffix(path, PHASE_SUFFIXES)
    if suffix == ".jsonl":
        if video_offsets:
            raise PitchpulseError(f"{path} has no video times: use .xml, .csv or .parquet with video offsets")
        return _jsonl(path)
    video = VideoClock(video_offsets or {})
    return _sportscode(path, video) if suffix == ".xml" else _phase_table(path, video)


def event_writer(
    path: Path, video_offsets: Mapping[Period, float] | None = None
) -> AbstractContextManager[WriteTimed]:
    """The same for the events of play. JSON lines have no video times."""
    suffix = _suffix(path, VALUATION_SUFFIXES)
    return _jsonl(path) if suffix == ".jsonl" else _event_table(path, VideoClock(video_offsets or {}))


def _suffix(path: Path, known: tuple[str, ...]) -> str:
    suffix = path.suffix.lower()
    if suffix not in known:
        raise PitchpulseError(
            f"cannot write {path}: its name must end in {', '.join(known[:-1])} or {known[-1]}"
        )
    return suffix


@contextmanager
def _jsonl(path: Path) -> Iterator[Callable[..., None]]:
    encoder = msgspec.json.Encoder()
    with whole_file(path) as scratch, scratch.open("wb") as file:

        def write(messages: Sequence[Any], _: Sequence[Valuation] = ()) -> None:
            file.write(encoder.encode_lines(messages))

        yield write


@contextmanager
def _table(
    path: Path, schema: Any, flat: Callable[[Sequence[Any]], Any], rows_each: int = 1
) -> Iterator[Write]:
    """CSV or Parquet. `flat` turns messages into the schema's columns, about `rows_each` rows for each."""
    from . import columns

    table = columns.csv_table if path.suffix.lower() == ".csv" else columns.parquet_table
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


def _phase_table(path: Path, video: VideoClock) -> AbstractContextManager[WriteTimed]:
    from . import columns

    def flat(events: Sequence[PhaseEvent]) -> columns.Columns:
        moments = [video.seconds(event) for event in events]
        starts = [
            None if event.duration_s is None else round(moment - event.duration_s, 3)
            for event, moment in zip(events, moments, strict=True)
        ]
        return columns.phase_columns(events) | {"video_start_s": starts, "video_s": moments}

    return _timed_table(path, video, columns.PHASES, flat)


def _event_table(path: Path, video: VideoClock) -> AbstractContextManager[WriteTimed]:
    from . import columns

    def flat(events: Sequence[Event]) -> columns.Columns:
        return columns.event_columns(events) | {"video_s": [video.seconds(event) for event in events]}

    return _timed_table(path, video, columns.EVENTS, flat)


@contextmanager
def _timed_table(
    path: Path, video: VideoClock, schema: Any, flat: Callable[[Sequence[Any]], Any]
) -> Iterator[WriteTimed]:
    with _table(path, schema, flat) as gather:

        def write(events: Sequence[Any], valuations: Sequence[Valuation] = ()) -> None:
            video.see(valuations)
            gather(events)

        yield write


@contextmanager
def _sportscode(path: Path, video: VideoClock) -> Iterator[WriteTimed]:
    numbers = count(1)
    with whole_file(path) as scratch, scratch.open("wb") as file:

        def write(events: Sequence[PhaseEvent], valuations: Sequence[Valuation] = ()) -> None:
            video.see(valuations)
            for event in events:
                if event.event == "end" and (end_s := video.seconds(event)) >= 0:
                    start_s = max(end_s - (event.duration_s or 0.0), 0.0)
                    file.write(sportscode_instance(next(numbers), event, start_s, end_s))

        file.write(XML_HEAD)
        yield write
        file.write(XML_TAIL)
