"""Add scores to a CSV file of shots, keeping its columns, its separator and its decimal mark."""

import csv
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from ..errors import PitchpulseError
from ..files import whole_file
from ..formulas import as_text
from ..spreadsheets import BOM, find_header, numbered_rows, plain_name
from .shot import ShotModel
from .shot_scores import COLUMNS, REQUIRED, TARGET, BadShot, Scores, score_shots, used_columns

_ROWS_A_PASS = 512


class Scored(NamedTuple):
    shots: int
    renamed: dict[str, str]
    """The input's columns that gave up their names to the scores, and their new names."""


def score_csv(source: Path, output: Path, model: ShotModel | None = None) -> Scored:
    """Write `source` to `output` with the scores added. After a bad row nothing is written."""
    if output.exists() and output.samefile(source):
        raise PitchpulseError(f"the output would overwrite its input, {source}")
    if output.suffix.lower() in (".parquet", ".xlsx", ".json", ".jsonl", ".gz"):
        raise PitchpulseError(f"the scores are written as CSV, so {output} would be misnamed")
    # Bytes that are not UTF-8 can only be in the user's own columns, and pass through as they are.
    with (
        source.open(encoding="utf-8", errors="surrogateescape", newline="") as reading,
        whole_file(output) as scratch,
        scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as writing,
    ):
        try:
            return _score(reading, writing, model or ShotModel())
        except PitchpulseError as error:
            raise PitchpulseError(f"{source}: {error}") from None


def _score(reading: TextIO, writing: TextIO, model: ShotModel) -> Scored:
    header = find_header(reading, COLUMNS.__contains__)
    if header is None:
        raise PitchpulseError(
            f"there is no header row with the columns {', '.join(REQUIRED)}. Is it saved as CSV UTF-8?"
        )
    rows = numbered_rows(reading, header)
    names = next(rows)[1]
    used = used_columns(names)
    places = {name: names.index(name) for name in used.values()}
    added = Scores._fields if TARGET[0] in used else ("xg",)
    renamed = {name: _free_name(name, names) for name in names if plain_name(name) in added}
    own = [i for i in range(len(names)) if i not in places.values()]

    writing.write(BOM * header.bom)
    ending = "\r\n" if header.line.endswith("\r\n") else "\n"
    writer = csv.writer(writing, delimiter=header.separator, lineterminator=ending)
    writer.writerow([*as_text([renamed.get(name, name) for name in names]), *added])
    count, mark = 0, None
    while chunk := list(islice(rows, _ROWS_A_PASS)):
        columns: list[Sequence[str]] = list(zip(*(cells for _, cells in chunk), strict=True))
        numbers = {name: columns[place] for name, place in places.items()}
        try:
            scores = score_shots(numbers, model)
        except BadShot as error:
            where = f"row {chunk[error.row - 1][0]} (shot {count + error.row}), column {error.column}"
            raise PitchpulseError(f"{where}: {error.fault}") from None
        mark = mark or ("," if any("," in "".join(column) for column in numbers.values()) else ".")
        for place in own:
            columns[place] = as_text(columns[place])
        for name in added:
            chances = getattr(scores, name).tolist()
            columns.append([f"{chance:.5f}".replace(".", mark).replace("nan", "") for chance in chances])
        writer.writerows(zip(*columns, strict=True))
        count += len(chunk)
    return Scored(count, renamed)


def _free_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    return name
