"""Small dense networks, and the shot model's files of them, which name their format and their role."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import PitchpulseError
from .session import open_session

FORMAT_KEY, ROLE_KEY = "pitchpulse_shot_format", "pitchpulse_shot_role"
FORMAT, _FORMATS = "2", ("1", "2")
"""Format 2 has an output for a foot and one for the head, where format 1 had one for both."""
BUNDLED = Path(__file__).parent / "weights"
# Few enough rows for every layer's activations to stay in the CPU's cache.
_ROWS_A_RUN = 2048


class Network:
    """Rows of features in, rows of numbers from 0 to 1 out."""

    def __init__(self, content: bytes) -> None:
        self._session = open_session(content)
        self._inputs: int = self._session.get_inputs()[0].shape[-1]
        self.outputs: int = self._session.get_outputs()[0].shape[-1]
        self.properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """(..., inputs) to (rows, outputs)."""
        rows = features.reshape(-1, self._inputs)
        if len(rows) <= _ROWS_A_RUN:
            return np.asarray(self._session.run(["outputs"], {"inputs": rows})[0])
        return np.concatenate([self(rows[i : i + _ROWS_A_RUN]) for i in range(0, len(rows), _ROWS_A_RUN)])


def network_path(folder: Path, role: str) -> Path:
    return folder / f"shot_{role}.onnx"


def load_network(folder: Path, role: str) -> Network:
    path = network_path(folder, role)
    try:
        network = Network(path.read_bytes())
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise PitchpulseError(f"cannot use the shot network {path}: {error}") from None
    if network.properties.get(ROLE_KEY) != role:
        raise PitchpulseError(f"{path} is not a '{role}' network written by `pitchpulse shots train`")
    if network.properties.get(FORMAT_KEY) not in _FORMATS:
        raise PitchpulseError(f"{path} was written by a later release: upgrade pitchpulse")
    return network
