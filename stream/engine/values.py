"""The values stage: each outcome's chance, its change through the phase, and the phase events."""

from math import isnan

import numpy as np
from numpy.typing import NDArray

from ...schema.outcomes import OUTCOME_NAMES, ZONES
from ...schema.outputs import PhaseEvent, Valuation, Values, values_of
from ...schema.topics import PHASES
from ...tracking.kernels.records import REASONS
from ...tracking.memory import Memory
from . import trends
from .results import Results
from .stage import Setup, Stage, TrackedBatch

_ZONE_BITS = {name: 1 << bit for bit, name in enumerate(ZONES)}


class ValuesStage(Stage):
    """A match's note is its newest live valuation, which the end of the phase will describe."""

    name = "values"

    def __init__(self, setup: Setup) -> None:
        self.memory = Memory(trends.TREND, note=Valuation, event_seq=-1, start=trends.UNKNOWN)
        self._model = model = setup.model
        columns = [(OUTCOME_NAMES.index(name), _ZONE_BITS.get(name, 0)) for name in model.outcomes]
        self._columns = np.array(columns, trends.COLUMN)
        self._no_values = np.zeros((0, len(columns)), np.float32)
        self._settings = float(model.smoothing_s), float(model.surge)

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        steps, live = tracked.steps, tracked.valuations
        raw = self._model.predict(tracked.states) if live else self._no_values
        valued = np.zeros(len(live), trends.VALUED)
        events = np.empty(len(steps) * trends.MOST_EVENTS_A_ROW, trends.EVENT)
        count = trends.follow(steps, raw, self._columns, self.memory.records, *self._settings, valued, events)
        if live:
            self._fill_in(live, valued)
        for index in range(count):
            row = tracked.batch.rows[events[index]["row"]]
            out.topics[PHASES.name].add(self._event(events[index], row.of.slot, tracked), row.position)
        self.memory.notes.update(zip(tracked.slots, live, strict=True))

    def _fill_in(self, live: list[Valuation], valued: NDArray[np.void]) -> None:
        names = self._model.outcomes
        deltas = [Values() for _ in live]
        columns = zip(names, valued["values"].T.tolist(), valued["deltas"].T.tolist(), strict=False)
        for name, chances, changes in columns:
            for valuation, delta, chance, change in zip(live, deltas, chances, changes, strict=True):
                setattr(valuation, name, chance)
                setattr(delta, name, change)
        for valuation, delta, swing in zip(live, deltas, valued["swing"].tolist(), strict=True):
            valuation.delta, valuation.swing = delta, swing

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
            at.frame_id, at.period, at.timestamp, at.clock, at.model,
        )  # fmt: skip
        zones = [name for name, bit in _ZONE_BITS.items() if found["zones"] & bit]
        if kind == trends.END:
            event.duration_s, event.zones = float(found["duration_s"]), zones
            event.start, event.peak = _values(found["start"]), _values(found["peak"])
            event.end, event.delta = values_of(at), at.delta
            event.reason = REASONS[tracked.steps[found["row"]]["ended"]]
        else:
            event.values = values_of(at)
            event.zone = zones[0] if kind == trends.ZONE else None
            event.swing = at.swing if kind == trends.SURGE else None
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
        return bool(np.all((last_us <= tracking["time_us"]) | ~tracking["open"]))


def _values(numbers: NDArray[np.float64]) -> Values:
    return Values(*(None if isnan(number) else number for number in numbers.tolist()))
