"""Parquet tables of labelled states. docs/training.md describes the columns."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.outcomes import OUTCOME_NAMES, ZONES, Zones, is_within
from ...schema.pitch import GOAL_LINE_X
from ...tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States, empty_states
from .dataset import UNKNOWN, Dataset, zone_labels
from .passes import Passes, rows_of

REQUIRED = (
    "match",
    "period",
    "possession",
    "seconds",
    "ball_x",
    "ball_y",
    "att_x",
    "att_y",
    "def_x",
    "def_y",
)
MAX_X_M, MAX_Y_M = 75.0, 55.0
KEEPER_HOME_X = 30.0
_FEWEST_JUDGED, _FURTHER_M = 30, 5.0


def read_table(path: Path, zones: Zones) -> Dataset:
    return _read(path, lambda table: _dataset(table, zones))


def read_table_passes(path: Path) -> Passes:
    return _read(path, _passes)


def _read[T](path: Path, parse: Callable[[pa.Table], T]) -> T:
    try:
        return parse(pyarrow.parquet.ParquetFile(path).read())
    except (PitchpulseError, pa.ArrowException) as error:
        raise PitchpulseError(f"cannot use the table {path}: {error}") from None


def _require(table: pa.Table, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in table.column_names]:
        raise PitchpulseError(f"it has no column {', '.join(missing)}")
    if repeated := {name for name in table.column_names if table.column_names.count(name) > 1}:
        raise PitchpulseError(f"it has two columns called {min(repeated)}")
    if not len(table):
        raise PitchpulseError("it has no rows")


def _passes(table: pa.Table) -> Passes:
    _require(table, (*REQUIRED, "carrier", "complete", "target"))
    states, complete = _states(table), _labels(table, "complete")
    # In a table, a player's identity is their place in the list, from 1.
    states["carrier"], target = (
        rows_of(states, np.nan_to_num(_numbers(table, name), nan=-2) + 1) for name in ("carrier", "target")
    )
    is_pass = np.isfinite(complete)
    _refuse(is_pass & (states["carrier"] == NOBODY), "has a pass whose carrier is not one of the attackers")
    _refuse(is_pass & (target == states["carrier"]), "has a pass whose target is its carrier")
    return Passes(states, _names(table, "match"), target, complete == 1).take(is_pass)


def _dataset(table: pa.Table, zones: Zones) -> Dataset:
    _require(table, REQUIRED)
    match, period, possession = (_names(table, name) for name in ("match", "period", "possession"))
    seconds = _numbers(table, "seconds", complete=True)
    states = _states(table)
    labels = np.column_stack([_labels(table, outcome) for outcome in OUTCOME_NAMES])
    seconds_left = np.column_stack([_numbers(table, f"{outcome}_seconds_left") for outcome in OUTCOME_NAMES])

    order = np.lexsort((seconds, possession, period, match))
    keys = np.column_stack([match, period, possession])[order]
    episode = np.cumsum(np.r_[False, (keys[1:] != keys[:-1]).any(axis=1)])
    seconds, states = seconds[order], states[order]
    labels, seconds_left = labels[order].astype(np.float32), seconds_left[order].astype(np.float32)

    to_line_m, y = GOAL_LINE_X - states["ball"]["x"], states["ball"]["y"]
    for outcome, zone in ZONES.items():
        # A table's own labels are for the standard zones, so any other zone is judged from the ball's places.
        if zone.bounds_m(zones) != zone.bounds_m(Zones()) or outcome not in table.column_names:
            inside = is_within(to_line_m, y, *zone.bounds_m(zones))
            column = OUTCOME_NAMES.index(outcome)
            labels[:, column], seconds_left[:, column] = zone_labels(episode, seconds, inside)
    _refuse_backwards(labels[:, 0], states)
    continuous, fate = np.zeros(len(table), np.bool_), np.full(len(table), UNKNOWN, np.int8)
    return Dataset(states, match[order], episode, seconds, labels, seconds_left, continuous, fate, states)


def _refuse_backwards(threat: NDArray[np.float32], states: States) -> None:
    """Shots come from attacks, so labels that say otherwise are reversed or the other team's."""
    x = states["ball"]["x"]
    shot, no_shot = x[threat == 1], x[threat == 0]
    if min(len(shot), len(no_shot)) >= _FEWEST_JUDGED and shot.mean() < no_shot.mean() - _FURTHER_M:
        raise PitchpulseError(
            f"the ball is further back where threat is true (x = {shot.mean():.0f}) than where it is "
            f"false ({no_shot.mean():.0f}): are the labels reversed, or those of the other team?"
        )


def _states(table: pa.Table) -> States:
    states = empty_states(len(table))
    ball, players = states["ball"], states["players"]
    for part in ("x", "y"):
        ball[part] = _numbers(table, f"ball_{part}", complete=True)
    for part in ("vx", "vy"):
        ball[part] = np.nan_to_num(_numbers(table, f"ball_{part}"))
    for side, prefix in ((ATTACK, "att"), (DEFENCE, "def")):
        lists = {
            part: _lists(table, f"{prefix}_{part}", like=f"{prefix}_x") for part in ("x", "y", "vx", "vy")
        }
        seen = np.isfinite(lists["x"]) & np.isfinite(lists["y"])
        order = np.argsort(np.where(seen, lists["x"], np.inf), axis=1, kind="stable")
        for part, numbers in lists.items():
            players[part][:, side] = np.take_along_axis(
                np.where(seen, np.nan_to_num(numbers), 0), order, axis=1
            )
        players["identity"][:, side] = np.where(np.take_along_axis(seen, order, axis=1), order + 1, 0)
        states["counts"][:, side] = seen.sum(axis=1)
        if side == DEFENCE:
            states["keeper"] = np.where(seen[:, 0], order.argmin(axis=1), NOBODY)
    outside = np.zeros(len(table), np.bool_)
    for axis, most_m in (("x", MAX_X_M), ("y", MAX_Y_M)):
        outside |= (np.abs(ball[axis]) > most_m) | (np.abs(players[axis]) > most_m).any(axis=(1, 2))
    _refuse(outside, "has a position far off the pitch: positions must be metres from the centre spot")
    seen = np.flatnonzero(states["keeper"] != NOBODY)
    keeper_x = players["x"][seen, DEFENCE, states["keeper"][seen]]
    if np.sum(keeper_x < -KEEPER_HOME_X) > len(states) / 4:
        raise PitchpulseError(
            "the defending keeper is often at the -x end: the team in possession must attack +x"
        )
    return states


def _names(table: pa.Table, name: str) -> NDArray[np.str_]:
    _refuse(table[name].is_null().to_numpy(), f"has no {name}")
    return np.array(table[name].cast(pa.string()).to_pylist())


def _floats(values: pa.ChunkedArray | pa.Array, name: str) -> NDArray[np.float64]:
    try:
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        raise PitchpulseError(f"the column {name} must hold numbers, not {values.type}") from None
    if np.isinf(numbers).any():
        raise PitchpulseError(f"the column {name} holds an infinite number")
    return numbers


def _numbers(table: pa.Table, name: str, *, complete: bool = False) -> NDArray[np.float64]:
    """A column as floats, NaN where it is null or absent."""
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    numbers = _floats(table[name], name)
    if complete:
        _refuse(np.isnan(numbers), f"has no {name}")
    return numbers


def _labels(table: pa.Table, name: str) -> NDArray[np.float64]:
    labels = _numbers(table, name)
    _refuse(np.isfinite(labels) & ~np.isin(labels, (0, 1)), f"has a {name} that is not true, false or null")
    return labels


def _lists(table: pa.Table, name: str, like: str) -> NDArray[np.float64]:
    """A column of one number for each player as (n, MAX_PLAYERS), padded with NaN."""
    padded = np.full((len(table), MAX_PLAYERS), np.nan)
    if name in table.column_names:
        lengths = _lengths(table, name)
        _refuse(lengths > MAX_PLAYERS, f"lists more than {MAX_PLAYERS} players in {name}")
        _refuse(lengths != _lengths(table, like), f"lists different numbers of players in {name} and {like}")
        flat = pyarrow.compute.call_function("list_flatten", [table[name]])
        padded[np.arange(MAX_PLAYERS) < lengths[:, None]] = _floats(flat, name)
    return padded


def _lengths(table: pa.Table, name: str) -> NDArray[np.int64]:
    try:
        return pyarrow.compute.call_function("list_value_length", [table[name]]).fill_null(0).to_numpy()
    except pa.ArrowException:
        raise PitchpulseError(f"the column {name} must hold lists, not {table[name].type}") from None


def _refuse(wrong: NDArray[np.bool_], fault: str) -> None:
    if wrong.any():
        raise PitchpulseError(f"row {wrong.argmax() + 1} {fault}")
