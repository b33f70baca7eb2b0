"""A user's own ONNX model, made fit for the engine."""

import copy
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...analysis.notebook.inputs import ENCODER
from ...errors import PitchpulseError
from ...files import whole_file
from ...models.metadata import METADATA_KEY, Metadata
from ...models.session import open_session
from ...models.value import ValueModel, default_metadata
from ...schema.outcomes import Zones


def save_model(
    model: Any, path: str | PathLike[str], outcomes: Sequence[str] | str, *, surge: float | None = None
) -> None:
    """Write a model that `--model` takes, once it has passed the engine's checks.

    `model` is an ONNX model, or its file. It takes rows of `pitchpulse.input_units()` as float32. Its last
    output has a chance for each of the `outcomes` or, as from a classifier, the two classes of a single one.
    """
    try:
        import onnx
        from onnx import helper
    except ImportError:
        raise PitchpulseError("save_model needs the onnx package: pip install onnx") from None

    outcomes = (outcomes,) if isinstance(outcomes, str) else tuple(outcomes)
    model = copy.deepcopy(model) if isinstance(model, onnx.ModelProto) else onnx.load(model)
    graph, (source, width) = model.graph, _tried(model.SerializeToString())
    columns = [1] if (width, len(outcomes)) == (2, 1) else [*range(len(outcomes))]
    if width not in (len(outcomes), columns[-1] + 1):
        raise PitchpulseError(
            f"the model gives {width} numbers for each row, and {len(outcomes)} outcomes are named"
        )
    result = graph.output[-1].name
    renamed = {"values": "own.values", ENCODER.input: "own.input", source: ENCODER.input}
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.output[:] = [renamed.get(name, name) for name in node.output]
    next(one for one in graph.input if one.name == source).name = ENCODER.input
    graph.initializer.append(helper.make_tensor("own.shape", onnx.TensorProto.INT64, [2], [-1, width]))
    graph.initializer.append(
        helper.make_tensor("own.columns", onnx.TensorProto.INT64, [len(columns)], columns)
    )
    graph.node.append(helper.make_node("Reshape", [renamed.get(result) or result, "own.shape"], ["own.rows"]))
    graph.node.append(helper.make_node("Gather", ["own.rows", "own.columns"], ["values"], axis=1))
    del graph.output[:], graph.value_info[:]
    graph.output.append(helper.make_tensor_value_info("values", onnx.TensorProto.FLOAT, ["n", len(outcomes)]))
    if not any(one.domain in ("", "ai.onnx") for one in model.opset_import):
        model.opset_import.append(helper.make_opsetid("", 17))

    usual = default_metadata()
    metadata = Metadata(
        encoder=ENCODER.name,
        outcomes=outcomes,
        zones=Zones(),
        smoothing_s=usual.smoothing_s,
        surge=surge or usual.surge,
    )
    helper.set_model_props(model, {METADATA_KEY: msgspec.json.encode(metadata).decode()})
    content = model.SerializeToString()
    try:
        ValueModel(content, Path(path).stem)
    except PitchpulseError as error:
        raise PitchpulseError(f"the engine could not use this model: {error}") from None
    with whole_file(Path(path)) as scratch:
        scratch.write_bytes(content)


def _tried(content: bytes) -> tuple[str, int]:
    """The input's name, and how many numbers the last output has for a row."""
    width = len(ENCODER.features)
    try:
        session = open_session(content)
        (source,) = (one.name for one in session.get_inputs())
        result = session.run(None, {source: np.zeros((3, width), np.float32)})[-1]
    except Exception as error:  # ONNX Runtime's errors have no common class.
        cause = " ".join(str(error).split())[:300]
        raise PitchpulseError(
            f"the model must take any number of rows of {width} float32 inputs: {cause}"
        ) from None
    if not isinstance(result, np.ndarray):
        raise PitchpulseError('its last output is not an array: give skl2onnx options={"zipmap": False}')
    return source, result.size // 3
