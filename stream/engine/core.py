"""The engine's core: it decodes and tracks a batch, and then runs the stages. No I/O, and event time only."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike, fspath
from time import perf_counter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ...errors import PitchpulseError
from ...models.passes import PassModel, load_pass_model
from ...models.value import ValueModel, load_model
from ...schema.codec import BadMessage, Message, as_json, clean_timestamp, encode
from ...schema.frames import SIDES, Ball, Frame, Match, Player, Team, Teams
from ...schema.outputs import TIME_UNKNOWN, Valuation
from ...schema.play import BALL_STATES, RESTARTS
from ...schema.readings import MOST_READINGS_HZ
from ...schema.topics import VALUATIONS
from ...tracking.kernels.records import DROPPED, ENDED_FIELDS, LIVE, MARKER, STATUSES
from ...tracking.memory import Memory
from ...tracking.open_matches import MAX_MATCHES, Batch, MarkerRow, OpenMatches
from ...tracking.tracker import WRONG_UNITS, Tracked, Tracker, is_sound
from . import snapshot
from .results import Named, Reject, Results
from .stage import Setup, Stage, TrackedBatch
from .stages import STAGES

_SLICE = 256
"""Messages valued at a time, so that the tensors of a batch of any size stay in the CPU's cache."""
_TIME_UNKNOWN = tuple(map(STATUSES.index, TIME_UNKNOWN))
_STEP_FIELDS = (
    *("status", "seq", "period_s", "restart", "valued", "phase", "team", "direction", "ball_state"),
    *("carrier_at", "carrier_end", "ball_x", "ball_y"),
)


class LiveMatch(NamedTuple):
    match: str
    run: str | None
    seq: int
    in_break: bool
    split: bool


def timed_stages() -> list[str]:
    return ["decode", "track", "emit", *(stage.name for stage in STAGES)]


class Engine:
    """Values any number of matches. Its output does not depend on how messages were batched or interleaved.

    One thread at a time may use an engine. Engines may share a loaded model.
    """

    def __init__(
        self,
        model: str | PathLike[str] | ValueModel = "default",
        *,
        shot_cells: int = 56,
        players_hz: float = 0,
        pass_model: str | PathLike[str] | PassModel = "default",
        max_matches: int = MAX_MATCHES,
    ) -> None:
        if not (players_hz == 0 or 0.1 <= players_hz <= MOST_READINGS_HZ):
            raise PitchpulseError(f"readings of players must be 0, or 0.1 to {MOST_READINGS_HZ:g} a second")
        self.pass_model = (
            pass_model if isinstance(pass_model, PassModel) else load_pass_model(fspath(pass_model))
        )
        self.model = model if isinstance(model, ValueModel) else load_model(fspath(model))
        self.setup, self._max_matches = (
            Setup(self.model, shot_cells, self.pass_model, players_hz),
            max_matches,
        )
        self._waiting: list[TrackedBatch] = []
        self.open_matches, self._tracker, self._stages = self._empty()
        self.stage_seconds = dict.fromkeys(timed_stages(), 0.0)
        """Where its time has gone so far. It affects no output."""
        self.watch: Callable[[TrackedBatch], None] | None = None
        """Is shown each batch once its stages have run, with the states that the model saw."""

    def _empty(self) -> tuple[OpenMatches, Tracker, list[Stage]]:
        stages = [stage(self.setup) for stage in STAGES]
        return OpenMatches(self._max_matches), Tracker(self.model.zones), stages

    def process(
        self,
        messages: Iterable[Message],
        keys: Sequence[bytes | None] | None = None,
        *,
        in_haste: bool = False,
    ) -> Results:
        """Value frames and apply markers. A bad message becomes a reject, and harms no other.

        With `keys`, a message whose key is not its match id is rejected. `in_haste` leaves out the stages
        that can wait. Then call `catch_up` before anything else.
        """
        out, raw = Results.empty(), [one if type(one) is bytes else as_json(one) for one in messages]
        for at in range(0, len(raw), _SLICE):
            began_s, part = perf_counter(), slice(at, at + _SLICE)
            batch = self.open_matches.read(raw[part], None if keys is None else keys[part], at)
            self.stage_seconds["decode"] += perf_counter() - began_s
            self._process(batch, out, in_haste)
        out.rejects.sort()
        return out

    def catch_up(self) -> Results:
        """The rest of what was processed `in_haste`."""
        out, waiting, self._waiting = Results.empty(), self._waiting, []
        for tracked in waiting:
            self._run_stages(tracked, out, (True,))
        return out

    def process_batch(self, batch: Batch) -> Results:
        """The same for messages that are decoded already: by `open_matches`, or always by the same other."""
        out = Results.empty()
        self._process(batch, out)
        out.rejects.sort()
        return out

    def value(self, frame: Message) -> Valuation | None:
        """One frame's valuation, or None if it is repeated or late. A bad frame raises BadMessage.

        Events come only from `process`.
        """
        results = Results.empty()
        self._process(self.open_matches.read([as_json(frame)]), results)
        for reject in results.rejects:
            raise BadMessage(reject.cause, reject.detail)
        valuations = results.valuations
        return valuations[0] if valuations else None

    def finish(self) -> Results:
        """End every match, as the end of a file does. The results hold the ends of the open phases."""
        return self.process_batch(self.open_matches.end_all())

    def _process(self, batch: Batch, out: Results, in_haste: bool = False) -> None:
        seconds, began_s = self.stage_seconds, perf_counter()
        moved = self._tracker.advance(batch)
        moved_s = perf_counter()
        seconds["track"] += moved_s - began_s
        tracked = self._begin_valuations(batch, moved, out)
        seconds["emit"] += perf_counter() - moved_s
        self._run_stages(tracked, out, (False,) if in_haste else (False, True))
        if in_haste:
            self._waiting.append(tracked)
        if self.watch:
            self.watch(tracked)

    def _run_stages(self, tracked: TrackedBatch, out: Results, can_wait: tuple[bool, ...]) -> None:
        batch, seconds, began_s = tracked.batch, self.stage_seconds, perf_counter()
        for stage in self._stages:
            if stage.can_wait not in can_wait:
                continue
            if batch.opened:
                stage.memory.open(batch.opened)
            stage.run(tracked, out)
            if batch.closed:
                stage.memory.close(batch.closed)
            ended_s = perf_counter()
            seconds[stage.name] += ended_s - began_s
            began_s = ended_s

    def _begin_valuations(self, batch: Batch, moved: Tracked, out: Results) -> TrackedBatch:
        """A valuation for each accepted frame, as far as tracking knows it, and a reject for each bad one."""
        steps, model = moved.steps, self.model.name
        tracked, valuations = (
            TrackedBatch(batch, steps, moved.states, [], [], [], []),
            out.topics[VALUATIONS.name],
        )
        if batch.unreadable:
            out.rejects += map(Reject._make, batch.unreadable)
        for row, side, team_name, players in batch.names:
            of = batch.rows[row].of
            out.named.append(Named(of.match, of.run, SIDES[side], team_name, players))
        if batch.unknown_teams:
            out.doubts["unknown_team"] = out.doubts.get("unknown_team", 0) + batch.unknown_teams
        columns = zip(batch.rows, *[steps[name].tolist() for name in _STEP_FIELDS])
        for (
            row, status, seq, period_s, restart, valued, phase, team, direction, ball_state,
            carrier_at, carrier_end, ball_x, ball_y,
        ) in columns:  # fmt: skip
            if status < LIVE or isinstance(row, MarkerRow):
                tracked.by_row.append(None)
                if status == DROPPED:
                    out.dropped += 1
                elif status != MARKER:
                    out.rejects.append(Reject(row.position, "units", WRONG_UNITS[status]))
                continue
            of = row.of
            valuation = Valuation(
                of.match, of.run, seq, row.frame_id, row.period,
                clean_timestamp(row.timestamp), row.clock, STATUSES[status], model,
                None if status in _TIME_UNKNOWN else period_s,
            )  # fmt: skip
            valuations.messages.append(valuation)
            valuations.positions.append(row.position)
            tracked.by_row.append(valuation)
            if restart:
                valuation.restart = RESTARTS[restart]
            if valued:
                valuation.team, valuation.direction, valuation.ball = SIDES[team], direction, (ball_x, ball_y)
                if status == LIVE:
                    valuation.phase, valuation.ball_state = phase, BALL_STATES[ball_state]
                if carrier_end:
                    valuation.carrier = batch.player_id(carrier_at, carrier_end)
                tracked.valuations.append(valuation)
                tracked.slots.append(of.slot)
                tracked.positions.append(row.position)
        return tracked

    def matches(self) -> list[LiveMatch]:
        memory = self._tracker.memory.records
        seqs, breaks, splits = (memory[name].tolist() for name in ("seq", "in_break", "split"))
        return [
            LiveMatch(of.match, of.run, seqs[of.slot], breaks[of.slot], splits[of.slot])
            for of in self.open_matches.runs
        ]

    def snapshot(self) -> bytes:
        """Everything that the open matches remember, for `restore`."""
        runs = list(self.open_matches.runs)
        slots = [of.slot for of in runs]
        parts = {name: snapshot.pack(one, slots) for name, one in _memories(self._tracker, self._stages)}
        ended = self.open_matches.ended
        kept = snapshot.columns_of(self._tracker.memory.records[ENDED_FIELDS][list(ended.values())])
        matches = [(of.match, of.run) for of in runs]
        return snapshot.dump(snapshot.Snapshot(self.model.name, matches, parts, list(ended), kept))

    def restore(self, data: bytes, *, keep_phases: bool = False) -> None:
        """Replace all state with a snapshot's.

        If another model made it, each open phase ends at its next frame. With `keep_phases` they go on, until
        `end_phases_for_new_model`.
        """
        stored = snapshot.load(data)
        open_matches, tracker, stages = self._empty()
        for match, run in stored.matches:
            open_matches.enter(match, run)
        for name, memory in _memories(tracker, stages):
            snapshot.unpack(stored.parts.get(name) or snapshot.Part({}), memory, len(stored.matches))
        tracking = tracker.memory.records
        if not (is_sound(tracking) and all(stage.is_sound(tracking) for stage in stages)):
            raise snapshot.Damaged
        for match, run in stored.ended:
            open_matches.enter_ended(match, run)
        ended = Tracker(self.model.zones).memory
        snapshot.unpack(snapshot.Part(stored.ended_columns), ended, len(stored.ended))
        tracker.memory.records = np.concatenate([tracking, ended.records], dtype=tracking.dtype)
        self.open_matches, self._tracker, self._stages = open_matches, tracker, stages
        if stored.model != self.model.name and not keep_phases:
            self.end_phases_for_new_model()

    def end_phases_for_new_model(self) -> None:
        """Each open phase ends at its next frame, with the reason `model_change`."""
        self._tracker.memory.records["model_changed"] = True

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no real frame waits. No state changes."""
        home = Team("h", [Player(i, 2.0 * i + 15, 3.0 * i - 15) for i in range(11)])
        away = Team("a", [Player(i, 50 - 2.0 * i, 1.0 * i) for i in range(11)])
        ball = Ball(35.0, 10.0, 0.0, True, "h")
        home.players[10].y = 10.0  # On the ball, in range.
        frames = [Frame(0, "2026-01-01T00:00:00.000Z", "first_half", Match("m"), Teams(home, away), ball)]
        passed = replace(ball, x=33.0)
        frames.append(replace(frames[0], timestamp="2026-01-01T00:00:00.080Z", ball=passed))
        setup = self.setup
        scratch = Engine(
            self.model, shot_cells=setup.shot_cells, players_hz=setup.players_hz, pass_model=self.pass_model
        )
        scratch.process([encode(frame) for frame in frames])
        scratch.finish()


def _memories(tracker: Tracker, stages: list[Stage]) -> Iterable[tuple[str, Memory]]:
    return [("tracking", tracker.memory), *((stage.name, stage.memory) for stage in stages)]
