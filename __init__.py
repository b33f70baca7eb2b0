"""How dangerous is this football position? Live, 25 times a second.

match = pitchpulse.value("sample")  # or a kloppy dataset, a long data frame or a match file
match.to_df("frames")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .analysis.notebook.inputs import input_units
    from .analysis.notebook.match import ValuedMatch, value
    from .analysis.notebook.moment import Moment
    from .errors import PitchpulseError
    from .stream.engine.core import Engine
    from .training.value.own import save_model

__all__ = ["Engine", "Moment", "PitchpulseError", "ValuedMatch", "input_units", "save_model", "value"]
_HOMES = {
    "Engine": ".stream.engine.core",
    "Moment": ".analysis.notebook.moment",
    "PitchpulseError": ".errors",
    "ValuedMatch": ".analysis.notebook.match",
    "input_units": ".analysis.notebook.inputs",
    "save_model": ".training.value.own",
    "value": ".analysis.notebook.match",
}


def __getattr__(name: str) -> object:
    # On demand, so that a command which values nothing does not wait for Numba and ONNX Runtime.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
