"""Back ends: what runs a model's matrix products. The decoding code is the same for all."""

import copy
import importlib.util
import json
import logging
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.constants import HF_HOME
from torch import Tensor

from ..network.model import EditCLNetwork
from ..saved.fingerprint import fingerprint
from .export import (
    GRAPHS,
    HEAD_GRAPHS,
    MANIFEST,
    NEEDS_EXTRA,
    SCORER_GRAPHS,
    check_exportable,
    export_graphs,
    graphs_of,
)
from .threads import torch_threads

logger = logging.getLogger(__name__)

BACKENDS = ("torch", "onnx", "auto")
SUBFOLDER = "onnx"


class OnnxModel:
    """Generates as `model` does, with ONNX Runtime in place of its heavy parts.

    The graphs of the default mode's search are opened at once, and any others when a search first needs them.
    """

    def __init__(self, model: EditCLNetwork, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self.precision = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["precision"]
        self._model = model
        self._twins: dict[tuple[int, tuple[str, ...]], EditCLNetwork] = {}
        for name in graphs_of(model.config):
            if not (file := folder / f"{name}.onnx").is_file():
                raise _damaged(file, "no such file")
        self._twin(SCORER_GRAPHS if model.config.modes[0] in model.config.scored_modes else HEAD_GRAPHS)

    def _twin(self, graphs: tuple[str, ...]) -> EditCLNetwork:
        """A model that shares the original's tensors. A session's threads are fixed, so each number has its own."""
        threads = torch.get_num_threads()
        with self._lock:
            if (threads, graphs) not in self._twins:
                twin, sessions = copy.copy(self._model), _Sessions(self.folder, graphs, threads)
                for name in graphs:
                    setattr(twin, f"run_{name}", getattr(sessions, name))
                self._twins[threads, graphs] = twin
            return self._twins[threads, graphs]

    def generate(self, **inputs: Any) -> Any:
        twin = self._twin(HEAD_GRAPHS)
        with torch_threads(1):  # PyTorch's idle threads spin, on the cores that ONNX Runtime needs.
            return twin.generate(**inputs)

    def find_offers(self, *args: Any, **inputs: Any) -> Any:
        twin = self._twin(SCORER_GRAPHS)
        with torch_threads(1):
            return twin.find_offers(*args, **inputs)


def _damaged(file: Path, cause: object) -> OSError:
    return OSError(f"{file} is missing or damaged, so delete {file.parent} and export again: {cause}")


class _Sessions:
    def __init__(self, folder: Path, graphs: tuple[str, ...], threads: int) -> None:
        try:
            import onnxruntime
        except ImportError:
            raise ValueError(NEEDS_EXTRA) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # It plans for shapes that repeat.
        # Its threads stay awake within a graph, where products come a millisecond apart, and sleep once it ends.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "3000")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.sessions = {}
        for name in graphs:
            file = folder / f"{name}.onnx"
            try:
                self.sessions[name] = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            except Exception as error:  # Its errors share no other base class.
                raise _damaged(file, error) from None

    def _run(self, name: str, *inputs: Tensor) -> list[Tensor]:
        feed = {key: tensor.numpy() for key, tensor in zip(GRAPHS[name][0], inputs, strict=True)}
        return list(map(torch.from_numpy, self.sessions[name].run(None, feed)))

    def _run_unpadded(self, name: str, *padded: Tensor) -> list[Tensor]:
        """`padded` is states and their mask, once or twice. Rows of equal lengths run together, without padding.

        Padding would change how sums are rounded, and in int8 the smallest change can grow into another word.
        """
        lengths = [(mask * torch.arange(1, mask.shape[1] + 1)).amax(1).tolist() for mask in padded[1::2]]
        groups: dict[tuple[int, ...], list[int]] = {}
        for row, sizes in enumerate(zip(*lengths, strict=True)):
            groups.setdefault(sizes, []).append(row)
        if list(groups) == [tuple(mask.shape[1] for mask in padded[1::2])]:
            return self._run(name, *padded)
        outputs: list[Tensor] = []
        for sizes, rows in groups.items():
            found = self._run(name, *(tensor[rows, : sizes[i // 2]] for i, tensor in enumerate(padded)))
            outputs = outputs or [part.new_zeros(*padded[1].shape, part.shape[2]) for part in found]
            for output, part in zip(outputs, found, strict=True):
                output[rows, : sizes[0]] = part
        return outputs

    def layers(self, embedded: Tensor, mask: Tensor) -> Tensor:
        return self._run_unpadded("layers", embedded, mask)[0]

    def encoder(self, embedded: Tensor, mask: Tensor) -> list[Tensor]:
        return self._run_unpadded("encoder", embedded, mask)

    def decoder(self, hidden: Tensor, mask: Tensor, keys_values: Tensor, source_mask: Tensor) -> Tensor:
        return self._run_unpadded("decoder", hidden, mask, keys_values, source_mask)[0]

    def vocabulary(self, query: Tensor) -> Tensor:
        return self._run("vocabulary", query)[0]


def load_backend(model: EditCLNetwork, backend: str) -> OnnxModel | None:
    """What generates in `model`'s place, or None if PyTorch does."""
    if backend not in BACKENDS:
        raise ValueError(f"unknown backend {backend!r}: choose from {', '.join(BACKENDS)}")
    if backend == "torch" or (backend == "auto" and model.config.writer_layers):
        return None
    check_exportable(model.config)
    suits = (model.device.type, model.dtype) == ("cpu", torch.float32)
    if backend == "auto" and not (suits and all(map(importlib.util.find_spec, ("onnx", "onnxruntime")))):
        return None
    if not suits:
        raise ValueError(f"the ONNX back end needs device 'cpu' and float32, not {model.device} and {model.dtype}")
    try:
        mark = fingerprint(model)
        return OnnxModel(model, _exported(model, mark) or _cached(model, mark))
    except (OSError, ValueError) as error:
        if backend == "onnx":
            raise
        logger.warning("Using the torch back end: %s", error)
        return None


def _exported(model: EditCLNetwork, mark: str) -> Path | None:
    """The graphs that `editcl export` put beside the weights, in a folder or on the Hub."""
    location = model.loaded_from
    if not (manifest := location.file(f"{SUBFOLDER}/{MANIFEST}")):
        return None
    try:
        found = json.loads(manifest.read_text(encoding="utf-8")).get("fingerprint")
    except (OSError, ValueError):
        return None
    if found != mark:
        logger.warning("The ONNX graphs in %s are not those of these weights, and are passed over.", location)
        return None
    for graph in graphs_of(model.config):
        location.file(f"{SUBFOLDER}/{graph}.onnx")
    return manifest.parent


def _cached(model: EditCLNetwork, mark: str) -> Path:
    folder = Path(os.environ.get("EDITCL_CACHE") or Path(HF_HOME, "editcl")).expanduser() / mark
    if not (folder / MANIFEST).exists():
        logger.warning("Exporting the model for ONNX Runtime, once, into %s", folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            export_graphs(model, Path(scratch, mark), "int8", mark)
            folder.mkdir(exist_ok=True)
            # The manifest goes last, so another process sees a whole export or none.
            for file in (*(f"{graph}.onnx" for graph in graphs_of(model.config)), MANIFEST):
                Path(scratch, mark, file).replace(folder / file)
    return folder
