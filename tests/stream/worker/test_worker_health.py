"""The worker's HTTP endpoints and metrics, with no broker."""

from types import SimpleNamespace

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from support.processes import http_get

from pitchpulse.errors import PitchpulseError
from pitchpulse.stream.worker.checkpoints import Activity
from pitchpulse.stream.worker.health import serve_health
from pitchpulse.stream.worker.metrics import MAX_MATCH_SERIES, WorkerMetrics
from pitchpulse.stream.worker.options import WorkerOptions


def test_a_second_worker_takes_the_next_port_unless_it_was_told_which():
    host, checks = WorkerOptions.metrics_host, {"/readyz": lambda: "warming up"}
    address, _, taken = serve_health(host, [0], CollectorRegistry(), checks).rpartition(":")
    assert address == "http://127.0.0.1"
    second = serve_health(host, [int(taken), 0], CollectorRegistry(), checks).rpartition(":")[2]
    assert http_get(second, "/readyz") == (503, "warming up\n")
    assert http_get(taken, "/other")[0] == 404
    with pytest.raises(PitchpulseError, match=f"port {taken}.*--metrics-port"):
        serve_health(host, [int(taken)], CollectorRegistry(), checks)


def last_heard(*runs):
    heard = {(run.match, run.run): run for run in runs}
    metrics = WorkerMetrics({0: SimpleNamespace(number=0, lag=0, unsaved_since_s=None, activity=heard)})
    families = text_string_to_metric_families(generate_latest(metrics.registry).decode())
    [family] = [family for family in families if "last_heard" in family.name]
    return {sample.labels["match"]: sample.value for sample in family.samples}


def test_match_ids_stay_text_and_their_series_are_bounded():
    odd = '"} 1\n<script>\\ Köln'
    assert last_heard(Activity(odd, None, 0, 5.0, False)) == {odd: 5.0}
    many = last_heard(*(Activity(f"m{n}", None, 0, n, False) for n in range(MAX_MATCH_SERIES + 50)))
    assert len(many) == MAX_MATCH_SERIES


def test_an_abandoned_run_does_not_make_its_match_look_stalled():
    assert last_heard(Activity("m", "new", 0, 9.0, False), Activity("m", "old", 0, 1.0, False)) == {"m": 9.0}
    assert last_heard(Activity("m", "new", 0, 9.0, True), Activity("m", "old", 0, 1.0, False)) == {}
