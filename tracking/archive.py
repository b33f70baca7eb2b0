"""Match files: one message a line, plain or gzipped, read in constant memory."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from ..errors import PitchpulseError
from ..schema.frames import MAX_MESSAGE_BYTES

SAMPLE_PATH = Path(__file__).parent / "data" / "sample.jsonl.gz"
SAMPLE_FPS = 25.0
_BLOCK_BYTES = 1 << 18
_GZIP_BITS = 31


class Chunk(NamedTuple):
    """Some non-blank lines of a file, and their line numbers."""

    numbers: Sequence[int]
    lines: list[bytes]


class CutShort(PitchpulseError):
    """The file ends in the middle of its gzip stream. Everything before the cut has been read."""


def source_path(source: str) -> Path:
    return SAMPLE_PATH if source == "sample" else Path(source)


def read_chunks(source: str, fps: float | None = None) -> Iterator[Chunk]:
    """The lines of a match file, resampled to `fps` if that is given. "sample" comes at 25 fps by default."""
    chunks = _read(source_path(source))
    if fps is None and source == "sample":
        fps = SAMPLE_FPS
    if fps is None:
        return chunks
    from .resample import Resampler

    resampler = Resampler(fps)
    return (Chunk(*resampler.resample(*chunk)) for chunk in chunks)


def _read(path: Path) -> Iterator[Chunk]:
    with open(path, "rb") as file:
        blocks = iter(lambda: file.read1(_BLOCK_BYTES), b"")
        if file.peek(2).startswith(b"\x1f\x8b"):
            blocks = _inflate(blocks)
        number = 1
        try:
            for lines in _split(blocks):
                numbers: Sequence[int] = range(number, number + len(lines))
                number += len(lines)
                if not all(lines) or any(map(bytes.isspace, lines)):
                    numbers = [n for n, line in zip(numbers, lines, strict=True) if line.strip()]
                    lines = [line for line in lines if line.strip()]
                if lines:
                    yield Chunk(numbers, lines)
        except (EOFError, isal_zlib.error) as error:  # pyright: ignore[reportGeneralTypeIssues]
            raise CutShort(f"{path} is cut short or damaged after line {number - 1:,}: {error}") from None


def _inflate(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike a GzipFile, this gives up the data just before a cut instead of discarding it."""
    inflater = isal_zlib.decompressobj(_GZIP_BITS)
    for block in blocks:
        while True:
            if inflater.eof:
                if not (block := (inflater.unused_data + block).lstrip(b"\0")):
                    break
                inflater = isal_zlib.decompressobj(_GZIP_BITS)  # Gzip files may be joined end to end.
            data = inflater.decompress(block, _BLOCK_BYTES)
            block = b"" if inflater.eof else inflater.unconsumed_tail
            if data:
                yield data
            elif not (block or inflater.eof):
                break
    if not inflater.eof:
        raise EOFError("the gzip stream has no end")


def _split(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    first = True
    for block in blocks:
        if first:
            block, first = block.removeprefix(BOM_UTF8), False
        lines = block.split(b"\n")
        lines[0] = rest + lines[0]
        # An endless line is rejected for its size, so only enough of it is kept to show that.
        rest = lines.pop()[: MAX_MESSAGE_BYTES + 1]
        yield lines
    yield [rest]
