"""`pitchpulse broker`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .logs import set_up_logs

app = typer.Typer()


@app.command()
def broker(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 9092,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--dir", file_okay=False, help="Where messages are kept.", show_default="your user data folder"
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="PITCHPULSE_MAVEN_MIRROR", help="A Maven repository to fetch from."
        ),
    ] = None,
) -> None:
    """Run a real one-node Apache Kafka on loopback. It needs neither Docker nor an installed Java."""
    from platformdirs import user_data_path

    from ..stream.broker.local import LocalBroker

    set_up_logs()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    folder = folder or user_data_path("pitchpulse") / "broker"
    with suppress(KeyboardInterrupt), LocalBroker(folder, port, mirror=mirror) as kafka:
        print(f"ready {kafka.address} (messages are kept in {kafka.folder})", flush=True)
        assert kafka.process
        kafka.process.wait()
        kafka.is_ready()
