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


class WriteTimed(Protocol):
    def __call__(self, events: Sequence[Any], valuations: Sequence[Valuation] = (), /) -> None:
        """Pass the same batch's valuations too: they show how long each break was."""


def valuation_writer(path: Path) -> AbstractContextManager[Callable[[Sequence[Valuation]], None]]:
    """Write batches of valuations in the format of the path's suffix, which is checked at once."""
    suffix = _suffix(path, VALUATION_SUFFIXES)
    return _jsonl(path) if suffix == ".jsonl" else _valuation_table(path, suffix)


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
    return _sportscode(path, video) if suffix == ".xml" else _phase_table(path, suffix, video)


def event_writer(
    path: Path, video_offsets: Mapping[Period, float] | None = None
) -> AbstractContextManager[WriteTimed]:
    """The same for the events of play. JSON lines have no video times."""
    suffix = _suffix(path, VALUATION_SUFFIXES)
    return _jsonl(path) if suffix == ".jsonl" else _event_table(path, suffix, VideoClock(video_offsets or {}))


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
def _gathered(write: Callable[[Sequence[Any]], None]) -> Iterator[Callable[[Sequence[Any]], None]]:
    waiting: list[Any] = []

    def gather(messages: Sequence[Any]) -> None:
        waiting.extend(messages)
        if len(waiting) >= SMALLEST_BATCH:
            write(waiting)
            waiting.clear()

    yield gather
    if waiting:
        write(waiting)


@contextmanager
def _valuation_table(path: Path, suffix: str) -> Iterator[Callable[[Sequence[Valuation]], None]]:
    from . import columns

    table = columns.csv_table if suffix == ".csv" else columns.parquet_table
    with (
        whole_file(path) as scratch,
        table(scratch, columns.VALUATIONS) as write,
        _gathered(lambda valuations: write(columns.valuation_columns(valuations))) as gather,
    ):
        yield gather


def _phase_table(path: Path, suffix: str, video: VideoClock) -> AbstractContextManager[WriteTimed]:
    from . import columns

    def flat(events: Sequence[PhaseEvent]) -> columns.Columns:
        moments = [video.seconds(event) for event in events]
        starts = [
            None if event.duration_s is None else round(moment - event.duration_s, 3)
            for event, moment in zip(events, moments, strict=True)
        ]
        return columns.phase_columns(events) | {"video_start_s": starts, "video_s": moments}

    return _timed_table(path, suffix, video, columns.PHASES, flat)


def _event_table(path: Path, suffix: str, video: VideoClock) -> AbstractContextManager[WriteTimed]:
    from . import columns

    def flat(events: Sequence[Event]) -> columns.Columns:
        return columns.event_columns(events) | {"video_s": [video.seconds(event) for event in events]}

    return _timed_table(path, suffix, video, columns.EVENTS, flat)


@contextmanager
def _timed_table(
    path: Path, suffix: str, video: VideoClock, schema: Any, flat: Callable[[Sequence[Any]], Any]
) -> Iterator[WriteTimed]:
    from . import columns

    table = columns.csv_table if suffix == ".csv" else columns.parquet_table
    with (
        whole_file(path) as scratch,
        table(scratch, schema) as write_columns,
        _gathered(lambda events: write_columns(flat(events))) as gather,
    ):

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
