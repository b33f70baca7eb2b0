"""Whole matches, from a provider's files or a kloppy dataset, to frames and match files."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched, count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from isal import igzip

from ..errors import PitchpulseError
from ..files import whole_file
from ..schema.codec import Message, as_json, decode, encode
from ..schema.frames import PERIODS, Frame, Marker, Match
from ..schema.pitch import STANDARD_PITCH_M
from .framing import Framer, home_direction, read_frame
from .providers import Pitch, identify
from .sightings import Entry, LeftOut, Omissions, Sighting

if TYPE_CHECKING:
    from kloppy.domain import TrackingDataset

WINDOW = 100
"""A frame is put in its place if it comes no more than this many late."""
REPEATED, OUT_OF_ORDER = "repeated frames", "frames that are far out of order"
_BLOCK, _STRAYS = 250, 10
_SURE_OF_ENDS, _LONGEST_OPENING = 25, 3000


def dataset_frames(dataset: TrackingDataset, match_id: str | None = None) -> Iterator[Frame]:
    """The frames of a kloppy dataset, loaded in its provider's or kloppy's default coordinates."""
    from .providers.datasets import read_dataset

    sheet, sightings = read_dataset(dataset)
    return map(read_frame, match_lines(Framer(sheet, Omissions(), match_id), sightings, window=None))


def provider_messages(
    provider: str,
    paths: Sequence[Path],
    match_id: str | None = None,
    pitch_m: Pitch = None,
    left_out: Omissions | None = None,
) -> Iterator[Frame | Marker]:
    """The frames of a provider's files, in constant memory for a format that has a frame to a line."""
    left_out = left_out or Omissions()
    ((sheet, entries),) = identify(provider, paths, pitch_m).matches(left_out)
    return map(decode, match_lines(Framer(sheet, left_out, match_id), entries))


def write_match(frames: Iterable[Message], path: str | PathLike[str]) -> int:
    """Write a match file, gzipped if its name ends in .gz, and return the number of messages."""
    return write_lines(map(as_json, frames), Path(path))


def write_lines(lines: Iterable[bytes], path: Path) -> int:
    written = 0
    with whole_file(path) as scratch, scratch.open("wb") as plain:
        # With no name or time in the header, the same input gives the same bytes.
        out = igzip.IGzipFile("", "wb", 2, plain, mtime=0) if path.suffix.lower() == ".gz" else plain
        with out, ThreadPoolExecutor(1) as packer:
            packing: list[Future[int]] = []
            for block in batched(lines, _BLOCK, strict=False):
                packing.append(packer.submit(out.write, b"\n".join((*block, b""))))
                written += len(block)
                if len(packing) > 4:
                    packing.pop(0).result()
            for last in packing:
                last.result()
    return written


def match_lines(framer: Framer, entries: Iterable[Entry], window: int | None = WINDOW) -> Iterator[bytes]:
    """Frames in order of time. With a `window` of None the whole match is held, and any order will do."""
    for entry in _with_ends_chosen(framer, _in_order(entries, framer.left_out, window)):
        if isinstance(entry, Marker):
            yield encode(
                msgspec.structs.replace(entry, match=Match(framer.match_id or entry.match.id), run=None)
            )
            continue
        try:
            yield framer.line(entry)
        except LeftOut as why:
            framer.left_out.add(str(why))
    for period, on, off in zip(PERIODS, framer.on_pitch, framer.off_pitch, strict=True):
        if off > max(on, _STRAYS):
            length_m, width_m = framer.sheet.pitch_m or STANDARD_PITCH_M
            raise PitchpulseError(
                f"most players of the {period} are off the {length_m:g} x {width_m:g} m pitch: "
                "check its size, and the unit and origin of the coordinates"
            )
    if not any(framer.on_pitch):
        why = "".join(f"; {line}" for line in framer.left_out.summary())
        raise PitchpulseError(f"there is no frame with players inside a period of the match{why}")


def _in_order(entries: Iterable[Entry], left_out: Omissions, window: int | None) -> Iterator[Entry]:
    def sorted_within_window() -> Iterator[tuple[int, float, int, Entry]]:
        waiting: list[tuple[int, float, int, Entry]] = []
        period, seconds = 0, -1e9
        for number, entry in zip(count(), entries):
            if isinstance(entry, Sighting):  # A marker stays behind the frame that it follows.
                period, seconds = entry.period, entry.seconds
            if len(waiting) == window:
                yield heapq.heappushpop(waiting, (period, seconds, number, entry))
            else:
                heapq.heappush(waiting, (period, seconds, number, entry))
        yield from sorted(waiting)

    last_period, last_s = -1, 0.0
    for period, seconds, _, entry in sorted_within_window():
        if isinstance(entry, Marker):
            yield entry
        elif period > last_period or (period == last_period and seconds >= last_s + 0.001):
            last_period, last_s = period, seconds
            yield entry
        else:
            left_out.add(REPEATED if period == last_period and seconds >= last_s else OUT_OF_ORDER)


def _with_ends_chosen(framer: Framer, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Hold back the opening of each period until it has shown which way the teams play."""
    held: list[Entry] = []
    period = votes = 0

    def release() -> list[Entry]:
        nonlocal held, votes
        released, held, votes = held, [], 0
        framer.choose_ends([entry for entry in released if isinstance(entry, Sighting)])
        return released

    for entry in entries:
        if isinstance(entry, Sighting):
            if held and entry.period != period:
                yield from release()
            period = entry.period
            if not framer.knows_ends(period):
                held.append(entry)
                votes += home_direction(entry)
                if abs(votes) >= _SURE_OF_ENDS or len(held) >= _LONGEST_OPENING:
                    yield from release()
                continue
        if held:
            held.append(entry)
        else:
            yield entry
    yield from release()
