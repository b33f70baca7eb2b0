"""The engine's messages as flat Arrow columns, written as CSV or Parquet. See docs/exports.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from operator import eq
from pathlib import Path
from typing import Any, BinaryIO, get_args

import pyarrow as pa
from msgspec import Struct, json, structs

from ..formulas import as_text
from ..schema.events import Event
from ..schema.outcomes import FIRST_OUTCOMES, LATER_OUTCOMES, OUTCOME_NAMES
from ..schema.outputs import PhaseEvent, Valuation, Values
from ..schema.readings import Reading
from ..schema.shot import Shot

FORMAT_VERSION = "1"
ROW_GROUP_ROWS = 32_768
TEXT, WHOLE, REAL = pa.string(), pa.int64(), pa.float64()
FROM_USERS = (
    *("match", "run", "carrier", "model", "player", "receiver", "target", "best_target", "name"),
    *("team_name", "carrier_name", "player_name", "receiver_name", "opponent"),
)

Columns = dict[str, Sequence[Any]]


def _reals(*names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, REAL) for name in names]


def _outcomes(outcomes: Sequence[str], *prefixes: str) -> list[tuple[str, pa.DataType]]:
    return [(prefix + outcome, REAL) for prefix in prefixes for outcome in outcomes]


SHOT_PAIRS = {"target": "yz", "ball": "xy", "keeper": "xy", "keeper_best": "xy"}
VALUATIONS = pa.schema(
    [
        *(("match", TEXT), ("run", TEXT), ("seq", WHOLE), ("frame_id", WHOLE), ("period", TEXT)),
        *(("timestamp", TEXT), ("clock", REAL), ("status", TEXT), ("model", TEXT), ("team", TEXT)),
        *(("phase", WHOLE), ("ball_x", REAL), ("ball_y", REAL), ("carrier", TEXT), ("direction", WHOLE)),
        *_outcomes(FIRST_OUTCOMES, "", "delta_"),
        *_reals("swing", "shot_chance", "shot_keeper_saving"),
        *_reals(*(f"shot_{name}_{axis}" for name, axes in SHOT_PAIRS.items() for axis in axes)),
        *(("shot_rows", WHOLE), ("shot_columns", WHOLE), ("shot_chances", pa.list_(REAL))),
        *_reals("period_s", "phase_s"),
        *(("ball_state", TEXT), ("restart", TEXT), ("shot_xg", REAL)),
        *_outcomes(LATER_OUTCOMES, "", "delta_"),
        *(("team_name", TEXT), ("carrier_name", TEXT)),
    ]
)
PHASE_VALUES = {"values": "", "start": "start_", "peak": "peak_", "end": "end_", "delta": "delta_"}
PHASES = pa.schema(
    [
        *(("event", TEXT), ("match", TEXT), ("run", TEXT), ("seq", WHOLE), ("phase", WHOLE), ("team", TEXT)),
        *(("frame_id", WHOLE), ("period", TEXT), ("timestamp", TEXT), ("clock", REAL), ("model", TEXT)),
        *(("zone", TEXT), ("swing", REAL), ("duration_s", REAL), ("zones", TEXT), ("reason", TEXT)),
        *_outcomes(FIRST_OUTCOMES, *PHASE_VALUES.values()),
        *_reals("video_start_s", "video_s", "period_s"),
        ("started_by", TEXT),
        *_outcomes(LATER_OUTCOMES, *PHASE_VALUES.values()),
        ("team_name", TEXT),
    ]
)
EVENTS = pa.schema(
    [
        *(("event", TEXT), ("match", TEXT), ("run", TEXT), ("seq", WHOLE), ("phase", WHOLE), ("team", TEXT)),
        *(("player", TEXT), ("frame_id", WHOLE), ("period", TEXT), ("timestamp", TEXT)),
        *_reals("clock", "period_s", "video_s"),
        *(("source", TEXT), ("replaces", WHOLE), ("kind", TEXT), ("receiver", TEXT), ("after", TEXT)),
        *((name, pa.bool_()) for name in ("complete", "head", "on_target", "confirmed", "own_goal")),
        *_reals("start_x", "start_y", "end_x", "end_y", "duration_s", "chance", "xg", "speed"),
        *(("score_home", WHOLE), ("score_away", WHOLE)),
        *(field for field in VALUATIONS if field.name.startswith("shot_")),
        *(column for outcome in OUTCOME_NAMES for column in _outcomes([outcome], "delta_", "lost_")),
        *(("target", TEXT), ("best_target", TEXT)),
        *_reals("value", "best_chance", "best_value", "choice"),
        *(("team_name", TEXT), ("player_name", TEXT), ("receiver_name", TEXT)),
    ]
)
PLAYERS = pa.schema(
    [
        *(
            ("match", TEXT),
            ("run", TEXT),
            ("seq", WHOLE),
            ("frame_id", WHOLE),
            ("period", TEXT),
            ("clock", REAL),
        ),
        *(("period_s", REAL), ("phase", WHOLE), ("player", TEXT), ("name", TEXT), ("team", TEXT)),
        *_reals("x", "y", "pass_likely", "pass_chance", "pass_value"),
        ("pass_way", TEXT),
        *_reals("contribution", "best_x", "best_y", "best_gain"),
        *(("attacking", pa.bool_()), ("on_ball", pa.bool_()), ("team_name", TEXT)),
    ]
)
_EVENT_FIELDS = {"event", *(name for kind in get_args(Event) for name in kind.__struct_fields__)}

_NO_PAIR = (None, None)
_NO_VALUES = Values()


def schema_of(kinds: Mapping[str, type]) -> pa.Schema:
    return pa.schema({name: {str: TEXT, int: WHOLE, float: REAL}[kind] for name, kind in kinds.items()})


def valuation_columns(valuations: Sequence[Valuation]) -> Columns:
    columns = _transposed(valuations)
    _split(columns, "ball", "xy")
    _spread(columns, "delta", "delta_")
    return columns


def phase_columns(events: Sequence[PhaseEvent]) -> Columns:
    columns = _transposed(events)
    for field, prefix in PHASE_VALUES.items():
        _spread(columns, field, prefix)
    columns["zones"] = [None if zones is None else " ".join(zones) for zones in columns["zones"]]
    return columns


def event_columns(events: Sequence[Event]) -> Columns:
    columns: Columns = {name: [getattr(event, name, None) for event in events] for name in _EVENT_FIELDS}
    for field, parts in (("start", "xy"), ("end", "xy"), ("score", ("home", "away"))):
        _split(columns, field, parts)
    for field in ("delta", "lost"):
        _spread(columns, field, f"{field}_")
    return columns


def player_columns(readings: Sequence[Reading]) -> Columns:
    """A row for each player of each reading."""
    players = _transposed([player for reading in readings for player in reading.players])
    sizes, shared = [len(reading.players) for reading in readings], _transposed(readings)

    def for_each_player(name: str) -> list[Any]:
        return list(chain.from_iterable(map(repeat, shared[name], sizes, strict=True)))

    attacking = list(map(eq, players["team"], for_each_player("team"), strict=True))
    on_ball = [
        attacks and player is not None and player == carrier
        for attacks, player, carrier in zip(
            attacking, players["player"], for_each_player("carrier"), strict=True
        )
    ]
    own = players | {"attacking": attacking, "on_ball": on_ball}
    return own | {name: for_each_player(name) for name in PLAYERS.names if name in shared.keys() - own}


def _split(columns: Columns, field: str, parts: Sequence[str]) -> None:
    halves = zip(*[pair or _NO_PAIR for pair in columns[field]], strict=True)
    columns.update(zip((f"{field}_{part}" for part in parts), halves, strict=True))


def _transposed(messages: Sequence[Struct]) -> Columns:
    rows = map(structs.astuple, messages)
    return dict(zip(messages[0].__struct_fields__, zip(*rows, strict=True), strict=True))


def _spread(columns: Columns, field: str, prefix: str) -> None:
    values = _transposed([_NO_VALUES if value is None else value for value in columns[field]])
    columns.update({prefix + outcome: column for outcome, column in values.items()})


def _shot_arrays(shots: Sequence[Shot | None], schema: pa.Schema) -> dict[str, pa.Array]:
    """Most frames have no shot and the rest repeat one for a while, so each is converted just once."""
    distinct = {id(shot): shot for shot in shots if shot is not None}
    fields = [field for field in schema if field.name.startswith("shot_")]
    if not distinct:
        return {field.name: pa.nulls(len(shots), field.type) for field in fields}
    columns = _transposed(list(distinct.values()))
    for name, axes in SHOT_PAIRS.items():
        _split(columns, name, axes)
    if schema.field("shot_chances").type == TEXT:
        columns["chances"] = [json.encode(chances) for chances in columns["chances"]]
    row_of = {key: row for row, key in enumerate(distinct)}
    rows = pa.array(list(map(row_of.get, map(id, shots))), WHOLE)
    return {f.name: pa.array(columns[f.name.removeprefix("shot_")], f.type).take(rows) for f in fields}


def record_batch(columns: Columns, schema: pa.Schema) -> pa.RecordBatch:
    arrays = _shot_arrays(columns["shot"], schema) if "shot" in columns else {}
    for field in schema:
        if field.name not in arrays:
            arrays[field.name] = pa.array(columns[field.name], field.type, from_pandas=False)
    return pa.RecordBatch.from_arrays([arrays[name] for name in schema.names], schema=schema)


@contextmanager
def csv_table(path: Path, schema: pa.Schema) -> Iterator[Callable[[Columns], None]]:
    from pyarrow import csv

    schema = pa.schema(field.with_type(TEXT) if pa.types.is_list(field.type) else field for field in schema)
    options = csv.WriteOptions(include_header=False)  # pyright: ignore[reportPrivateImportUsage]
    with path.open("wb") as file:
        file.write(f"{','.join(schema.names)}\n".encode())

        def write(columns: Columns) -> None:
            columns.update(
                {name: as_text(columns[name], reversible=True) for name in FROM_USERS if name in columns}
            )
            csv.write_csv(record_batch(columns, schema), file, options)  # pyright: ignore[reportPrivateImportUsage]

        yield write


def parquet_writer(file: BinaryIO, schema: pa.Schema) -> Any:
    from pyarrow.parquet import ParquetWriter

    repeating = [f.name for f in schema if f.type == TEXT and f.name != "timestamp"] + ["phase", "direction"]
    return ParquetWriter(file, schema, use_dictionary=repeating)  # pyright: ignore[reportArgumentType]


@contextmanager
def parquet_table(path: Path, schema: pa.Schema) -> Iterator[Callable[[Columns], None]]:
    schema = schema.with_metadata({"pitchpulse.format": FORMAT_VERSION})
    waiting: list[pa.RecordBatch] = []
    with path.open("wb") as file, parquet_writer(file, schema) as writer:

        def flush() -> None:
            if waiting:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting.clear()

        def write(columns: Columns) -> None:
            waiting.append(record_batch(columns, schema))
            if sum(batch.num_rows for batch in waiting) >= ROW_GROUP_ROWS:
                flush()

        yield write
        flush()
