"""Options that `convert`, `ingest` and `replay` share."""

import re
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.pitch import PITCH_SIZES, is_pitch

MatchId = Annotated[
    str | None,
    typer.Option(metavar="ID", help="By default the provider's id, or else one made from the first frame."),
]
PitchSize = Annotated[
    str | None,
    typer.Option(metavar="LENGTHxWIDTH", help="The pitch in metres, such as 105x68. It outranks the files'."),
]
HoldMb = Annotated[
    int, typer.Option(min=1, help="How much of a live feed is held in memory through an outage of Kafka.")
]
MetricsPort = Annotated[int | None, typer.Option(min=1, max=65_535, help="Serve /metrics here.")]
MetricsHost = Annotated[str, typer.Option(envvar="PITCHPULSE_HOST", help="Where /metrics listens.")]


def pitch_size(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[x×]\s*(\d+(?:\.\d+)?)\s*m?\s*", text, re.IGNORECASE)
    if not found or not is_pitch(float(found[1]), float(found[2])):
        raise PitchpulseError(f"--pitch {text}: give the length and width, within {PITCH_SIZES}, as 105x68")
    return float(found[1]), float(found[2])
