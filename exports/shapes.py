"""Each kind of message as a table: its columns, and how messages become them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ..schema.events import Event
from ..schema.outputs import PhaseEvent, Valuation
from ..schema.readings import Reading
from . import columns
from .columns import Columns
from .names import Names
from .video import VideoClock

_AT_A_TIME = 2048


class Shape(NamedTuple):
    schema: pa.Schema
    flat: Callable[[Sequence[Any]], Columns]
    rows_each: int = 1
    """About how many rows a message gives, for a writer's batches."""

    def table(self, messages: Sequence[Any]) -> pa.Table:
        parts = (messages[at : at + _AT_A_TIME] for at in range(0, len(messages), _AT_A_TIME))
        return pa.Table.from_batches(
            [columns.record_batch(self.flat(part), self.schema) for part in parts], self.schema
        )


def valuations(names: Names) -> Shape:
    def flat(messages: Sequence[Valuation]) -> Columns:
        table = columns.valuation_columns(messages)
        return table | names.columns(table, "carrier")

    return Shape(columns.VALUATIONS, flat)


def readings(names: Names) -> Shape:
    """A row for each player, with no grid or reasons."""

    def flat(messages: Sequence[Reading]) -> Columns:
        table = columns.player_columns(messages)
        return table | names.columns(table)

    return Shape(columns.PLAYERS, flat, 4)


def phases(names: Names, video: VideoClock) -> Shape:
    def flat(messages: Sequence[PhaseEvent]) -> Columns:
        moments = [video.seconds(event) for event in messages]
        starts = [
            None if event.duration_s is None else round(moment - event.duration_s, 3)
            for event, moment in zip(messages, moments, strict=True)
        ]
        table = columns.phase_columns(messages)
        return table | names.columns(table) | {"video_start_s": starts, "video_s": moments}

    return Shape(columns.PHASES, flat)


def events(names: Names, video: VideoClock) -> Shape:
    def flat(messages: Sequence[Event]) -> Columns:
        table = columns.event_columns(messages)
        table["player_name"] = [names.player(event, event.player) for event in messages]
        table["video_s"] = [video.seconds(event) for event in messages]
        return table | names.columns(table, "receiver")

    return Shape(columns.EVENTS, flat)


def rows(kinds: Mapping[str, type]) -> Shape:
    """For dicts, whose values are None or of these `kinds`: str, int or float."""
    return Shape(columns.schema_of(kinds), lambda rows: {name: [row[name] for row in rows] for name in kinds})
