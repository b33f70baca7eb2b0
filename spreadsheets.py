"""CSV files as spreadsheets save them: with title rows, any separator, and blank or ragged rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from .errors import PitchpulseError

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
BOM = "\ufeff"


class Header(NamedTuple):
    line: str
    row: int
    separator: str
    bom: bool


def plain_name(name: object) -> str:
    """The standard spelling of a column's name: `Ball X` and `ball-x` are both ball_x."""
    return "_".join(re.findall(r"[^\W_]+", str(name).lower()))


def find_header(lines: Iterable[str], is_known: Callable[[str], bool]) -> Header | None:
    """Read up to the first line that has two known names, which also shows what separates them."""
    bom = False
    for row, line in enumerate(islice(lines, _TITLE_ROWS), 1):
        bom = bom or line.startswith(BOM)
        line = line.removeprefix(BOM)
        for separator in _SEPARATORS:
            if sum(is_known(plain_name(name)) for name in line.split(separator)) >= 2:
                return Header(line, row, separator, bom)
    return None


def numbered_rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The header, then each row that is not blank, as wide as the header and numbered as in a spreadsheet."""
    reader = csv.reader(
        chain([header.line], lines), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    row, width = header.row - 1, 0
    try:
        for row, cells in enumerate(reader, header.row):
            width = width or len(cells)
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise PitchpulseError(
                        f"row {row} has {len(cells)} cells, but the header has {width} columns"
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            if "".join(cells).strip():
                yield row, cells
    except csv.Error as error:
        raise PitchpulseError(f"row {row + 1} is not valid CSV, so check its quotes: {error}") from None
