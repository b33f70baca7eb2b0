"""Value networks as ONNX graphs."""

import msgspec
from onnx import helper

from ...encoders import pitch, situation
from ...models.metadata import METADATA_KEY, Metadata
from ...models.paper import PADDING_X, STRIDE, weight_shapes
from ..onnx_writer import layer, write_onnx
from .network import DefaultNetwork
from .paper import PaperNetwork


def export(network: DefaultNetwork | PaperNetwork, metadata: Metadata) -> bytes:
    properties = {METADATA_KEY: msgspec.json.encode(metadata).decode()}
    values = {"values": ("n", len(metadata.outcomes))}
    if isinstance(network, DefaultNetwork):
        nodes = [
            layer("Gemm", "hidden", "situation", transB=1),
            helper.make_node("Sigmoid", ["hidden"], ["gate"]),
            helper.make_node("Mul", ["hidden", "gate"], ["active"]),
            layer("Gemm", "output", "active", transB=1),
            helper.make_node("Sigmoid", ["output"], ["share"]),
            helper.make_node("Mul", ["share", "ceiling"], ["values"]),
        ]
        return write_onnx(
            "value", nodes, {"situation": ("n", situation.WIDTH)}, values, network.state_dict(), properties
        )

    channels, nodes, source = network.conv1.in_channels, [], "pitch"
    for name, padding in (("conv1", PADDING_X), ("conv2", 0), ("conv3", 0)):
        nodes.append(layer("Conv", name, source, strides=[STRIDE] * 2, pads=[0, padding] * 2))
        nodes.append(helper.make_node("Relu", [name], [source := f"{name}.active"]))
    nodes += [
        helper.make_node("Flatten", [source], ["flat"]),
        helper.make_node("Concat", ["flat", "possession"], ["joined"], axis=1),
        layer("Gemm", "dense", "joined", transB=1),
        helper.make_node("Relu", ["dense"], ["dense.active"]),
        layer("Gemm", "output", "dense.active", transB=1),
        helper.make_node("HardSigmoid", ["output"], ["values"], alpha=1.0, beta=0.0),  # Clips to 0..1.
    ]
    inputs = {"pitch": ("n", channels, pitch.ROWS, pitch.COLUMNS), "possession": ("n", 1)}
    outputs = {**values, **weight_shapes(channels, len(metadata.outcomes))}
    return write_onnx(
        "value",
        nodes,
        inputs,
        outputs,
        {**network.state_dict(), "conv1.weight": network.first_kernel()},
        properties,
    )
