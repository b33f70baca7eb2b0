"""`pitchpulse demo`."""

import logging
import signal
from contextlib import suppress
from typing import Annotated

import typer

from .logs import set_up_logs
from .replay import Speed, parse_time

app = typer.Typer()
log = logging.getLogger(__name__)

DEFAULT_PORT = 8080
SAMPLE_START_S = 73 * 60.0 + 35
"""On the match clock: each side is about to attack, and a goal comes within a minute of play."""


@app.command()
def demo(
    file: Annotated[str, typer.Argument(help="A match file.")] = "sample",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65_535, help="The control room's.", show_default=f"{DEFAULT_PORT} if free"),
    ] = None,
    speed: Speed = 1,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after playing for this long.")] = None,
    start: Annotated[
        float | None, typer.Option(parser=parse_time, metavar="MM:SS", help="Begin here on the match clock.")
    ] = None,
    model: Annotated[str, typer.Option(help="default, paper or an .onnx file.")] = "default",
    broker: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Use this Kafka, under the prefix pitchpulse-demo."),
    ] = None,
) -> None:
    """Watch a real match being valued: starts Kafka, a worker, the feed and a replay, and stops them all."""
    from ..children import free_port, require_free_port
    from ..demo.show import Show, run_show
    from ..errors import PitchpulseError
    from ..stream.replay.schedule import Excerpt, Schedule
    from ..tracking.archive import require_undamaged, source_path

    set_up_logs()
    try:
        require_free_port(chosen := DEFAULT_PORT if port is None else port or free_port())
    except PitchpulseError:
        if port is not None:
            raise
        chosen = free_port()
    excerpt = Excerpt(start_s=start or 0, skip_gaps=True)
    if start is None and file == "sample":
        # The play before it is valued first, so that the momentum chart has a past.
        excerpt = Excerpt(start_s=SAMPLE_START_S, lead_in=True, skip_gaps=True)
    schedule = Schedule(file, excerpt, on_problem=log.warning)
    if source_path(file).is_file():
        require_undamaged(source_path(file))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_show(Show(iter(schedule), speed, model, chosen), broker, seconds)
