"""`pitchpulse feed`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..stream.kafka.settings import KafkaSettings
from .kafka_options import kafka_options

app = typer.Typer()


@app.command()
@kafka_options
def feed(
    settings: KafkaSettings,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, envvar="PITCHPULSE_PORT", help="0 takes any free port.")
    ] = 8080,
    host: Annotated[
        str, typer.Option(envvar="PITCHPULSE_HOST", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="PITCHPULSE_TOKEN",
            help="16 or more characters. Prefer the variable: other users can read a command line.",
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(
            envvar="PITCHPULSE_STATE",
            help="The file that keeps the operator's settings.",
            show_default="feed-PREFIX-PORT.json in your state folder",
        ),
    ] = None,
    stale_after: Annotated[
        float,
        typer.Option(envvar="PITCHPULSE_STALE_AFTER", help="Seconds after which a value is too old to air."),
    ] = 1.5,
    style: Annotated[
        Path | None,
        typer.Option(envvar="PITCHPULSE_STYLE", help="A TOML file of colours, typeface, crests and words."),
    ] = None,
) -> None:
    """Serve the graphics, their data and the control room."""
    import platformdirs

    from ..feed.service import run
    from ..feed.state.hub import Hub
    from ..feed.state.settings import SettingsStore
    from ..feed.style import Style
    from ..feed.web.access import check_token

    check_token(host, token)
    if not 0.1 <= stale_after <= 30:
        raise PitchpulseError("--stale-after must be from 0.1 to 30 seconds")
    state = state or platformdirs.user_state_path("pitchpulse") / f"feed-{settings.prefix}-{port}.json"
    run(Hub(SettingsStore(state), stale_after, style=Style(style)), settings, host, port, token)
