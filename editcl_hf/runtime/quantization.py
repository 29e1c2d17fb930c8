"""Turning an ONNX graph's products with weights into int8, so that no row's result depends on another row.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch. Here each token has its own.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

# Without VNNI, x86 adds two products of 8 bits in 16, which a weight beyond this could overflow.
LARGEST_WEIGHT = 63
SMALLEST_MATRIX = 1024  # weights
GROUP = 64  # The embeddings' weights that share a scale. It is as in an int8 model's files, so those lose nothing more.


def quantize_table(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings as int8, `[tokens, groups, weights]`, and their scales."""
    groups = table.reshape(len(table), -1, math.gcd(GROUP, table.shape[1]))
    scales = np.maximum(np.abs(groups).max(2, keepdims=True), 1e-20) / 127
    return np.rint(groups / scales).astype(np.int8), scales


def quantize(onnx: Any, proto: Any) -> None:
    """Rewrite `proto`, a `ModelProto`, in place. `onnx` is the package."""
    graph = proto.graph
    nodes: list[Any] = []
    weights = {tensor.name: tensor for tensor in graph.initializer}
    written = dict(weights)  # The exporter writes some weights as nodes.
    for node in graph.node:
        if node.op_type == "Constant" and len(node.attribute[0].t.dims) == 2:
            written[node.output[0]] = node.attribute[0].t
    before_relu = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Relu"}
    unscaled: dict[str, tuple[str, str]] = {}  # Each int8 product before its rows' scales, and those scales.
    activations: dict[str, tuple[str, str, str]] = {}

    def constant(name: str, value: Any, dtype: Any) -> str:
        if name not in weights:
            weights[name] = onnx.numpy_helper.from_array(np.asarray(value, dtype), name)
        return name

    def add(operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or f"int8.{len(nodes)}"
        nodes.append(onnx.helper.make_node(operator, inputs, [output], output, **attributes))
        return output

    def quantize_rows(name: str) -> tuple[str, str, str]:
        """The bytes, their zero point and each row's scale."""
        zero, levels, owed = 128, 127, None
        if name in before_relu:
            # With a zero point of 0, rounding is the ReLU. The scales of the product before it can wait too.
            zero, levels = 0, 255
            name, owed = unscaled.get(before_relu[name], (before_relu[name], None))
        top = add("Max", add("ReduceMax", add("Abs", name) if zero else name, last_axis), tiny)
        scale = add("Div", top, constant(f"int8.levels{levels}", levels, np.float32))
        point = constant(f"int8.zero{zero}", zero, np.uint8)
        rows = add("QuantizeLinear", add("Mul", name, add("Reciprocal", scale)), one, point)
        return rows, point, add("Mul", scale, owed) if owed else scale

    one, tiny = constant("int8.one", 1, np.float32), constant("int8.tiny", 1e-20, np.float32)
    last_axis = constant("int8.last_axis", [-1], np.int64)
    for node in graph.node:
        weight = written.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or len(weight.dims) != 2 or np.prod(weight.dims) < SMALLEST_MATRIX:
            nodes.append(node)
            continue
        if node.input[0] not in activations:
            activations[node.input[0]] = quantize_rows(node.input[0])
        rows, point, scale = activations[node.input[0]]
        matrix = onnx.numpy_helper.to_array(weight)
        steps = np.maximum(np.abs(matrix).max(0), 1e-20) / LARGEST_WEIGHT
        rounded = constant(f"{node.input[1]}.int8", np.rint(matrix / steps), np.int8)
        column_scales = constant(f"{node.input[1]}.scales", steps, np.float32)
        product = add("MatMulIntegerToFloat", rows, rounded, one, column_scales, point, domain="com.microsoft")
        unscaled[add("Mul", product, scale, output=node.output[0])] = product, scale

    used, needed = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if not used.isdisjoint(node.output):
            needed.append(node)
            used.update(_inputs(node))
    kept = [tensor for name, tensor in weights.items() if name in used]
    graph.CopyFrom(onnx.helper.make_graph(needed[::-1], graph.name, graph.input, graph.output, kept))
    proto.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))


def quantize_lstms(onnx: Any, graph: Any) -> None:
    """After `quantize`, and only for a graph that takes one sentence: here all of a run's words share a scale."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in (node for node in graph.node if node.op_type == "LSTM"):
        node.op_type, node.domain = "DynamicQuantizeLSTM", "com.microsoft"
        node.input.extend([""] * (8 - len(node.input)))
        for name in node.input[1:3]:
            matrices = onnx.numpy_helper.to_array(weights[name]).transpose(0, 2, 1)
            steps = np.maximum(np.abs(matrices).max(1), 1e-20) / LARGEST_WEIGHT
            rounded = np.rint(matrices / steps[:, None]).astype(np.int8)
            weights[name].CopyFrom(onnx.numpy_helper.from_array(rounded, name))
            for part, values in (("scales", steps), ("zeros", np.zeros(steps.shape, np.int8))):
                graph.initializer.append(onnx.numpy_helper.from_array(values, f"{name}.{part}"))
                node.input.append(f"{name}.{part}")


def _inputs(node: Any) -> Iterator[str]:
    """With those that the branches of an `If` take from outside."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _inputs(inner)
