"""Match files: one message a line, plain or gzipped, read in constant memory."""

from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from isal import isal_zlib

from ..errors import PitchpulseError
from ..schema.frames import MAX_MESSAGE_BYTES

SAMPLE_PATH = Path(__file__).parent / "data" / "sample.jsonl.gz"
SAMPLE_FPS = 25.0
_BLOCK_BYTES = 1 << 18
_GZIP_BITS, GZIP_MAGIC = 31, b"\x1f\x8b"
InflateError = cast(type[Exception], isal_zlib.error)
_SIZE_SLACK_BYTES = 1 << 17


class Chunk(NamedTuple):
    """Some non-blank lines of a file, and their line numbers."""

    numbers: Sequence[int]
    lines: list[bytes]


class CutShort(PitchpulseError):
    """The file ends in the middle of its gzip stream. Everything before the cut has been read."""


class Damaged(PitchpulseError):
    """Gzip checks a stream only at its end, so any line that has been read from it may be wrong."""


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
        if file.peek(2).startswith(GZIP_MAGIC):
            blocks = inflate(blocks)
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
        except EOFError as error:
            raise CutShort(f"{path} is cut short after line {number - 1:,}: {error}") from None
        except InflateError as error:
            raise Damaged(
                f"{path} is damaged, so none of it can be trusted ({error}): get another copy"
            ) from None


def require_undamaged(path: Path) -> None:
    """Check a gzipped file through to its end, for a reader that cannot take back what it has passed on."""
    with open(path, "rb") as file:
        is_gzipped = file.read(2) == GZIP_MAGIC
    if is_gzipped:
        with suppress(CutShort):
            deque(_read(path), maxlen=0)


def inflate(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike a GzipFile, this gives up the data just before a cut instead of discarding it."""
    inflater = isal_zlib.decompressobj(_GZIP_BITS)
    size, tail = 0, b""
    for block in blocks:
        tail = (tail + block[-4:])[-4:]
        while True:
            if inflater.eof:
                if not (block := (inflater.unused_data + block).lstrip(b"\0")):
                    break
                if not block.startswith(GZIP_MAGIC[: len(block)]):
                    raise EOFError("what follows the gzip stream is not gzip")
                inflater, size = (
                    isal_zlib.decompressobj(_GZIP_BITS),
                    0,
                )  # Gzip files may be joined end to end.
            data = inflater.decompress(block, _BLOCK_BYTES)
            block = b"" if inflater.eof else inflater.unconsumed_tail
            size += len(data)
            if data:
                yield data
            elif not (block or inflater.eof):
                break
    if not inflater.eof:
        # A whole stream ends with its size. If that is there, the end was missed through damage, not a cut.
        if size and abs(int.from_bytes(tail, "little") - size % 2**32) < min(_SIZE_SLACK_BYTES, size):
            raise InflateError("its gzip stream runs past its end")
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
