"""`pitchpulse replay`."""

import logging
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import PitchpulseError
from ..stream.kafka.settings import KafkaSettings
from .kafka_options import kafka_options
from .options import HoldMb, MetricsHost, MetricsPort
from .stopping import StopRequest

if TYPE_CHECKING:
    from ..stream.replay.outgoing import Outgoing
    from ..stream.replay.schedule import Schedule

app = typer.Typer()
log = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 20
_FILES_PATIENCE_S = 120


def parse_speed(text: str) -> float:
    try:
        speed = math.inf if str(text).lower() == "max" else float(str(text).removesuffix("x"))
    except ValueError:
        speed = 0
    if not speed > 0:
        raise typer.BadParameter("give a number above 0, such as 2 or 0.5, or max")
    return speed


def parse_time(text: str) -> float:
    found = re.fullmatch(r"(?:(\d{1,6}):(?=[0-5]\d(?:\.|$)))?(\d{1,9}(?:\.\d+)?)", str(text))
    if not found:
        raise typer.BadParameter("give MM:SS, such as 63:30, or a number of seconds")
    return int(found[1] or 0) * 60 + float(found[2])


Speed = Annotated[float, typer.Option(parser=parse_speed, metavar="X|max", help="How many times real time.")]


@app.command()
@kafka_options
def replay(
    settings: KafkaSettings,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Match files, played at once; `sample`; or - for a live feed."
        ),
    ],
    speed: Speed = 1,
    fps: Annotated[float | None, typer.Option(help="Resample to this frame rate.")] = None,
    copies: Annotated[
        int, typer.Option(help="Send each match this many times at once, as ID-1, ID-2...")
    ] = 1,
    match_id: Annotated[str | None, typer.Option(metavar="ID", help="Send the match under this id.")] = None,
    start: Annotated[
        float | None, typer.Option(parser=parse_time, metavar="MM:SS", help="Begin here on the match clock.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(parser=parse_time, metavar="MM:SS", help="Stop after this much play.")
    ] = None,
    skip_gaps: Annotated[
        bool, typer.Option("--skip-gaps", help="Do not wait out gaps or half time.")
    ] = False,
    patience: Annotated[
        float | None,
        typer.Option(
            min=1,
            max=3600,
            metavar="SECONDS",
            help="How long an outage of Kafka may last.",
            show_default=f"{_FILES_PATIENCE_S}; any time for a live feed",
        ),
    ] = None,
    hold_mb: HoldMb = 256,
    metrics_port: MetricsPort = None,
    host: MetricsHost = "127.0.0.1",
) -> None:
    """Send archived matches to Kafka, paced by their timestamps, or forward a live feed."""
    from ..stream.replay import pacing as player
    from ..stream.replay.backfill import Backfill
    from ..stream.replay.live_input import live_messages
    from ..stream.replay.metrics import ReplayMetrics, serve_metrics
    from ..stream.replay.outgoing import Names
    from ..stream.replay.schedule import Excerpt, Schedule, together
    from ..stream.replay.sender import FrameSender

    excerpt = Excerpt(fps=fps, start_s=start or 0, duration_s=duration, skip_gaps=skip_gaps)
    names = Names(match_id, copies)
    last_shown = -math.inf

    def on_problem(text: str) -> None:
        nonlocal last_shown
        metrics.bad_lines += 1
        # A feed that has gone wholly wrong must neither flood the log nor fall out of it.
        if metrics.bad_lines <= _PROBLEMS_SHOWN or time.monotonic() > last_shown + 10:
            last_shown = time.monotonic()
            log.warning("%s", text)

    def on_due(_: Outgoing, due: float) -> None:
        if backfill:
            backfill.give_way()
        metrics.behind_s = time.monotonic() - due

    live = "-" in files
    if live and (len(files) > 1 or excerpt != Excerpt() or speed not in (1, math.inf)):
        raise PitchpulseError(
            "- forwards a live feed as it comes, so it takes no other file, "
            "and no --speed, --fps, --start, --duration or --skip-gaps"
        )
    schedules = [] if live else [Schedule(file, excerpt, names, on_problem) for file in files]
    for schedule in schedules:
        schedule.survey()
    # Not sys.stdin: Python cannot exit cleanly while a thread waits on that.
    stdin = open(0, "rb", closefd=False) if live else None  # noqa: SIM115
    messages = live_messages(stdin, names, on_problem) if stdin else together(schedules)

    stopped, is_backfill = StopRequest(), speed > 1 and not live
    with ExitStack() as stack:
        sender = stack.enter_context(
            FrameSender(
                settings,
                backfill=is_backfill,
                patience_s=patience or (math.inf if live else _FILES_PATIENCE_S),
                hold_bytes=hold_mb * 10**6 * live,
                stopped=stopped,
            )
        )
        backfill = stack.enter_context(closing(Backfill(settings, sender, stopped))) if is_backfill else None
        metrics, began = ReplayMetrics(sender), time.monotonic()
        if metrics_port:
            serve_metrics(metrics, host, metrics_port)
        with _progress(schedules, lambda: sender.frames):
            player.replay(messages, sender, math.inf if live else speed, stopped=stopped, on_due=on_due)
    left_out = f"; left out {metrics.bad_lines:,} unreadable lines" if metrics.bad_lines else ""
    took_s, sent = time.monotonic() - began, sender.frames - sender.dropped
    print(f"sent {sent:,} frames to {settings.frames_topic} in {took_s:.1f} s{left_out}")
    if sender.dropped:
        raise PitchpulseError(f"{sender.dropped:,} frames were dropped in an outage: raise --hold-mb")


@contextmanager
def _progress(schedules: list[Schedule], frames: Callable[[], int]) -> Iterator[None]:
    """A bar that reads the replay's counters when it is drawn, and so costs a frame nothing."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    bar = Progress(*Progress.get_default_columns()[:3], TimeElapsedColumn(), console=console)
    totals = [schedule.last_line or 0 for schedule in schedules]
    task = bar.add_task("", total=sum(totals) if totals and all(totals) else None)

    def draw() -> Progress:
        done = sum(schedule.line_number for schedule in schedules)
        bar.update(task, completed=done, description=f"{frames():,} frames")
        return bar

    with Live(get_renderable=draw, console=console, refresh_per_second=2, transient=True):
        yield
