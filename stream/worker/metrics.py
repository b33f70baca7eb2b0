"""The worker's Prometheus metrics. A frame costs a list append; the counting is done in bulk."""

import logging
import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from ...schema.faults import DOUBTS, STATUS_FAULTS
from ...schema.outputs import Valuation
from ..engine.core import Engine, timed_stages
from ..engine.results import Results
from .partition import Partition

log = logging.getLogger(__name__)

_LOG_EVERY_S = 60
PREFIX = "pitchpulse_worker"
MAX_MATCH_SERIES = 1000
_LATENCY_EDGES_MS = (0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40, 60, 100, 250, 500, 1000, 2500, 10_000, 60_000)
_THREAT_EDGES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
_STAGE_LABELS = {"values": "model"}
"""Where a stage's label on dashboards is not its name."""
_CAUSES = (
    "empty",
    "too_large",
    "not_json",
    "schema",
    "timestamp",
    "key",
    "units",
    "too_many_matches",
    "no_match",
)
_MAX_UNCOUNTED = 256


class _BulkHistogram:
    def __init__(self, name: str, text: str, edges: Iterable[float]) -> None:
        self._name, self._text = f"{PREFIX}_{name}", text
        self._edges = np.array([*edges, np.inf])
        self._counted = np.zeros(len(self._edges), np.int64), 0.0
        self.uncounted: list[float] = []

    def count(self) -> None:
        if self.uncounted:
            values = np.array(self.uncounted)
            self.uncounted.clear()
            counts, total = self._counted
            added = np.bincount(np.searchsorted(self._edges, values), minlength=len(counts))
            # One assignment, so that a scrape on another thread sees counts and sum together.
            self._counted = counts + added, total + float(values.sum())

    def family(self) -> Metric:
        counts, total = self._counted
        buckets = list(zip(map(floatToGoString, self._edges), counts.cumsum().tolist(), strict=True))
        return HistogramMetricFamily(self._name, self._text, buckets=buckets, sum_value=total)


class WorkerMetrics(Collector):
    """Written on the worker's loop and read on the server's thread."""

    def __init__(self, held: Mapping[int, Partition]) -> None:
        disable_created_metrics()
        self.registry = CollectorRegistry(auto_describe=False)
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._held = held

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"{PREFIX}_{name}", text, labels, registry=self.registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"{PREFIX}_{name}", text, labels, registry=self.registry)

        self.rebalances = counter("rebalances", "Times that the group gave this worker a set of partitions.")
        self.lost = counter("lost_messages", "Messages that Kafka deleted before they were valued.")
        self.splits = counter("split_matches", "Matches found on more than one partition.")
        self.ready = gauge("ready", "1 while /readyz is true.")
        self.broker_up = gauge("broker_up", "1 while Kafka answers.")
        self.model = gauge("model_info", "The model in use.", "model")
        self._frames = counter("frames", "Frames valued, by status.", "status")
        self._dropped = counter("dropped", "Frames dropped as repeated or late.")
        self._rejects = counter("rejects", "Messages sent to the rejects topic, by cause.", "cause")
        self._doubts = counter(
            "doubts", "Frames that were valued although part of them was ignored.", "cause"
        )
        self._logged_at_s: dict[str, float] = {}
        self._events = counter("phase_events", "Phase events, by kind.", "event")
        self._play_events = counter("events", "Messages of the events topic, by kind.", "event")
        # A series that first appears at 1 has no increase, so an alert would miss the first reject.
        for status in ("live", *STATUS_FAULTS):
            self._frames.labels(status)
        for doubt in DOUBTS:
            self._doubts.labels(doubt)
        for cause in _CAUSES:
            self._rejects.labels(cause)

        self.stage_seconds: dict[str, float] = dict.fromkeys(
            (*timed_stages(), "encode", "confirm", "checkpoint"), 0.0
        )
        self._valuations: list[Valuation] = []
        self._latency = _BulkHistogram(
            "latency_seconds",
            "From a frame's arrival in Kafka to Kafka's confirmation of its valuation.",
            (edge / 1000 for edge in _LATENCY_EDGES_MS),
        )
        self._reading_latency = _BulkHistogram(
            "reading_latency_seconds",
            "From a frame's arrival in Kafka to Kafka's confirmation of its reading of the players.",
            (edge / 1000 for edge in _LATENCY_EDGES_MS),
        )
        self._batch_size = _BulkHistogram("batch_size", "Messages in a batch.", (2**n for n in range(13)))
        self._threat = _BulkHistogram("threat", "The threat of live frames, to show drift.", _THREAT_EDGES)

    def take_stage_seconds(self, engine: Engine, batch_s: float) -> None:
        """Move an engine's times here. What a batch took beyond them went on encoding its outputs."""
        in_engine = engine.stage_seconds
        self.stage_seconds["encode"] += batch_s - sum(in_engine.values())
        for stage, spent_s in in_engine.items():
            self.stage_seconds[stage] += spent_s
            in_engine[stage] = 0.0

    def confirmed(self, size: int, results: Sequence[Results], arrivals_ms: Iterable[int]) -> None:
        """Note a batch whose outputs Kafka has just confirmed."""
        self._latency.uncounted += _ages_s(arrivals_ms)
        self._batch_size.uncounted.append(size)
        for result in results:
            self._valuations += result.valuations
            for event in result.phases:
                self._events.labels(event.event).inc()
            for event in result.events:
                self._play_events.labels(event.event).inc()
            for reject in result.rejects:
                self._rejects.labels(reject.cause).inc()
            for doubt, frames in result.doubts.items():
                self._doubts.labels(doubt).inc(frames)
                self._log(doubt, f"in some frames, {DOUBTS[doubt]}")
            if result.dropped:
                self._dropped.inc(result.dropped)
        if len(self._valuations) >= _MAX_UNCOUNTED:
            self.count()

    def readings_confirmed(self, arrivals_ms: Iterable[int | None]) -> None:
        self._reading_latency.uncounted += _ages_s(filter(None, arrivals_ms))

    def count(self) -> None:
        valuations, self._valuations = self._valuations, []
        for status, frames in Tally([valuation.status for valuation in valuations]).items():
            self._frames.labels(status).inc(frames)
            if status in STATUS_FAULTS:
                match = next(valuation.match for valuation in valuations if valuation.status == status)
                self._log(status, f"match {match!r} has no value: {STATUS_FAULTS[status]}")
        self._threat.uncounted += [
            valuation.threat
            for valuation in valuations
            if valuation.phase is not None and valuation.threat is not None
        ]
        for histogram in (self._latency, self._reading_latency, self._batch_size, self._threat):
            histogram.count()

    def _log(self, kind: str, text: str) -> None:
        if time.monotonic() > self._logged_at_s.get(kind, -np.inf) + _LOG_EVERY_S:
            self._logged_at_s[kind] = time.monotonic()
            log.warning("%s", text)

    def collect(self) -> Iterator[Metric]:
        for histogram in (self._latency, self._reading_latency, self._batch_size, self._threat):
            yield histogram.family()
        stages = CounterMetricFamily(f"{PREFIX}_stage_seconds", "Time spent in each stage.", labels=["stage"])
        for stage, spent_s in self.stage_seconds.items():
            stages.add_metric([_STAGE_LABELS.get(stage, stage)], spent_s)
        yield stages

        held = list(self._held.values())
        yield GaugeMetricFamily(f"{PREFIX}_partitions", "Partitions that this worker holds.", len(held))
        lag = GaugeMetricFamily(f"{PREFIX}_lag_messages", "Messages not yet valued.", labels=["partition"])
        for partition in held:
            lag.add_metric([str(partition.number)], partition.lag)
        yield lag
        now_s = time.monotonic()
        age_s = max((now_s - (partition.unsaved_since_s or now_s) for partition in held), default=0)
        yield GaugeMetricFamily(
            f"{PREFIX}_checkpoint_age_seconds", "Age of the oldest work that no checkpoint holds.", age_s
        )
        yield from _match_families(held)


def _match_families(held: Iterable[Partition]) -> Iterator[Metric]:
    # A match's newest run speaks for it, so a restarted replay does not leave a stalled match behind.
    runs = sorted(
        (one for partition in held for one in partition.activity.values()), key=lambda run: run.at_s
    )
    matches = {one.match: one for one in runs}.values()
    playing = [one for one in matches if not one.in_break]
    yield GaugeMetricFamily(f"{PREFIX}_live_matches", "Matches in play.", len(playing))
    yield GaugeMetricFamily(
        f"{PREFIX}_matches_in_break", "Matches between periods.", len(matches) - len(playing)
    )
    last_heard = GaugeMetricFamily(
        f"{PREFIX}_match_last_heard_timestamp_seconds",
        "When each match in play last had a frame. Absent in a break and after the match.",
        labels=["match"],
    )
    for one in islice(reversed(playing), MAX_MATCH_SERIES):
        last_heard.add_metric([one.match], one.at_s)
    yield last_heard


def _ages_s(arrivals_ms: Iterable[int]) -> list[float]:
    # Kafka rounds its time down to a millisecond, and its clock may be ahead of ours.
    now_ms = time.time() * 1000 - 0.5
    return [(now_ms - at) / 1000 if at < now_ms else 0.0 for at in arrivals_ms]
