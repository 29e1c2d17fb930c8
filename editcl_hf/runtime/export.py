"""Writing a model's heavy parts as ONNX graphs, with a free batch size and length."""

import copy
import functools
import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..configuration_editcl import EditCLConfig
from ..network.model import EditCLNetwork
from ..saved.fingerprint import fingerprint
from .quantization import quantize
from .scorer_graph import check_scorer_graph, scorer_graph
from .sessions import MANIFEST, NEEDS_EXTRA, WHOLE, has_whole_graph

PRECISIONS = ("int8", "fp32")

# Each graph's inputs and outputs, with their free axes.
_TOKENS, _SLOTS = {0: "batch", 1: "tokens"}, {0: "batch", 1: "slots"}
GRAPHS: dict[str, tuple[dict[str, dict[int, str]], dict[str, dict[int, str]]]] = {
    "encoder": ({"embedded": _TOKENS, "mask": _TOKENS}, {"tokens": _TOKENS, "keys_values": _TOKENS}),
    "decoder": ({"hidden": _SLOTS, "mask": _SLOTS, "keys_values": _TOKENS, "source_mask": _TOKENS}, {"output": _SLOTS}),
    "vocabulary": ({"query": {0: "rows"}}, {"logits": {0: "rows"}}),
    "layers": ({"embedded": _TOKENS, "mask": _TOKENS}, {"states": _TOKENS}),
}
HEAD_GRAPHS = ("encoder", "decoder", "vocabulary")


def scorer_graphs(config: EditCLConfig) -> tuple[str, ...]:
    """Over other encoders than T5's, the scorer itself stays in PyTorch."""
    return () if config.scorer is None else (WHOLE,) if has_whole_graph(config) else ("layers",)


def graphs_of(config: EditCLConfig) -> tuple[str, ...]:
    """The names of a model's graphs."""
    return scorer_graphs(config) + HEAD_GRAPHS


def check_exportable(config: EditCLConfig) -> None:
    if config.writer_layers:
        raise ValueError(
            "this model writes with a pretrained decoder (writer_layers), which has no ONNX graphs: "
            "use the torch back end"
        )


class _Part(nn.Module):
    def __init__(self, model: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def sample_inputs(model: EditCLNetwork, batch: int, tokens: int, slots: int) -> dict[str, tuple[Tensor, ...]]:
    """Inputs for each graph, with some padding."""
    generator = torch.Generator().manual_seed(0)
    embedded = model.get_input_embeddings()(
        torch.randint(model.config.vocab_size, (batch, tokens), generator=generator)
    )
    source_mask, mask = (torch.arange(size) < size - torch.arange(batch)[:, None] for size in (tokens, slots))
    hidden = torch.randn(batch, slots, model.config.hidden_size, generator=generator)
    inputs = {
        "layers": (embedded, source_mask),
        "encoder": (embedded, source_mask),
        "decoder": (hidden, mask, model.run_encoder(embedded, source_mask)[1], source_mask),
        "vocabulary": (torch.randn(batch, embedded.shape[2], generator=generator),),
    }
    return {name: inputs[name] for name in graphs_of(model.config) if name != WHOLE}


@torch.no_grad()
def export_graphs(
    model: EditCLNetwork, folder: Path, precision: str, mark: str | None = None, names: Sequence[str] = ()
) -> None:
    """Write the graphs into `folder`. Each is first checked against PyTorch, at sizes other than the traced ones.

    `mark` is the model's fingerprint, if the caller has it already. `names` are the graphs to write, if not all.
    """
    if not names:
        check_exportable(model.config)
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise ValueError(NEEDS_EXTRA) from None
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be {' or '.join(PRECISIONS)}, not {precision!r}")
    manifest = {"fingerprint": mark or fingerprint(model), "precision": precision}
    if model.training or (model.device.type, model.dtype) != ("cpu", torch.float32):
        model = copy.deepcopy(model).to("cpu", torch.float32).eval()

    def vocabulary(query: Tensor) -> Tensor:
        return query @ table if prior is None else query @ table + prior

    functions: dict[str, Callable[..., Any]] = {
        "layers": model.run_layers,
        "encoder": model.run_encoder,
        "decoder": model.run_decoder,
        "vocabulary": vocabulary,
    }

    def run(graph: Any, feed: dict[str, Any]) -> list[Tensor]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.add_session_config_entry("session.disable_prepacking", "1")
        session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        return list(map(torch.from_numpy, session.run(None, {key: value.numpy() for key, value in feed.items()})))

    folder.mkdir(parents=True, exist_ok=True)
    if WHOLE in (names := names or graphs_of(model.config)):
        onnx.save(scorer_graph(onnx, model, int8=False), file := folder / f"{WHOLE}.onnx")
        check_scorer_graph(model, functools.partial(run, file))
        if precision == "int8":
            onnx.save(scorer_graph(onnx, model, int8=True), file)
    if names := [name for name in names if name != WHOLE]:
        traced = sample_inputs(model, 2, 9, 7)
        other = sample_inputs(model, 3, min(150, model.config.max_source_tokens), 12)
    for name in names:
        inputs, outputs = GRAPHS[name]
        if name == "vocabulary":  # Made last, since each graph's export holds several copies of its weights.
            table, prior = model.output_table()
            table = table.detach().T
        file = folder / f"{name}.onnx"
        _trace(_Part(model, functions[name]).eval(), traced[name], inputs, outputs, file)
        found = run(file, dict(zip(inputs, other[name], strict=True)))[-1]
        expected = functions[name](*other[name])
        if not torch.allclose(found, expected[-1] if name == "encoder" else expected, 1e-2, 1e-2):
            raise ValueError(f"this model's {name} gives other results in ONNX than in PyTorch: use the torch back end")
        if precision == "int8":
            graph = onnx.load(file)
            quantize(onnx, graph)
            onnx.save(graph, file)
            del graph
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _trace(part: nn.Module, example: tuple[Tensor, ...], inputs: dict, outputs: dict, file: Path) -> None:
    """By tracing, which takes seconds and needs no further package. The first edit waits for it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They say that a trace may not generalise, which the caller checks.
        torch.onnx.export(
            part,
            example,
            file,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=inputs | outputs,
            opset_version=18,
            dynamo=False,
        )
