"""What `ingest` tells Prometheus."""

import time
from collections.abc import Iterator

from prometheus_client import Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..replay.metrics import sender_metrics
from .pump import Pump

_BUCKETS_S = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.04)
_name = "pitchpulse_ingest_{}".format


class IngestMetrics(Collector):
    def __init__(self, pump: Pump) -> None:
        self._pump = pump
        self._delay = Histogram(
            _name("delay_seconds"), "From a read to its frames' handover.", buckets=_BUCKETS_S, registry=None
        )
        pump.on_sent = self._delay.observe

    def collect(self) -> Iterator[Metric]:
        pump = self._pump
        yield from sender_metrics(pump.sender, _name)
        yield from self._delay.collect()
        yield GaugeMetricFamily(_name("connected"), "1 while the source is open.", pump.connected)
        yield CounterMetricFamily(_name("connections"), "Times that the source was opened.", pump.connections)
        yield GaugeMetricFamily(
            _name("playing"), "1 from a period's first frame to its end.", pump.match.is_playing
        )
        silent_s = time.monotonic() - pump.framed_at_s
        yield GaugeMetricFamily(_name("silent_seconds"), "Since the last usable frame.", silent_s)
        lost = pump.recorder.lost if pump.recorder else 0
        yield CounterMetricFamily(_name("unrecorded_messages"), "Missing from the recording.", lost)
        left_out = CounterMetricFamily(
            _name("left_out"), "Lines, frames and positions left out.", labels=["what"]
        )
        for what, count in [*pump.left_out.counts.items()]:
            left_out.add_metric([what], count)
        yield left_out
