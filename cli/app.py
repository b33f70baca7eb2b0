"""The `pitchpulse` command. Each module imports its heavy libraries only when its command runs."""

import signal
import sys

import typer

from ..errors import PitchpulseError
from . import (
    benchmark,
    broker,
    clips,
    convert,
    demo,
    export,
    feed,
    ingest,
    passes,
    replay,
    report,
    shots,
    training,
    value,
    worker,
)

app = typer.Typer(
    help="How dangerous is this football position? Live, 25 times a second.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (
    demo,
    broker,
    worker,
    replay,
    ingest,
    feed,
    convert,
    value,
    export,
    report,
    clips,
    training,
    passes,
    shots,
    benchmark,
):
    app.add_typer(commands.app)


@app.callback()
def root() -> None:
    pass


def main() -> None:
    # Unwinding removes half-written files. Servers put their own handler in its place.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="pitchpulse")
    except (PitchpulseError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
