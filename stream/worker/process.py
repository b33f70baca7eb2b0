"""A worker's life: warm up, wait for Kafka, work, and then drain or fail."""

import asyncio
import faulthandler
import gc
import logging
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress

import uvloop
from aiokafka.errors import KafkaError

from ...errors import PitchpulseError
from ...models.passes import load_pass_model
from ...models.value import load_model
from ..engine.core import Engine
from ..kafka.reaching import BrokerUnreachable
from ..kafka.rights import REFUSALS, explain_refusal, worker_rights
from ..kafka.settings import KafkaSettings
from ..kafka.topics import ensure_topics
from .agent import Worker
from .health import serve_health
from .metrics import WorkerMetrics
from .monitor import Monitor
from .options import DEFAULT_METRICS_PORT, WorkerOptions
from .partition import Partition

log = logging.getLogger(__name__)

_DRAIN_S = 10
_LEAVE_S = 2
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def run_worker(settings: KafkaSettings, options: WorkerOptions, on_ready: Callable[[str], None]) -> None:
    """Work until SIGTERM or SIGINT. Call it on the main thread of a process that ends when it returns."""
    _Process(settings, options, on_ready).run()


class _Process:
    def __init__(
        self, settings: KafkaSettings, options: WorkerOptions, on_ready: Callable[[str], None]
    ) -> None:
        self._settings, self._options, self._on_ready = settings, options, on_ready
        self._held: dict[int, Partition] = {}
        self._metrics = WorkerMetrics(self._held)
        self._metrics.ready.set_function(lambda: not self._why_not_ready())
        self._metrics.broker_up.set_function(lambda: bool(self._monitor and self._monitor.connected_since_s))
        self._monitor: Monitor | None = None
        self._stage: str | None = "warming up"

    def _why_not_healthy(self) -> str | None:
        what = self._monitor and self._monitor.stuck_on(self._options.stuck_s)
        return f"stuck: {what}" if what else None

    def _why_not_ready(self) -> str | None:
        cut_off = self._monitor and not self._monitor.connected_since_s
        return self._stage or ("Kafka does not answer" if cut_off else self._why_not_healthy())

    def run(self) -> None:
        options = self._options
        for number in _STOP_SIGNALS:  # Until it joins the group there is nothing to drain.
            signal.signal(number, lambda *_: sys.exit(0))
        given = options.metrics_port
        ports = range(DEFAULT_METRICS_PORT, DEFAULT_METRICS_PORT + 100) if given is None else [given]
        checks = {"/healthz": self._why_not_healthy, "/readyz": self._why_not_ready}
        address = serve_health(options.metrics_host, ports, self._metrics.registry, checks)

        model, pass_model = load_model(options.model), load_pass_model(options.pass_model)
        self._metrics.model.labels(model.name).set(1)

        def new_engine() -> Engine:
            return Engine(
                model,
                shot_cells=options.shot_cells,
                players_hz=options.players_hz,
                pass_model=pass_model,
                max_matches=options.max_matches,
            )

        new_engine().warm_up()
        self._stage = "waiting for Kafka"
        self._wait_for_kafka()
        self._stage = "joining the group"
        # A full collection would walk all of Numba's objects and hold up every frame for a tenth of a second.
        gc.freeze()
        gc.set_threshold(20_000)
        # A scrape then holds the interpreter for no more than this at a stretch.
        sys.setswitchinterval(0.0005)
        summary = f"model {model.name}, group {self._settings.group_id}, metrics at {address}/metrics"
        # Not asyncio.run, which would wait for tasks that a Kafka client does not let go of in an outage.
        uvloop.new_event_loop().run_until_complete(self._work(new_engine, summary))

    def _wait_for_kafka(self) -> None:
        reported_at_s = None
        while True:
            try:
                ensure_topics(self._settings, timeout_s=2)
                return
            except BrokerUnreachable as error:
                if reported_at_s is None or time.monotonic() - reported_at_s > 60:
                    log.warning("%s. Waiting for it", error)
                    reported_at_s = time.monotonic()
                time.sleep(0.2)

    async def _work(self, new_engine: Callable[[], Engine], summary: str) -> None:
        stop = asyncio.Event()
        for number in _STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        worker = Worker(self._settings, self._options, new_engine, self._held, self._metrics)
        tasks: list[asyncio.Task[None]] = []

        async def run_faust() -> None:
            await worker.store.start()
            self._monitor = monitor = Monitor(worker)
            spawn(monitor.run())
            await worker.app.start()
            await worker.app.wait_until_stopped()
            raise worker.app.crash_reason or PitchpulseError("Faust stopped by itself")

        async def announce() -> None:
            await worker.joined.wait()
            self._stage = None
            self._on_ready(summary)

        def on_done(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                worker.fail(error)

        def spawn(job: Coroutine[None, None, None]) -> asyncio.Task[None]:
            tasks.append(asyncio.create_task(job))
            tasks[-1].add_done_callback(on_done)
            return tasks[-1]

        spawn(run_faust())
        spawn(announce())
        spawn(_watchdog(self._options.stuck_s))
        await asyncio.wait(
            [asyncio.create_task(stop.wait()), worker.failure], return_when=asyncio.FIRST_COMPLETED
        )

        self._stage = "stopping"
        if not worker.failure.done():
            draining = spawn(worker.drain())
            await asyncio.wait(
                [draining, worker.failure], timeout=_DRAIN_S, return_when=asyncio.FIRST_COMPLETED
            )
            if not draining.done():
                worker.fail(
                    PitchpulseError("Kafka did not confirm the last batch. The next worker will redo it")
                )
        error = worker.failure.result() if worker.failure.done() else None
        for task in tasks:
            task.cancel()
        # Leaving the group saves the other workers from waiting out the session.
        await asyncio.wait([asyncio.create_task(_leave(worker))], timeout=_LEAVE_S)
        # Whatever is still waiting for Kafka now ends with the process, unannounced.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        if isinstance(error, REFUSALS):
            raise explain_refusal(error, self._settings, worker_rights(self._settings)) from error
        if isinstance(error, KafkaError):
            raise PitchpulseError(f"Kafka at {self._settings.broker} failed: {error!r}") from error
        if error:
            raise error


async def _watchdog(stuck_s: float) -> None:
    """Exit with every thread's stack if the loop stops turning, even while compiled code holds the GIL."""
    while True:
        faulthandler.dump_traceback_later(10 * stuck_s, exit=True)
        await asyncio.sleep(stuck_s)


async def _leave(worker: Worker) -> None:
    with suppress(KafkaError):
        await asyncio.gather(worker.app.stop(), worker.store.stop())
