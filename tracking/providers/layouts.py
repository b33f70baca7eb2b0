"""How a provider's module describes its files, and the decoder of a format that comes a frame at a time."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import ClassVar, NamedTuple

import msgspec

from ...errors import PitchpulseError
from ...schema.codec import BadMessage
from ...schema.frames import PERIODS
from ...spreadsheets import plain_name
from ..sightings import OUTSIDE_PERIODS, Entry, LeftOut, Omissions, Sheet
from .files import read_blocks, read_head
from .records import MAX_RECORD_BYTES, elements_of, is_array, lines_of

TRACKING = "tracking"
Files = dict[str, list[Path]]
"""The files of each role."""
_NOT_A_NUMBER = re.compile(rb"(?<=[:,\[ ])(?:NaN|-?Infinity)\b")


class BadLine(Exception):
    """Its text never quotes the line, as a server may echo a login."""


class Words[T](dict[str | None, T]):
    """What a provider's words mean, whatever their capitals and spaces. Any other word is None."""

    def __missing__(self, word: str | None) -> T | None:
        if not word:
            return None
        plain = plain_name(word)
        return next((meaning for known, meaning in self.items() if plain_name(known) == plain), None)


class Decoder:
    """Turns one feed's records into sightings. `use` gives it the metadata, again whenever that changes."""

    whole: ClassVar[re.Pattern[bytes] | None] = None
    """What only a whole line of a text format matches. None for JSON."""
    keys: ClassVar[bytes] = b"(?!)"
    """For JSON that may come as an array: the keys of a frame, which no object inside it has."""

    def __init__(self, sheet: Sheet, left_out: Omissions) -> None:
        self.left_out = left_out
        self.use(sheet)

    def use(self, sheet: Sheet) -> None:
        self.sheet = sheet

    def decode(self, record: bytes) -> Entry:
        """Raises BadLine, LeftOut, or PitchpulseError if the record is of another match."""
        raise NotImplementedError

    def take(self, record: bytes, where: str, number: int) -> Entry | None:
        """None for a record that is blank, or that is left out and counted."""
        try:
            if len(record) > MAX_RECORD_BYTES:
                raise BadLine(f"it is longer than {MAX_RECORD_BYTES:,} bytes")
            if record := record.strip():
                return self.decode(record)
        except LeftOut as why:
            self.left_out.add(str(why))
        except (BadLine, BadMessage) as why:
            self.left_out.bad(f"{where} {number}", why)
        return None

    def read(self, path: Path) -> Iterator[Entry]:
        blocks, in_array = read_blocks(path, self.left_out), is_array(read_head(path))
        where = f"{path}, {'frame' if in_array else 'line'}"
        for number, record in enumerate(elements_of(blocks, self.keys) if in_array else lines_of(blocks), 1):
            if entry := self.take(record, where, number):
                yield entry


class Role(NamedTuple):
    """One kind of file, known by a pattern near its start."""

    name: str
    pattern: bytes
    optional: bool = False
    many: bool = False


Read = Callable[[Files, Sheet, Omissions], Iterator[Entry]]


class Layout(NamedTuple):
    """A set of files that makes a match. A file takes the first role that it fits."""

    roles: tuple[Role, ...]
    needs: str
    sheet: Callable[[Files], Sheet]
    decoder: type[Decoder] | None = None
    """For a format that can go live. It reads the files of the role TRACKING, unless there is a `read`."""
    read: Read | None = None
    states_pitch: bool = True
    """The metadata is meant to give the pitch's size, so none is assumed."""

    def entries(self, files: Files, sheet: Sheet, left_out: Omissions) -> Iterator[Entry]:
        if self.read:
            return self.read(files, sheet, left_out)
        assert self.decoder
        return chain.from_iterable(map(self.decoder(sheet, left_out).read, files[TRACKING]))


def json_reader[T](kind: type[T], what: str) -> Callable[[bytes], T]:
    """Numbers may come as text, and NaN is null. Raises BadLine."""
    decode = msgspec.json.Decoder(kind, strict=False).decode

    def read(record: bytes) -> T:
        try:
            try:
                return decode(record)
            except msgspec.DecodeError:
                return decode(_NOT_A_NUMBER.sub(b"null", record))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise BadLine(f"not {what}: {error}") from None

    return read


def period_index(number: int | None) -> int:
    """From a provider's 1 to 5."""
    if number is None or not 1 <= number <= len(PERIODS):
        raise LeftOut(OUTSIDE_PERIODS)
    return number - 1


def require_same_match(described: str | None, tracked: str | None) -> None:
    if described and tracked and described != tracked:
        raise PitchpulseError(f"the metadata is of match {described}, but the tracking is of match {tracked}")
