"""Writing an ONNX graph operator by operator, with the weights of PyTorch's layers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

OPSET, IR_VERSION = 23, 11
FLOAT, INT64 = 1, 7  # ONNX's numbers for them.


class Graph:
    """`graph.Add(a, 1.0)` adds a node, and gives the name of its output. What is not a name becomes a constant."""

    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [f"{operator}.{len(self.nodes)}.{number}" for number in range(outputs)]
            given = [value if isinstance(value, str) else self.constant(value) for value in inputs]
            self.nodes.append(self.onnx.helper.make_node(operator, given, names, names[0], **attributes))
            return names if outputs > 1 else names[0]

        return add

    def constant(self, value: Any) -> str:
        array = np.asarray(value.detach() if isinstance(value, Tensor) else value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(self.onnx.numpy_helper.from_array(array, f"constant.{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self.inputs.append(self.onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def linear(self, rows: str, *layers: Any) -> str:
        """Of several layers, the outputs side by side."""
        matrices, biases = zip(*map(_weights, layers), strict=True)
        product, bias = self.MatMul(rows, torch.cat(matrices, 1)), torch.cat(biases)
        return self.Add(product, bias) if bias.any() else product

    def columns(self, rows: str, count: int) -> list[str]:
        return self.Split(rows, axis=-1, num_outputs=count, outputs=count)

    def join(self, *parts: Any) -> str:
        return self.Concat(*parts, axis=-1)

    def floats(self, value: str) -> str:
        return self.Cast(value, to=FLOAT)

    def finish(self, outputs: Mapping[str, tuple[str, int]]) -> Any:
        """The `ModelProto`. `outputs` has each one's value and type, by its name."""
        helper = self.onnx.helper
        nodes = self.nodes + [helper.make_node("Identity", [value], [name]) for name, (value, _) in outputs.items()]
        declared = [helper.make_tensor_value_info(name, kind, None) for name, (_, kind) in outputs.items()]
        graph = helper.make_graph(nodes, "editcl", self.inputs, declared, self.constants)
        return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])


def _weights(layer: Any) -> tuple[Tensor, Tensor]:
    """The matrix, `[inputs, outputs]`, and the bias. A layer with an adapter is asked what it does to each input."""
    bias = layer(torch.zeros(layer.in_features))
    return layer.weight.T if type(layer) is nn.Linear else layer(torch.eye(layer.in_features)) - bias, bias
