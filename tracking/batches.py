"""A match file as decoded batches, read here or by a second process."""

import fcntl
import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

import msgspec

from ..errors import PitchpulseError
from .archive import Chunk, CutShort, read_chunks
from .namesakes import with_namesakes_apart
from .open_matches import Batch, OpenMatches

Batches = Iterator[tuple[Chunk, Batch]]


def read_batches(source: str, fps: float | None, matches: OpenMatches) -> Batches:
    return batches_of(with_namesakes_apart(read_chunks(source, fps)), matches)


def batches_of(chunks: Iterable[Chunk], matches: OpenMatches) -> Batches:
    """The last batch ends every match, also in a file that then raises CutShort."""
    cut = None
    try:
        for chunk in chunks:
            yield chunk, matches.read(chunk.lines)
    except CutShort as error:
        cut = error
    yield Chunk([], []), matches.end_all()
    if cut:
        raise cut


def read_ahead(source: str, fps: float | None) -> Batches:
    """`read_batches` on another core, which takes half the work of valuing a file. Chunks have no lines.

    It forks, so call it early, from a program with one thread. The reader ends when its parent does.
    """
    inbox, outbox = Pipe(duplex=False)
    with suppress(AttributeError, OSError):  # Only Linux can do this.
        # With room for several batches, neither process waits for the other.
        fcntl.fcntl(outbox.fileno(), fcntl.F_SETPIPE_SZ, 2**20)
    if os.fork() == 0:
        try:
            inbox.close()
            gc.enable()
            _send(read_batches(source, fps, OpenMatches()), outbox)
        finally:
            os._exit(0)
    outbox.close()
    return _receive(inbox, source)


def _send(batches: Batches, outbox: Connection) -> None:
    try:
        for chunk, batch in batches:
            outbox.send((chunk.numbers, msgspec.msgpack.encode(batch)))
    except Exception as error:
        outbox.send(error)
    else:
        outbox.send(None)


def _receive(inbox: Connection, source: str) -> Batches:
    decode = msgspec.msgpack.Decoder(Batch).decode
    with inbox:
        try:
            while (parcel := inbox.recv()) is not None:
                if isinstance(parcel, Exception):
                    raise parcel
                yield Chunk(parcel[0], []), decode(parcel[1])
        except EOFError:
            raise PitchpulseError(f"the process that was reading {source} was killed") from None
