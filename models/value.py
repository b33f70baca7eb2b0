"""Value models: game states in, one chance for each outcome out."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from ..encoders.registry import ENCODERS, Encoder
from ..errors import PitchpulseError
from ..tracking.states import MAX_PLAYERS, States, empty_states, in_view
from .appraisal import Appraiser, Predict
from .metadata import Metadata, read_metadata
from .paper import SparseNetwork, weight_shapes
from .race import Race
from .session import check_batch_invariance, open_session
from .set_pieces import Rates

WEIGHTS = Path(__file__).parent / "weights"
BUNDLED = ("default", "paper")
MAX_MODEL_BYTES = 100_000_000
_ROUNDING = 1e-5


class ValueModel:
    """A model that has been tried and found fit. It keeps no state, so engines and threads may share one."""

    predict: Predict
    """The network: (n, len(outcomes)) chances for balls at a foot, the same bits whatever the batch."""
    appraise: Appraiser
    """The same for any state."""

    def __init__(self, content: bytes, label: str) -> None:
        try:
            session = open_session(content)
            self.metadata = read_metadata(session.get_modelmeta().custom_metadata_map)
            self.predict = _predictor(session, self.metadata)
            if not self._is_exact():
                self.predict = _predictor(session, self.metadata, singly=True)
            self.race = self.metadata.race or default_metadata().race or Race()
            self.rates = self.metadata.rates or default_rates()
            self.appraise = Appraiser(
                self.predict, self.metadata.outcomes, self.metadata.zones, self.race, self.rates
            )
        except PitchpulseError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no common class.
            raise PitchpulseError(f"ONNX Runtime cannot run it: {' '.join(str(error).split())}") from None
        self.name = f"{label[:40]}-{hashlib.sha256(content).hexdigest()[:8]}"
        self.content = content
        self.outcomes = self.metadata.outcomes
        self.zones = self.metadata.zones
        self.smoothing_s = self.metadata.smoothing_s
        self.surge = self.metadata.surge

    def _is_exact(self) -> bool:
        """Whether it gives the same bits in any batch. Raises if it is unfit."""
        states = trial_states(18)
        values = self.predict(states)
        if values.dtype != np.float32 or values.shape != (18, len(self.metadata.outcomes)):
            raise PitchpulseError("it does not give one float for each of its outcomes")
        if not ((values >= 0) & (values <= 1)).all():
            raise PitchpulseError("it gives values that are not between 0 and 1")
        return check_batch_invariance(lambda rows: self.predict(states[rows]), len(values), _ROUNDING)


@cache
def default_metadata() -> Metadata:
    return read_metadata(
        open_session((WEIGHTS / "default.onnx").read_bytes()).get_modelmeta().custom_metadata_map
    )


def default_rates() -> Rates:
    if rates := default_metadata().rates:
        return rates
    raise PitchpulseError("the bundled default model has no rates for set pieces: train it with --actions")


def load_model(spec: str) -> ValueModel:
    """Load "default", "paper" or an .onnx file that `pitchpulse train` wrote."""
    path = WEIGHTS / f"{spec}.onnx" if spec in BUNDLED else Path(spec)
    try:
        if not path.is_file():
            raise PitchpulseError("there is no such file, and the bundled models are `default` and `paper`")
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise PitchpulseError(f"it is larger than {MAX_MODEL_BYTES // 10**6} MB")
        return ValueModel(path.read_bytes(), path.stem)
    except (PitchpulseError, OSError) as error:
        raise PitchpulseError(f"cannot use the model {spec}: {error}") from None


def trial_states(count: int, seed: int = 0) -> States:
    """Random states, from an empty pitch to a crowded one."""
    random = np.random.default_rng(seed)
    states = empty_states(count)
    states["counts"][1:] = random.integers(0, MAX_PLAYERS + 1, states["counts"][1:].shape)
    states["keeper"] = random.integers(-1, states["counts"][:, 1])
    ball, players = states["ball"], states["players"]
    for name, most_of_ball, most_of_player in (("x", 55, 55), ("y", 36, 36), ("vx", 20, 6), ("vy", 20, 6)):
        ball[name] = random.uniform(-most_of_ball, most_of_ball, count)
        players[name] = np.where(
            in_view(states), random.uniform(-most_of_player, most_of_player, players.shape), 0
        )
    return states


def _predictor(session: InferenceSession, metadata: Metadata, singly: bool = False) -> Predict:
    """`singly` is for a graph whose rounding depends on the batch, as most exporters' products do."""
    encoder = ENCODERS.get(metadata.encoder)
    if encoder is None:
        raise PitchpulseError(
            f"it needs the encoder {metadata.encoder}, and this release has {', '.join(ENCODERS)}: "
            "upgrade pitchpulse, or train it again"
        )
    if encoder.input == "pitch":
        return _sparse(session, encoder, len(metadata.outcomes))
    name, encode, run = encoder.input, encoder.encode, session.run

    def predict(inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(run(["values"], {name: inputs})[0])

    if singly:
        return lambda states: np.concatenate([*map(predict, np.split(encode(states), len(states) or 1))])
    return lambda states: predict(encode(states))


def _sparse(session: InferenceSession, encoder: Encoder, outcomes: int) -> Predict:
    """The graph is the plain dense network, and lists its weights as outputs for the sparse one to use."""
    states, shapes = trial_states(3), weight_shapes(len(encoder.features), outcomes)
    inputs = {encoder.input: encoder.encode(states), "possession": np.ones((3, 1), np.float32)}
    dense, *weights = map(np.asarray, session.run(["values", *shapes], inputs))
    if [weight.shape for weight in weights] == list(shapes.values()):
        network = SparseNetwork(dict(zip(shapes, weights, strict=True)))
        if np.allclose(network(states), dense, atol=1e-4):
            return network
    raise PitchpulseError("it takes the paper's pitch image, but is not the paper's network")
