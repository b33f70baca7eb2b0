"""The encoders that a value model may name. A change to what one computes needs a new version."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tracking.states import States
from . import pitch, situation, situation_features
from .features import Feature


class Encoder(NamedTuple):
    name: str
    """With its version, as a model's metadata has it."""
    input: str
    """The name of the ONNX graph's input."""
    features: tuple[Feature, ...]
    """One for each place on the second axis of what `encode` gives."""
    encode: Callable[[States], NDArray[np.float32]]


ENCODERS = {
    encoder.name: encoder
    for encoder in (
        *(
            Encoder(
                f"situation{kind}/{version}",
                "situation",
                situation_features.FEATURES[:width],
                partial(situation.encode, motion=motion, width=width),
            )
            for version, width in ((1, len(situation_features.FEATURES)), (2, situation.WIDTH))
            for kind, motion in (("", 1.0), ("-positions", 0.0))
        ),
        Encoder("pitch/1", "pitch", pitch.CHANNELS, partial(pitch.raster, channels=len(pitch.CHANNELS))),
        Encoder(
            "pitch-positions/1",
            "pitch",
            pitch.CHANNELS[: pitch.KINDS],
            partial(pitch.raster, channels=pitch.KINDS),
        ),
    )
}
