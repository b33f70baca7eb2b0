"""The values stage: each outcome's chance, its change through the phase, and the phase events."""

from math import isnan

import numpy as np
from numpy.typing import NDArray

from ...schema.outcomes import OUTCOME_NAMES, ZONES, Zones
from ...schema.outputs import PhaseEvent, Valuation, Values, values_of
from ...schema.play import PHASE_STARTS
from ...schema.topics import PHASES
from ...tracking.kernels.records import REASONS
from ...tracking.memory import Memory
from . import trends
from .results import Results
from .stage import Setup, Stage, TrackedBatch

_ZONE_BITS = {name: 1 << bit for bit, name in enumerate(ZONES)}


class ValuesStage(Stage):
    """A match's note is its newest valuation with values, which the end of the phase will describe."""

    name = "values"

    def __init__(self, setup: Setup) -> None:
        self.memory = Memory(trends.TREND, note=Valuation, event_seq=-1, start=trends.UNKNOWN)
        self._model = model = setup.model
        self._zones_m = None if model.zones == Zones() else (model.zones.final_m, model.zones.goal_m)
        self._known = [(OUTCOME_NAMES.index(name), name) for name in model.outcomes]
        self._lacking = [name for name in OUTCOME_NAMES if name not in model.outcomes]
        columns = [(index, _ZONE_BITS.get(name, 0)) for index, name in self._known]
        self._columns = np.array(columns, trends.COLUMN)
        self._no_values = np.zeros((0, len(columns)), np.float32)
        self._valued, self._events = np.zeros(0, trends.VALUED), np.zeros(0, trends.EVENT)
        self._settings = float(model.smoothing_s), float(model.surge)

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        steps, live = tracked.steps, tracked.valuations
        raw, tracked.kept = (
            self._model.appraise(tracked.states, tracked.xg) if live else (self._no_values, None)
        )
        if len(steps) > len(self._valued):
            self._valued = np.zeros(len(steps), trends.VALUED)
            self._events = np.zeros(len(steps) * trends.MOST_EVENTS_A_ROW, trends.EVENT)
        valued, events = self._valued, self._events
        count = trends.follow(steps, raw, self._columns, self.memory.records, *self._settings, valued, events)
        if live:
            self._fill_in(live, valued[: len(live)])
        for index in range(count):
            row = tracked.batch.rows[events[index]["row"]]
            out.topics[PHASES.name].add(self._event(events[index], row.of.slot, tracked), row.position)
        self.memory.notes.update(zip(tracked.slots, live))

    def _fill_in(self, live: list[Valuation], valued: NDArray[np.void]) -> None:
        numbers = (
            valued["values"].tolist(),
            valued["deltas"].tolist(),
            valued["swing"].tolist(),
            valued["phase_s"].tolist(),
        )
        for valuation, chances, changes, swing, phase_s in zip(live, *numbers):
            for index, name in self._known:
                setattr(valuation, name, chances[index])
            if valuation.phase is None:
                continue
            valuation.delta, valuation.swing, valuation.phase_s = Values(*changes), swing, phase_s
            for name in self._lacking:
                setattr(valuation.delta, name, None)

    def _event(self, found: np.void, slot: int, tracked: TrackedBatch) -> PhaseEvent:
        kind, live_before = found["kind"], int(found["live_before"])
        at = (
            self._last_live(slot, live_before, tracked)
            if kind == trends.END
            else tracked.valuations[live_before]
        )
        assert at.phase is not None and at.team is not None
        event = PhaseEvent(
            trends.EVENTS[kind], at.match, at.run, int(found["seq"]), at.phase, at.team,
            at.frame_id, at.period, at.timestamp, at.clock, at.model, at.period_s,
        )  # fmt: skip
        event.started_by = PHASE_STARTS[found["started_by"]]
        zones = [name for name, bit in _ZONE_BITS.items() if found["zones"] & bit]
        if kind == trends.END:
            event.duration_s, event.zones = float(found["duration_s"]), zones
            event.start, event.peak = _values(found["start"]), _values(found["peak"])
            event.end, event.delta = values_of(at), at.delta
            event.reason = REASONS[tracked.steps[found["row"]]["ended"]]
        else:
            event.values = values_of(at)
            event.zones_m = self._zones_m if kind == trends.START else None
            event.zone = zones[0] if kind == trends.ZONE else None
            event.swing = float(found["rise"]) if kind == trends.SURGE else None
        return event

    def _last_live(self, slot: int, live_before: int, tracked: TrackedBatch) -> Valuation:
        for index in reversed(range(live_before)):
            if tracked.slots[index] == slot:
                return tracked.valuations[index]
        return self.memory.notes[slot]

    def is_sound(self, tracking: NDArray[np.void]) -> bool:
        for slot in np.flatnonzero(tracking["open"]).tolist():
            last = self.memory.notes.get(slot)
            if last is None or last.phase is None or last.team is None:
                return False
        last_us = self.memory.records["last_us"]
        if not np.isin(self.memory.records["started_by"], range(len(PHASE_STARTS))).all():
            return False
        return bool(np.all((last_us <= tracking["time_us"]) | ~tracking["open"]))


def _values(numbers: NDArray[np.float64]) -> Values:
    return Values(*(None if isnan(number) else number for number in numbers.tolist()))
