"""Reading a provider's files, packed or not, a block at a time."""

import bz2
import lzma
from codecs import BOM_UTF8
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

from ...errors import PitchpulseError
from ..archive import GZIP_MAGIC, InflateError, inflate
from ..sightings import Omissions

BLOCK_BYTES = 1 << 18
MAX_METADATA_BYTES = 512 << 20


def read_blocks(path: Path, left_out: Omissions | None = None) -> Generator[bytes]:
    """With `left_out`, a packed file that is cut short gives what it has, and the cut is reported there."""
    if not path.is_file():
        raise PitchpulseError(f"cannot read {path}: there is no such file")
    with path.open("rb") as file:
        magic = file.peek(6)
        unpack = {b"BZh": bz2.BZ2File, b"\xfd7z": lzma.LZMAFile}.get(magic[:3])
        stream = unpack(file) if unpack else file
        blocks = iter(lambda: stream.read1(BLOCK_BYTES), b"")
        try:
            for number, block in enumerate(inflate(blocks) if magic.startswith(GZIP_MAGIC) else blocks):
                yield block if number else block.removeprefix(BOM_UTF8)
        except EOFError as error:
            if left_out is None:
                raise PitchpulseError(f"{path} is cut short: {error}") from None
            left_out.tell(f"{path} is cut short, so the match ends early: {error}")
        except (InflateError, lzma.LZMAError, OSError) as error:
            raise PitchpulseError(f"{path} is damaged ({error}): get another copy") from None


def read_head(path: Path) -> bytes:
    head = b""
    with closing(read_blocks(path, Omissions())) as blocks, suppress(StopIteration):
        while len(head) < BLOCK_BYTES:
            head += next(blocks)
    return head.strip()


def read_whole(path: Path) -> bytes:
    content = bytearray()
    for block in read_blocks(path):
        content += block
        if len(content) > MAX_METADATA_BYTES:
            raise PitchpulseError(f"{path} is over {MAX_METADATA_BYTES >> 20} MB, the limit for such a file")
    return bytes(content).strip()
