"""What a replay, or a forwarded live feed, tells Prometheus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ...errors import PitchpulseError
from .sender import FrameSender


@dataclass(eq=False)
class ReplayMetrics(Collector):
    """Read at each scrape, so that sending a frame costs nothing more."""

    sender: FrameSender
    bad_lines: int = 0
    behind_s: float = 0

    def collect(self) -> Iterator[Metric]:
        name = "pitchpulse_replay_{}".format
        yield from sender_metrics(self.sender, name)
        yield CounterMetricFamily(name("bad_lines"), "Lines left out as unreadable.", self.bad_lines)
        yield GaugeMetricFamily(name("behind_seconds"), "How late the last frame was sent.", self.behind_s)


def sender_metrics(sender: FrameSender, name: Callable[[str], str]) -> Iterator[Metric]:
    yield CounterMetricFamily(name("frames"), "Frames sent.", sender.frames)
    yield CounterMetricFamily(name("confirmed_messages"), "Messages that Kafka stored.", sender.confirmed)
    yield CounterMetricFamily(name("dropped_frames"), "Frames lost in a long outage.", sender.dropped)
    yield GaugeMetricFamily(name("unconfirmed_messages"), "Messages awaiting Kafka.", sender.unconfirmed)


def serve_metrics(collector: Collector, host: str, port: int) -> None:
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise PitchpulseError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
