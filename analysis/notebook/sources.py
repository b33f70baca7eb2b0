"""Whatever a user gives `pitchpulse.value`, as the lines of a match file."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import batched
from pathlib import Path
from typing import Any

from ...errors import PitchpulseError
from ...schema.codec import as_json
from ...tracking.archive import Chunk, read_chunks, source_path
from ...tracking.convert import match_lines
from ...tracking.framing import Framer
from ...tracking.namesakes import with_namesakes_apart
from ...tracking.sightings import Entry, Omissions, Sheet

_LINES_A_CHUNK = 256
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def chunks_of(
    source: Any,
    match_id: str | None,
    fps: float | None,
    table: Mapping[str, Any],
    tell: Callable[[str], None],
) -> Iterator[Chunk]:
    """`table` has the options for a table, and `fps` is one of those too."""
    left_out, is_path = Omissions(tell), isinstance(source, str | os.PathLike)
    if is_path:
        source = os.path.expanduser(os.fspath(source))
    if hasattr(source, "__arrow_c_stream__") or (
        is_path and {*Path(source.lower()).suffixes} & {*_TABLE_SUFFIXES}
    ):
        from ...tracking.providers.table import TableOptions, table_matches

        rows = Path(source) if is_path else _arrow(source)
        return _framed(table_matches(rows, TableOptions(fps=fps, **table), left_out), match_id, left_out)
    if table:
        raise PitchpulseError(f"{min(table).removesuffix('_m')} is only for a table")
    kloppy = sys.modules.get("kloppy.domain")
    if kloppy and isinstance(source, kloppy.Dataset):
        from ...tracking.providers.datasets import read_dataset

        if not isinstance(source, kloppy.TrackingDataset):
            raise PitchpulseError("this kloppy dataset has events, and pitchpulse needs tracking")
        return _resampled(_framed([read_dataset(source)], match_id, left_out), fps)
    if match_id is not None:
        raise PitchpulseError("match_id is for a kloppy dataset or a table: frames have their own")
    if is_path:
        if not source_path(source).exists():
            raise PitchpulseError(f"cannot read {source}: there is no such file")
        return with_namesakes_apart(read_chunks(source, fps))
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise PitchpulseError(
            f"cannot value a {type(source).__name__}: give a kloppy dataset, a data frame, a match file, "
            'a list of frames or "sample"'
        )
    return _resampled(with_namesakes_apart(_chunked(map(as_json, source))), fps)


def _arrow(frame: Any) -> Any:
    import pyarrow as pa

    if hasattr(frame, "select_dtypes"):  # pandas, whose ids may be in its index, or mix numbers and text.
        frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
        frame = frame.astype({name: "string" for name, kind in frame.dtypes.items() if kind.kind == "O"})
    try:
        return pa.table(frame)
    except (pa.ArrowException, ValueError) as error:
        raise PitchpulseError(f"cannot read the data frame: {error}") from None


def _framed(
    matches: Iterable[tuple[Sheet, Iterable[Entry]]], match_id: str | None, left_out: Omissions
) -> Iterator[Chunk]:
    for number, (sheet, entries) in enumerate(matches, 1):
        own_id = match_id and (match_id if number == 1 else f"{match_id}.{number}")
        yield from _chunked(match_lines(Framer(sheet, left_out, own_id), entries, window=None))
    for line in left_out.summary():
        left_out.tell(line)


def _chunked(lines: Iterable[bytes]) -> Iterator[Chunk]:
    for number, some in enumerate(batched(lines, _LINES_A_CHUNK, strict=False)):
        first = 1 + number * _LINES_A_CHUNK
        yield Chunk(range(first, first + len(some)), [*some])


def _resampled(chunks: Iterator[Chunk], fps: float | None) -> Iterator[Chunk]:
    if fps is None:
        return chunks
    from ...tracking.resample import Resampler

    resampler = Resampler(fps)
    return (Chunk(*resampler.resample(*chunk)) for chunk in chunks)
