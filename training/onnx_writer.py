"""Writing networks as ONNX files.

Graphs are written out node by node, from operators whose bits do not depend on the size of the batch.
"""

from collections.abc import Mapping, Sequence

import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

Shapes = Mapping[str, Sequence[int | str]]


def layer(operator: str, name: str, source: str, **attributes: int | list[int]) -> onnx.NodeProto:
    """A node called `name`, with the weights `name.weight` and `name.bias`."""
    node = helper.make_node(operator, [source, f"{name}.weight", f"{name}.bias"], [name])
    node.attribute.extend(helper.make_attribute(*attribute) for attribute in attributes.items())
    return node


def write_onnx(
    name: str,
    nodes: list[onnx.NodeProto],
    inputs: Shapes,
    outputs: Shapes,
    weights: Mapping[str, Tensor],
    properties: dict[str, str],
) -> bytes:
    def floats(shapes: Shapes) -> list[onnx.ValueInfoProto]:
        return [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in shapes.items()
        ]

    tensors = [numpy_helper.from_array(weight.detach().numpy(), name) for name, weight in weights.items()]
    graph = helper.make_graph(nodes, name, floats(inputs), floats(outputs), tensors)
    model = helper.make_model(
        graph, producer_name="pitchpulse", ir_version=8, opset_imports=[helper.make_opsetid("", 17)]
    )
    helper.set_model_props(model, properties)
    return model.SerializeToString()


def write_dense(role: str, layers: Sequence[nn.Linear], properties: dict[str, str]) -> bytes:
    """ReLU layers with sigmoid outputs."""
    nodes, weights, source = [], {}, "inputs"
    for i, linear in enumerate(layers):
        name, last = f"layer{i}", linear is layers[-1]
        weights |= {f"{name}.weight": linear.weight, f"{name}.bias": linear.bias}
        nodes.append(layer("Gemm", name, source, transB=1))
        source = "outputs" if last else f"{name}.active"
        nodes.append(helper.make_node("Sigmoid" if last else "Relu", [name], [source]))
    inputs, outputs = {"inputs": ("n", layers[0].in_features)}, {"outputs": ("n", layers[-1].out_features)}
    return write_onnx(role, nodes, inputs, outputs, weights, properties)
