"""A live feed from a pipe, passed on a line at a time with no pacing."""

import queue
import threading
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import BinaryIO

from ...errors import PitchpulseError
from ...schema.codec import BadMessage
from ...schema.frames import MAX_MESSAGE_BYTES, Frame, Marker
from ...schema.runs import Runs
from .outgoing import Line, Names, Outgoing, Stamper

MAX_LIVE_MATCHES = 10_000
LIVE_RUN = "live"
"""For a feed that names no run. It is always the same, so that a restart carries on the match's history."""


def live_messages(
    stream: BinaryIO, names: Names, on_problem: Callable[[str], None]
) -> Iterator[Outgoing | None]:
    """Yields None now and then while the feed is silent, so that the caller can stop or notice a failure."""
    runs: Runs[Stamper] = Runs()
    usable = False
    for entry in _numbered_lines(stream):
        if entry is None:
            yield None
            continue
        try:
            line = Line.read(entry[1])
            if (
                len(runs) >= MAX_LIVE_MATCHES
                and isinstance(line.message, Frame)
                and line.match not in runs.by_match
            ):
                raise BadMessage("too_many_matches", f"{MAX_LIVE_MATCHES:,} matches are open: the limit")
        except BadMessage as error:
            on_problem(f"standard input:{entry[0]}: {error}")
            yield None
            continue
        usable, message = True, line.message
        if not isinstance(message, Marker):
            stamper = runs.get(line.match, message.run) or runs.put(
                line.match, message.run, Stamper(names.of(line.match), message.run or LIVE_RUN)
            )
            yield from stamper.frames(0, line)
        elif line.match in runs.by_match:
            for stamper in runs.mark(message):
                yield from stamper.markers(0, message)
        else:
            yield from names.passed_on(0, message)
    if not usable:
        raise PitchpulseError("standard input had no usable frame: it takes plain JSON, one message a line")


def _numbered_lines(stream: BinaryIO) -> Iterator[tuple[int, bytes] | None]:
    lines: queue.Queue[bytes | OSError] = queue.Queue(1000)

    def read() -> None:
        try:
            while line := stream.readline(MAX_MESSAGE_BYTES + 1):
                lines.put(line)
                # An endless line is rejected by its start, and the rest is never held.
                while line and not line.endswith(b"\n"):
                    line = stream.readline(MAX_MESSAGE_BYTES)
            lines.put(b"")
        except OSError as error:
            lines.put(error)

    threading.Thread(target=read, daemon=True).start()
    number = 0
    while True:
        try:
            line = lines.get(timeout=0.1)
        except queue.Empty:
            yield None
            continue
        if isinstance(line, OSError):
            raise line
        if not line:
            return
        number += 1
        if line := line.removeprefix(BOM_UTF8).strip():
            yield number, line
