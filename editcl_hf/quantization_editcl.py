"""Turning an ONNX graph's products with weights into int8, so that no row's result depends on another row.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch. Here each token has its own.
"""

from typing import Any

import numpy as np

# Without VNNI, x86 adds two products of 8 bits in 16, which a weight beyond this could overflow.
LARGEST_WEIGHT = 63
SMALLEST_MATRIX = 1024  # weights


def quantize(onnx: Any, model: Any) -> None:
    """Rewrite `model`, a `ModelProto`, in place. `onnx` is the package."""
    graph, nodes = model.graph, []
    weights = {tensor.name: tensor for tensor in graph.initializer}
    never_negative = {node.output[0] for node in graph.node if node.op_type == "Relu"}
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
        zero, levels = (0, 255) if name in never_negative else (128, 127)
        top = add("ReduceMax", add("Abs", name) if zero else name, last_axis)
        scale = add("Div", add("Max", top, tiny), constant(f"int8.levels{levels}", levels, np.float32))
        point = constant(f"int8.zero{zero}", zero, np.uint8)
        return add("QuantizeLinear", add("Mul", name, add("Reciprocal", scale)), one, point), point, scale

    one, tiny = constant("int8.one", 1, np.float32), constant("int8.tiny", 1e-20, np.float32)
    last_axis = constant("int8.last_axis", [-1], np.int64)
    for node in graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or len(weight.dims) != 2 or np.prod(weight.dims) < SMALLEST_MATRIX:
            nodes.append(node)
            continue
        if node.input[0] not in activations:
            activations[node.input[0]] = quantize_rows(node.input[0])
        rows, point, scale = activations[node.input[0]]
        matrix = onnx.numpy_helper.to_array(weight)
        steps = np.maximum(np.abs(matrix).max(0), 1e-20) / LARGEST_WEIGHT
        rounded = constant(f"{weight.name}.int8", np.rint(matrix / steps), np.int8)
        column_scales = constant(f"{weight.name}.scales", steps, np.float32)
        product = add("MatMulIntegerToFloat", rows, rounded, one, column_scales, point, domain="com.microsoft")
        add("Mul", product, scale, output=node.output[0])

    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
