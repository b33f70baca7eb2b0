"""A provider's files: how their roles are described, and reading them as kloppy needs them."""

import codecs
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from kloppy.io import open_as_file

from ...errors import PitchpulseError
from ..recording import Recording

HEAD_BYTES = 1 << 18
Pitch = tuple[float, float] | None
Files = dict[str, list[Path]]
"""The files of each role."""


class Role(NamedTuple):
    """One kind of file, known by a pattern near its start."""

    name: str
    pattern: bytes
    optional: bool = False
    many: bool = False


class Layout(NamedTuple):
    """A set of files that makes a match. A file takes the first role that it fits."""

    roles: tuple[Role, ...]
    load: Callable[[Files, Pitch], Recording]
    needs: str
    takes_pitch: bool = False


def read(path: Path, size: int = -1) -> bytes:
    """The content, unpacked if need be, without the BOM and outer blank lines that upset kloppy."""
    if not path.is_file():
        raise PitchpulseError(f"cannot read {path}: there is no such file")
    try:
        with path.open("rb") as packed, open_as_file(packed) as file:
            assert file is not None
            return file.read(size).removeprefix(codecs.BOM_UTF8).strip()
    except Exception as error:  # Each kind of compression has errors of its own.
        raise PitchpulseError(f"cannot read {path}: {error}") from error


def one_file(files: Files, role: str) -> BytesIO:
    return BytesIO(read(files[role][0]))


def file_of_lines(files: Files, role: str) -> bytes:
    """A file of one frame a line, with plain line ends and no blank lines."""
    return b"\n".join(filter(None, map(bytes.strip, read(files[role][0]).splitlines())))


def first_match(pattern: bytes, content: bytes) -> str | None:
    found = re.search(pattern, content[:HEAD_BYTES])
    return found[1].decode() if found else None


def require_same_match(described: str | None, tracked: str | None) -> None:
    if described and tracked and described != tracked:
        raise PitchpulseError(f"the metadata is of match {described}, but the tracking is of match {tracked}")


def with_colours(recording: Recording, colours: Sequence[Any]) -> Recording:
    home, away = (
        club._replace(colour=colour.lower()) if re.fullmatch(r"#[0-9a-fA-F]{6}", str(colour)) else club
        for club, colour in zip(recording.clubs, colours, strict=True)
    )
    return replace(recording, clubs=(home, away))
