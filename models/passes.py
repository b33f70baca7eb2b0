"""The pass model: for each of the carrier's team-mates, how likely a pass is and whether it arrives."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..errors import PitchpulseError
from ..tracking.states import MAX_PLAYERS, States
from .network import BUNDLED, Network
from .pass_features import ENCODER, FEATURES, RACE, encode_passes
from .race import OPTIONS, imagine_reception
from .value import MAX_MODEL_BYTES, ValueModel

ENCODER_KEY = "pitchpulse_pass_encoder"
RATED = np.dtype([("likely", "f8"), ("chance", "f8"), ("value", "f8"), ("way", "i8")])
"""NaN for whoever is not a team-mate of a carrier."""


class PassModel:
    """Its network gives two chances for each row of FEATURES: the first, as odds, weighs the choice."""

    def __init__(self, content: bytes, label: str) -> None:
        try:
            self._network = Network(content)
            tried = self._network(np.zeros((2, len(FEATURES)), np.float32))
        except Exception:  # ONNX Runtime's errors have no common class.
            raise PitchpulseError("it is not a network that `pitchpulse passes train` wrote") from None
        if (encoder := self._network.properties.get(ENCODER_KEY)) != ENCODER:
            raise PitchpulseError(f"it needs the input {encoder}, and this release has {ENCODER}")
        if tried.shape != (2, 2) or not ((tried >= 0) & (tried <= 1)).all():
            raise PitchpulseError("it does not give two chances for each team-mate")
        self.name = f"{label[:40]}-{hashlib.sha256(content).hexdigest()[:8]}"

    def rate(self, states: States, values: ValueModel | None = None) -> NDArray[np.void]:
        """(n, MAX_PLAYERS) of RATED, by the attackers' rows. With `values`, `value` is its headline."""
        features, options = encode_passes(states, RACE)
        if not len(options):
            return _gather(len(states), options, features[:, :2].copy(), features[:, :1].copy())
        worth = (
            values.predict(_receptions(states, options, values.appraise.race))
            if values
            else np.full((len(options), 1), np.nan, np.float32)
        )
        return _gather(len(states), options, self._network(features), worth)


def load_pass_model(spec: str) -> PassModel:
    """Load "default", or an .onnx file that `pitchpulse passes train` wrote."""
    return _default() if spec == "default" else _load(Path(spec))


@cache
def _default() -> PassModel:
    return _load(BUNDLED / "passes.onnx")


def _load(path: Path) -> PassModel:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise PitchpulseError(f"it is larger than {MAX_MODEL_BYTES // 10**6} MB")
        return PassModel(path.read_bytes(), path.stem)
    except (PitchpulseError, OSError) as error:
        raise PitchpulseError(f"cannot use the pass model {path}: {error}") from None


@kernel(nogil=True, **OPTIONS)
def _receptions(states: States, options: NDArray[np.void], races: NDArray[np.void]) -> States:
    imagined = np.empty(len(options), states.dtype)
    for index in range(len(options)):
        option: Record = options[index]
        imagined[index] = states[option.of]
        imagine_reception(states[option.of], races[0], option.row, option.claim, imagined[index])
    return imagined


@kernel(nogil=True, error_model="numpy")
def _gather(
    count: int, options: NDArray[np.void], outputs: NDArray[np.float32], worth: NDArray[np.float32]
) -> NDArray[np.void]:
    rated, totals = np.zeros((count, MAX_PLAYERS), RATED), np.zeros(count)
    rated["likely"][:] = rated["chance"][:] = rated["value"][:] = np.nan
    for index in range(len(options)):
        option: Record = options[index]
        out: Record = rated[option.of, option.row]
        out.likely = (outputs[index, 0] + 1e-9) / (1 - outputs[index, 0] + 1e-6)
        out.chance, out.value, out.way = outputs[index, 1] * option.onside, worth[index, 0], option.way
        totals[option.of] += out.likely
    for index in range(len(options)):
        option: Record = options[index]
        out: Record = rated[option.of, option.row]
        out.likely /= totals[option.of]
    return rated
