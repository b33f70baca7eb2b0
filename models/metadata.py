"""What a value model's ONNX file says about itself."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ..errors import PitchpulseError
from ..schema.outcomes import OUTCOME_NAMES, Zones
from .race import Race
from .set_pieces import Rates

FORMAT = 1
METADATA_KEY = "pitchpulse"


class Source(Struct, frozen=True):
    """One file that a model learned from."""

    name: str
    sha256: str
    matches: tuple[str, ...]
    states: int


class Metadata(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    encoder: str
    outcomes: Annotated[tuple[str, ...], Meta(min_length=1)]
    zones: Zones
    smoothing_s: Annotated[float, Meta(ge=0, le=10)]
    """Time constant of the exponential smoothing that the engine applies."""
    surge: Annotated[float, Meta(gt=0, le=1)]
    """The rise of the first outcome in four seconds that counts as a surge."""
    race: Race | None = None
    rates: Rates | None = None
    """For travelling balls and set pieces. A model without these uses the default model's."""
    data: tuple[Source, ...] = ()
    settings: dict[str, str | int | float | bool] = {}
    """How it was trained. For people to read: serving does not depend on it."""


class _Format(Struct):
    format: int


def read_metadata(properties: dict[str, str]) -> Metadata:
    """Parse an ONNX file's metadata properties, or say why they are not those of a value model."""
    if METADATA_KEY not in properties:
        raise PitchpulseError("it has no pitchpulse metadata, so `pitchpulse train` did not write it")
    try:
        found = msgspec.json.decode(properties[METADATA_KEY], type=_Format).format
        if found > FORMAT:
            raise PitchpulseError(
                f"it is in model format {found} and this release reads up to {FORMAT}: upgrade pitchpulse"
            )
        metadata = msgspec.json.decode(properties[METADATA_KEY], type=Metadata)
    except msgspec.DecodeError as error:
        raise PitchpulseError(f"its metadata is not that of a value model: {error}") from None
    if unknown := [outcome for outcome in metadata.outcomes if outcome not in OUTCOME_NAMES]:
        raise PitchpulseError(
            f"it has the outcome {unknown[0]!r}, which this release lacks: upgrade pitchpulse"
        )
    if metadata.outcomes != tuple(outcome for outcome in OUTCOME_NAMES if outcome in metadata.outcomes):
        raise PitchpulseError(f"its outcomes must come once each, in the order {', '.join(OUTCOME_NAMES)}")
    return metadata
