"""A valued match, held in memory."""

import gc
import re
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from tqdm import tqdm

from ...errors import PitchpulseError
from ...exports import shapes
from ...exports.names import Names
from ...schema.frames import PERIODS, SIDES, Period
from ...schema.outputs import VALUED, Valuation
from ...schema.readings import READINGS_HZ
from ...schema.topics import EVENTS, PHASES
from ...stream.engine.core import Engine
from ...stream.engine.results import Results
from ...stream.engine.stage import TrackedBatch
from ...stream.offline import value_chunks
from ...tracking.archive import Chunk
from .. import totals
from ..digest import Digest, Digests
from ..outputs import Tally
from .frames import data_frame
from .inputs import Inputs
from .moment import Moment, moment_of
from .sources import chunks_of

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes

TABLES = ("frames", "phases", "events", "players", "summary", "inputs")
_PROBLEMS_KEPT, _CHUNKS_A_SNAPSHOT = 100, 4
_OPTION = re.compile(r"--(units|origin|fps|home|away|pitch)\b")


def value(
    source: Any,
    *,
    model: str | PathLike[str] = "default",
    pass_model: str | PathLike[str] = "default",
    players_hz: float = READINGS_HZ,
    match_id: str | None = None,
    fps: float | None = None,
    columns: Mapping[str, str] | None = None,
    units: str | None = None,
    origin: str | None = None,
    pitch: tuple[float, float] | None = None,
    home: object = None,
    away: object = None,
    progress: bool = True,
) -> ValuedMatch:
    """Value a kloppy tracking dataset, a long data frame, a match file, a list of frames or "sample".

    `columns`, `units`, `origin`, `pitch`, `home` and `away` describe a table, as for `convert table`.
    `fps` is a table's frame rate. Anything else is resampled to it.
    """
    teams = {
        side: None if team is None else str(team) for side, team in zip(SIDES, (home, away), strict=True)
    }
    table = {"columns": columns, "units": units, "origin": origin, "pitch_m": pitch and (*pitch,), **teams}
    match = ValuedMatch(Engine(model, pass_model=pass_model, players_hz=players_hz), progress)
    try:
        given = {name: option for name, option in table.items() if option is not None}
        match.read(chunks_of(source, match_id, fps, given, match.note))
    except PitchpulseError as error:
        raise PitchpulseError(_in_python(str(error))) from None
    return match


def _in_python(message: str) -> str:
    """The table reader asks for things by the command's options."""
    return _OPTION.sub(r"\1=", re.sub(r"--column (\w+)=(\w+)", r'columns={"\1": "\2"}', message))


class ValuedMatch:
    """What `pitchpulse.value` gives. It holds every match of its source, which is usually one."""

    def __init__(self, engine: Engine, progress: bool) -> None:
        self.problems: list[str] = []
        """What was left out or is in doubt. The first few are also given as a warning."""
        self._setup, self._progress = engine.setup, progress
        self._chunks: list[Chunk] = []
        self._results: list[Results] = []
        self._snapshots: list[bytes] = []
        self._firsts: list[int] = []
        """For each chunk, how many valuations came before it."""
        self._valuations: list[Valuation] = []
        self._names = Names()
        self._tables: dict[str, pa.Table] = {}

    def note(self, problem: str) -> None:
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(_in_python(problem))

    def read(self, chunks: Iterable[Chunk]) -> None:
        engine, tally = self._engine(0), Tally({})
        self._snapshots.append(engine.snapshot())
        with self._working("Valuing") as bar:
            for chunk, results in value_chunks("the source", chunks, engine, self.note):
                self._chunks.append(chunk)
                self._results.append(results)
                self._firsts.append(len(self._valuations))
                self._valuations += results.valuations
                self._names.learn(results.named)
                tally.add(results)
                bar.update(len(chunk.lines))
                if len(self._chunks) % _CHUNKS_A_SNAPSHOT == 0:
                    self._snapshots.append(engine.snapshot())
        self.problems += tally.warnings()
        if dropped := sum(results.dropped for results in self._results):
            self.problems.append(f"{dropped:,} frames were repeated or late")
        # Some seconds without a sure direction are how any broadcast view begins.
        serious = [
            one for one in self.problems if "unsure_direction" not in one or not tally.statuses["live"]
        ]
        if serious:
            more = f"; and {len(serious) - 3} more in .problems" if len(serious) > 3 else ""
            warnings.warn("; ".join(serious[:3]) + more, stacklevel=3)

    # Tables

    def to_df(self, table: str = "frames", engine: str = "pandas") -> Any:
        """One of frames, phases, events, players, summary and inputs, for "pandas", "polars" or "arrow"."""
        if table not in TABLES:
            raise PitchpulseError(f"there is no table {table!r}: choose from {', '.join(TABLES)}")
        if table not in self._tables:
            self._tables |= self._make_tables(table)
        return data_frame(self._tables[table], engine)

    def _make_tables(self, table: str) -> dict[str, pa.Table]:
        if table in ("players", "summary"):
            return self._player_tables()
        if table == "inputs":
            inputs = Inputs()
            for _ in self._again(0, inputs.watch, "Encoding"):
                pass
            return {table: inputs.table()}
        if table == "frames":
            with self._working("Tabulating"):
                return {table: shapes.valuations(self._names).table(self._valuations)}
        shape, topic = (shapes.phases, PHASES) if table == "phases" else (shapes.events, EVENTS)
        messages = [one for results in self._results for one in results.topics[topic.name].messages]
        return {table: shape(self._names, self._digests.video).table(messages)}

    def _player_tables(self) -> dict[str, pa.Table]:
        """Reading the players takes longer than all the rest, so it waits until it is asked for."""
        hz = self._setup.players_hz
        if not hz:
            raise PitchpulseError("players and summary need readings, so players_hz cannot be 0")
        sums, shape, parts = totals.Totals(hz), shapes.readings(self._names), []
        for results in self._again(hz, None, "Reading the players"):
            sums.add(results)
            parts.append(shape.table(results.readings))
        summary = shapes.rows(totals.COLUMNS).table(totals.with_season(sums.rows()))
        return {"players": pa.concat_tables(parts), "summary": summary}

    # Moments

    def at(self, frame_id: int, period: int | str | None = None, match: str | None = None) -> Moment:
        """One frame. `period` is needed only if ids start again, and `match` only if there are several."""
        wanted = PERIODS[period - 1] if isinstance(period, int) and 1 <= period <= len(PERIODS) else period

        def fits(one: Valuation) -> bool:
            return wanted in (None, one.period) and match in (None, one.match, f"{one.match}/{one.run}")

        rows = [row for row in self._by_frame_id.get(frame_id, ()) if fits(self._valuations[row])]
        found = [self._valuations[row] for row in rows]
        if len({(one.match, one.run, one.period) for one in found}) > 1:
            places = ", ".join(
                f"the {one.period} of {one.match}{f'/{one.run}' * bool(one.run)}" for one in found[:4]
            )
            raise PitchpulseError(f"frame {frame_id} is in {places}: give period= or match=")
        if not found or found[0].status not in VALUED:
            valued = (one.frame_id for one in self._valuations if one.status in VALUED and fits(one))
            nearest = min(valued, key=lambda own: abs(own - frame_id), default=None)
            fault = (
                f"frame {frame_id} has no value ({found[0].status})"
                if found
                else f"there is no frame {frame_id}"
            )
            raise PitchpulseError(fault + ("" if nearest is None else f": the nearest with one is {nearest}"))
        return next(self._moments(rows[:1]))

    @cached_property
    def _by_frame_id(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for row, valuation in enumerate(self._valuations):
            rows[valuation.frame_id].append(row)
        return rows

    def _moments(self, rows: list[int]) -> Iterator[Moment]:
        """The states are not kept, so the engine goes over these valuations again from a snapshot."""
        first, last = (bisect_right(self._firsts, row) - 1 for row in (rows[0], rows[-1]))
        wanted = {(one.match, one.run, one.seq) for one in map(self._valuations.__getitem__, rows)}
        engine, batches = self._engine(0), list[TrackedBatch]()
        engine.restore(self._snapshots[first // _CHUNKS_A_SNAPSHOT])
        engine.watch = batches.append
        for chunk in self._chunks[first - first % _CHUNKS_A_SNAPSHOT : last + 1]:
            engine.process(chunk.lines)
        for tracked in batches:
            for index, one in enumerate(tracked.valuations):
                if (one.match, one.run, one.seq) in wanted:
                    yield moment_of(tracked, index, self._setup, self._digests.matches[one.match, one.run])

    # Pictures

    def plot(self, match: str | None = None) -> Any:
        """Momentum above the xG race. Returns the figure."""
        from . import charts

        return charts.overview(self._digests.one(match, "match="))

    def plot_momentum(self, ax: Axes | None = None, match: str | None = None) -> Axes:
        from . import charts

        return charts.momentum(self._digests.one(match, "match="), ax)

    def plot_xg(self, ax: Axes | None = None, match: str | None = None) -> Axes:
        from . import charts

        return charts.xg_race(self._digests.one(match, "match="), ax)

    def animate(self, phase: int, match: str | None = None, fps: float = 5) -> FuncAnimation:
        """A phase, by its id in the tables. Jupyter plays it, and `.save("attack.gif")` writes it."""
        from . import pitch

        first, rows, due_s = self._digests.one(match, "match=").first, [], 0.0
        for row, one in enumerate(self._valuations):
            is_own = (one.phase, one.match, one.run) == (phase, first.match, first.run)
            if is_own and (one.phase_s or 0.0) >= due_s - 1e-3:
                rows.append(row)
                due_s = max(due_s + 1 / fps, one.phase_s or 0.0)
        if not rows:
            raise PitchpulseError(
                f"there is no phase {phase}: the column `phase` of each table has their ids"
            )
        return pitch.animation([*self._moments(rows)], fps)

    def __repr__(self) -> str:
        matches = "; ".join(map(_result, self._digests.matches.values()))
        return f"<ValuedMatch {matches}: {len(self._valuations):,} frames>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th style='text-align:left'>{escape(_result(one))}</th><td>{one.day or ''}</td>"
            f"<td>{one.statuses.total():,}</td><td>{one.statuses['live']:,}</td><td>{len(one.scoring.shots)}</td>"
            f"<td>{one.scoring.xg('home'):.2f} – {one.scoring.xg('away'):.2f}</td></tr>"
            for one in self._digests.matches.values()
        )
        heads = "".join(f"<th>{head}</th>" for head in ("Match", "Date", "Frames", "Live", "Shots", "xG"))
        tables = ", ".join(f'<code>"{name}"</code>' for name in TABLES)
        return f"<table><tr>{heads}</tr>{rows}</table><p><code>.to_df()</code> takes {tables}.</p>"

    # The engine

    @cached_property
    def _digests(self) -> Digests[Digest]:
        digests = Digests(Digest, dict[Period, float]())
        for chunk, results in zip(self._chunks, self._results, strict=True):
            digests.add(chunk, results)
        return digests

    def _engine(self, players_hz: float) -> Engine:
        return Engine(self._setup.model, pass_model=self._setup.pass_model, players_hz=players_hz)

    def _again(
        self, players_hz: float, watch: Callable[[TrackedBatch], None] | None, what: str
    ) -> Iterator[Results]:
        engine = self._engine(players_hz)
        engine.watch = watch
        with self._working(what, sum(len(chunk.lines) for chunk in self._chunks)) as bar:
            for chunk in self._chunks:
                yield engine.process(chunk.lines)
                bar.update(len(chunk.lines))
        yield engine.finish()

    @contextmanager
    def _working(self, what: str, total: int | None = None) -> Iterator[tqdm]:
        """With a bar if it takes over a second, and no collector, which would only walk the results."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            with tqdm(
                desc=what,
                total=total,
                unit=" frames",
                delay=1,
                mininterval=0.5,
                leave=False,
                disable=not self._progress,
            ) as bar:
                yield bar
        finally:
            if collecting:
                gc.enable()


def _result(digest: Digest) -> str:
    home, away = map(digest.line_ups.team_name, SIDES)
    return "{} {}–{} {}".format(home, *digest.scoring.score, away)
