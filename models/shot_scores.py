"""Score a table of shots: what `pitchpulse shots score` does, for columns in memory."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..encoders.goal_mouth import Floats, Situations
from ..errors import PitchpulseError
from ..schema.pitch import BALL_RADIUS_M, GOAL_LINE_X, PENALTY_SPOT_X
from ..spreadsheets import plain_name
from ..tracking.states import MAX_PLAYERS
from .shot import ShotModel

REQUIRED: tuple[str, ...] = ("ball_x", "ball_y", "keeper_x", "keeper_y")
TARGET: tuple[str, ...] = ("target_y", "target_z")
COLUMNS = REQUIRED + TARGET
_FLAG_COLUMNS = ("penalty", "head")
_DEFENDER = re.compile(r"defender_?(\d*)_([xy])|defender_([xy])_?(\d+)")
_LIMITS_M = {
    "ball_x": (-65.0, GOAL_LINE_X + 1),
    "target_z": (-0.5, 20.0),
    "x": (-65.0, 65.0),
    "y": (-50.0, 50.0),
}
_FRAME = f"positions are metres from the centre spot, with the goal line at x = {GOAL_LINE_X}"
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-"}
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_ROWS_A_PASS = 8192


class Scores(NamedTuple):
    beats_keeper: Floats
    """The chance of a goal if the ball crosses the line at the target, unblocked."""
    goal: Floats
    """The chance of a goal when aiming at the target, misses and blocks included.

    Both are NaN without one.
    """
    xg: Floats
    """The chance of a goal when shooting as real players do, whatever the target."""


class BadShot(PitchpulseError):
    """`row` counts shots from 1."""

    def __init__(self, row: int, column: str, fault: str) -> None:
        super().__init__(f"row {row}, column {column}: {fault}")
        self.row, self.column, self.fault = row, column, fault


def used_columns(names: Iterable[Any]) -> dict[str, Any]:
    """Those of `names` that a score depends on, by their standard spelling."""
    used = {}
    for name in names:
        plain = plain_name(name)
        if defender := _DEFENDER.fullmatch(plain):
            plain = f"defender{defender[1] or defender[4] or ''}_{defender[2] or defender[3]}"
        elif plain not in (*COLUMNS, *_FLAG_COLUMNS):
            continue
        if plain in used:
            raise PitchpulseError(f"there are two columns for {plain}")
        used[plain] = name
    pairs = [name[:-1] + axis for name in used if name.startswith("defender") for axis in "xy"]
    target = TARGET if used.keys() & TARGET else ()
    if missing := [name for name in (*REQUIRED, *target, *pairs) if name not in used]:
        raise PitchpulseError(f"there is no column {', '.join(missing)}")
    if len(pairs) > 4 * MAX_PLAYERS:
        raise PitchpulseError(f"there are columns for more than {MAX_PLAYERS} defenders")
    return used


def score_shots(shots: Mapping[str, Any], model: ShotModel | None = None) -> Scores:
    """Score a mapping of columns, such as a dict of lists or a pandas DataFrame.

    It needs REQUIRED, and may have TARGET, `penalty`, `head`, and defender1_x, defender1_y, defender2_x and
    so on. A single number stands for a whole column. Raises BadShot for a row that cannot be scored.
    """
    names = used_columns(shots.keys())
    try:
        parsed = [_numbers(shots[name], plain) for plain, name in names.items()]
        columns = dict(zip(names, _same_length(parsed), strict=True))
        _check(columns)
    except BadShot as error:
        raise BadShot(error.row, str(names[error.column]), error.fault) from None

    model = model or ShotModel()
    n = len(columns["ball_x"])
    scores = Scores(*np.full((len(Scores._fields), n), np.nan))
    for start in range(0, n, _ROWS_A_PASS):
        rows = slice(start, start + _ROWS_A_PASS)
        part = {name: column[rows] for name, column in columns.items()}
        situations = _situations(part)
        head = (part.get("head", np.zeros(1)) == 1) * 1.0
        scores.xg[rows] = model.xg(situations, head) * (part["ball_x"] <= GOAL_LINE_X + BALL_RADIUS_M)
        if TARGET[0] in part:
            targets = np.column_stack([part["target_y"], part["target_z"].clip(0)])
            aimed = model.score(situations, np.nan_to_num(targets), head)
            scores.beats_keeper[rows], scores.goal[rows] = np.where(np.isnan(targets[:, 0]), np.nan, aimed)
    return scores


def _same_length(columns: list[Floats]) -> list[Floats]:
    lengths = {len(column) for column in columns if column.ndim}
    if len(lengths) > 1:
        raise PitchpulseError(f"the columns differ in length, from {min(lengths)} to {max(lengths)} rows")
    return [np.broadcast_to(column, min(lengths, default=1)) for column in columns]


def _numbers(values: Any, column: str) -> Floats:
    """NaN where a cell is blank."""
    try:
        numbers = np.asarray(values, np.float64)
    except TypeError, ValueError:
        cells = [values] if isinstance(values, str) else values
        numbers = np.array([_typed_number(cell, row, column) for row, cell in enumerate(cells, 1)])
    if numbers.ndim > 1:
        raise BadShot(1, column, "a cell must hold one number")
    return numbers


def _typed_number(cell: object, row: int, column: str) -> float:
    if isinstance(cell, str) and not cell:
        return np.nan
    try:
        # No position reaches 1,000 m, so a comma can only be a decimal mark.
        return float(str(cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        text = str(cell).strip().lower()
        if text in _BLANKS:
            return np.nan
        if column in _FLAG_COLUMNS and text in _FLAGS:
            return _FLAGS[text]
        expected = "true or false" if column in _FLAG_COLUMNS else "a number"
        raise BadShot(row, column, f"{str(cell)[:40]!r} is not {expected}") from None


def _check(columns: dict[str, Floats]) -> None:
    faults: list[BadShot] = []

    def refuse(wrong: NDArray[np.bool_], name: str, fault: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            faults.append(BadShot(row + 1, name, fault.format(value=columns[name][row])))

    for name, column in columns.items():
        blank = np.isnan(column)
        if name in _FLAG_COLUMNS:
            refuse(~blank & (column != 0) & (column != 1), name, "{value:g} is not true or false")
            continue
        if name in REQUIRED:
            why = ", and an unseen keeper is not an empty goal" if name.startswith("keeper") else ""
            refuse(blank, name, f"there is no number{why}")
        else:
            other = TARGET[name == TARGET[0]] if name in TARGET else name[:-1] + "xy"[name.endswith("x")]
            refuse(blank & ~np.isnan(columns[other]), name, f"there is no number, though {other} has one")
        low, high = _LIMITS_M.get(name) or _LIMITS_M[name[-1]]
        refuse(
            (column < low) | (column > high), name, f"{{value:g}} is not from {low:g} to {high:g}: {_FRAME}"
        )

    ball_x, ball_y, keeper_x, keeper_y = (columns[name] for name in REQUIRED)
    other_end = (keeper_x < -36) & (ball_x < -15)
    refuse(other_end, "keeper_x", f"this is a shot at the other goal, so negate every x and y: {_FRAME}")
    if "penalty" in columns:
        misplaced = (np.hypot(ball_x - PENALTY_SPOT_X, ball_y) > 2) | (
            np.hypot(keeper_x - GOAL_LINE_X, keeper_y) > 3
        )
        fault = f"a penalty needs the ball at ({PENALTY_SPOT_X}, 0) and the keeper on the goal line"
        refuse(misplaced & (columns["penalty"] == 1), "penalty", fault)
    if faults:
        raise min(faults, key=lambda fault: fault.row)


def _situations(columns: dict[str, Floats]) -> Situations:
    ball, keeper = (np.column_stack([columns[name] for name in REQUIRED[i : i + 2]]) for i in (0, 2))
    penalty = columns.get("penalty", np.zeros(len(ball))) == 1
    players = [name[:-1] for name in columns if name.startswith("defender") and name.endswith("x")]
    defenders = np.empty((len(ball), len(players), 2))
    for j, player in enumerate(players):
        defenders[:, j, 0], defenders[:, j, 1] = columns[f"{player}x"], columns[f"{player}y"]
    defenders[penalty] = np.nan
    return Situations(ball, keeper, defenders, penalty)
