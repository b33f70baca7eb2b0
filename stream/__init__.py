"""The engine, and the Kafka worker, replay and broker around it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .engine.core import Engine

__all__ = ["Engine"]


def __getattr__(name: str) -> object:
    # On demand, so that commands which value nothing do not wait for Numba and ONNX Runtime.
    if name == "Engine":
        from .engine.core import Engine

        return Engine
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
