"""A long table's columns, found by name in a CSV or Parquet file, as numbers and labels."""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from ...errors import PitchpulseError
from ...schema.codec import BadMessage, event_time
from ...spreadsheets import find_header, plain_name
from ..sightings import Omissions
from .files import read_blocks, read_head

pc: Any = pyarrow.compute

NAMES = {
    "frame": "frame frame_id frame_idx frame_index frame_number frame_num frame_no frameid",
    "time": "time time_s timestamp seconds time_seconds t",
    "period": "period period_id half",
    "match": "match match_id game game_id clip clip_id play",
    "team": "team team_id side team_name",
    "player": "player player_id track_id tracker_id track object_id id",
    "x": "x pitch_x x_pitch x_m pos_x",
    "y": "y pitch_y y_pitch y_m pos_y",
    "z": "z z_m pos_z",
    "class": "class class_name object object_type type role label category",
    "is_ball": "is_ball",
    "keeper": "keeper is_keeper is_goalkeeper goalkeeper",
    "name": "name player_name",
    "number": "number jersey jersey_number jersey_no shirt shirt_number player_num",
    "in_play": "in_play ball_state ball_status ball_in_play",
    "possession": "possession ball_owning_team_id poss_team_id team_in_possession",
}
"""What each column is for, and the names under which it is found without being asked for."""
_BLANKS = ["", "nan", "NaN", "NA", "N/A", "#N/A", "<NA>", "null", "NULL", "None"]
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class Labels(NamedTuple):
    """A column of few distinct values. A blank is the empty text."""

    codes: NDArray[np.int32]
    names: list[str]

    def mapped(self, meaning: Callable[[str], Any], kind: type, rows: Any = slice(None)) -> NDArray[Any]:
        return np.array([*map(meaning, self.names)], kind)[self.codes[rows]]

    def among(self, words: Collection[str]) -> NDArray[np.bool_]:
        return self.mapped(lambda name: plain_name(name) in words, np.bool_)

    def flags(self, words: Mapping[str, bool]) -> NDArray[np.int8]:
        """1, 0, or -1 for unknown."""
        return self.mapped(lambda name: words.get(name.lower(), -1), np.int8)


class Columns:
    def __init__(
        self, table: pa.Table, given: Mapping[str, str], left_out: Omissions, where: Callable[[int], str]
    ) -> None:
        self._table, self._left_out, self._where = table, left_out, where
        self._found = _choose(table.column_names, given)
        self.is_bad = np.zeros(len(table), bool)
        """Rows with something else where a number should be."""

    def __contains__(self, role: str) -> bool:
        return role in self._found

    def require(self, *roles: str) -> None:
        if missing := [role for role in roles if role not in self]:
            if "x" in missing and sum(name.lower().endswith("_x") for name in self._table.column_names) > 4:
                raise PitchpulseError(
                    "this table is wide, with columns for each player. It must be long, with a row for each "
                    "player or ball in each frame"
                )
            asked = " ".join(f"--column {role}=NAME" for role in missing)
            raise PitchpulseError(
                f"no column is known as {' or '.join(missing)}: give {asked}. "
                f"The table has {', '.join(self._table.column_names[:40])}"
            )

    def _text(self, role: str) -> Any:
        try:
            text = pc.utf8_trim_whitespace(self._table.column(self._found[role]).cast(pa.large_string()))
        except pa.ArrowException:
            raise PitchpulseError(f"the {role} column must hold numbers or UTF-8 text") from None
        return pc.if_else(pc.is_in(text, pa.array(_BLANKS)), None, text)

    def labels(self, role: str) -> Labels:
        if role not in self:
            return Labels(np.zeros(len(self._table), np.int32), [""])
        coded = self._text(role).fill_null("").combine_chunks().dictionary_encode()
        plain = [*map(_plain_label, coded.dictionary.to_pylist())]
        names = {name: code for code, name in enumerate(dict.fromkeys(plain))}
        return Labels(np.array([names[name] for name in plain], np.int32)[coded.indices.to_numpy()], [*names])

    def numbers(self, role: str) -> NDArray[np.float64]:
        """NaN where blank."""
        if role not in self:
            return np.full(len(self._table), np.nan)
        column = self._table.column(self._found[role])
        if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
            column = self._text(role)
            if role == "frame":
                column = pc.replace_substring_regex(column, r"[.,\s\x{a0}\x{202f}](\d\d\d)", r"\1")
            column = pc.replace_substring(pc.replace_substring(column, ",", "."), "\u2212", "-")
            is_number = pc.match_substring_regex(column, _NUMBER)
            for row in np.flatnonzero(~is_number.fill_null(True).to_numpy() & ~self.is_bad).tolist():
                self._left_out.bad(self._where(row), f"its {role} is not a number")
                self.is_bad[row] = True
            column = pc.if_else(is_number, column, None)
        return column.cast(pa.float64(), safe=False).fill_null(np.nan).to_numpy()

    def seconds(self) -> NDArray[np.float64]:
        """The time column, which may also hold timestamps, durations, or a clock such as 45:01.20."""
        column = self._table.column(self._found["time"])
        if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
            per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
            return (
                column.cast(pa.int64()).cast(pa.float64(), safe=False).fill_null(np.nan).to_numpy()
                / per_second
            )
        labels = self.labels("time")
        if any(":" in name for name in labels.names[:5]):
            return labels.mapped(_seconds_of, np.float64)
        return self.numbers("time")


def _plain_label(label: str) -> str:
    """Data frames write an id of 7 as 7.0, and spreadsheets one of 1234 as 1,234."""
    label = unicodedata.normalize("NFC", label).removesuffix(".0").removesuffix(",0")
    return re.sub(r"\D", "", label) if re.fullmatch(r"[1-9]\d{0,2}(?:[,.\s]\d{3})+", label) else label


def _seconds_of(text: str) -> float:
    try:
        if "-" in text[1:]:
            return event_time(text)
        parts = text.removeprefix("0 days ").replace(",", ".").split(":")[::-1][:3]
        return sum(float(part) * 60**power for power, part in enumerate(parts))
    except ValueError, BadMessage:
        return np.nan


def _choose(names: list[str], given: Mapping[str, str]) -> dict[str, int]:
    """Each role's place among the columns."""
    plain, found = [*map(plain_name, names)], {}
    for role, name in given.items():
        if role not in NAMES:
            raise PitchpulseError(f"--column {role}={name}: {role!r} is not one of {', '.join(NAMES)}")
        if name not in names and plain_name(name) not in plain:
            raise PitchpulseError(f"--column {role}={name}: the table has only {', '.join(names[:40])}")
        found[role] = names.index(name) if name in names else plain.index(plain_name(name))
    taken = {*found.values()}
    for role, usual in NAMES.items():
        name = next(
            (name for name in usual.split() if name in plain and plain.index(name) not in taken), None
        )
        if role not in found and name:
            if plain.count(name) > 1:
                raise PitchpulseError(f"the table has two columns called {name}")
            found[role] = plain.index(name)
    return found


def read_table(source: Path | pa.Table, given: Mapping[str, str], left_out: Omissions) -> Columns:
    if not isinstance(source, Path):
        return Columns(source, given, left_out, lambda row: f"row {row + 1}")
    try:
        if (head := read_head(source)).startswith(b"PAR1"):
            return Columns(
                parquet.read_table(source), given, left_out, lambda row: f"{source}, row {row + 1}"
            )
        return _read_csv(source, head, given, left_out)
    except (pa.ArrowException, csv.Error) as error:
        raise PitchpulseError(f"cannot read {source}: {error}") from None


def _read_csv(path: Path, head: bytes, given: Mapping[str, str], left_out: Omissions) -> Columns:
    known = {*" ".join(NAMES.values()).split(), *map(plain_name, given.values())}
    content = b"".join(read_blocks(path, left_out))
    lines = content[: len(head) + 1000].splitlines(keepends=True)
    header = find_header((line.decode(errors="replace") for line in lines), known.__contains__)
    if header is None:
        raise PitchpulseError(
            f"{path} has no header row with the columns frame, team, x and y. If they have other names, "
            "give each as --column x=NAME. Is it saved as CSV UTF-8?"
        )
    names = next(csv.reader([header.line], delimiter=header.separator, skipinitialspace=True))
    skipped: list[int] = []

    def skip(row: Any) -> str:
        skipped.append(row.number)
        if row.text.strip(header.separator + " "):
            fault = f"it has {row.actual_columns} cells, and the header has {row.expected_columns}"
            left_out.bad(f"{path}, line {header.row + row.number}", fault)
        return "skip"

    body, places = BytesIO(content), [*map(str, range(len(names)))]
    body.seek(sum(map(len, lines[: header.row])))
    table = arrow_csv.read_csv(
        body,
        arrow_csv.ReadOptions(column_names=places, use_threads=False),
        arrow_csv.ParseOptions(
            delimiter=header.separator, invalid_row_handler=skip, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.binary())),
    )
    numbers = np.delete(np.arange(1, len(table) + len(skipped) + 1), np.array(skipped, int) - 1)
    filled = np.any([pc.binary_length(column).to_numpy() > 0 for column in table.columns], axis=0)
    table, numbers = table.filter(filled).rename_columns([name.strip() for name in names]), numbers[filled]
    return Columns(table, given, left_out, lambda row: f"{path}, line {header.row + numbers[row]}")
