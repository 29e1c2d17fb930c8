"""Back ends: what runs a model's matrix products. The decoding code is the same for all."""

import copy
import json
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..network.model import EditCLNetwork
from ..network.vocabulary import Vocabulary
from ..saved.fingerprint import fingerprint
from ..text.words import Word
from .export import GRAPHS, HEAD_GRAPHS, check_exportable, export_graphs, graphs_of, scorer_graphs
from .graph_offers import graph_offers
from .sessions import (
    BACKENDS,
    MANIFEST,
    SUBFOLDER,
    WHOLE,
    cached_export,
    damaged,
    is_installed,
    open_session,
    read_manifest,
)
from .threads import torch_threads

logger = logging.getLogger(__name__)


class OnnxModel:
    """Generates as `model` does, with ONNX Runtime in place of its heavy parts.

    The graphs of the default mode's search are opened at once, and any others when a search first needs them.
    """

    def __init__(self, model: EditCLNetwork, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self.precision = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["precision"]
        self._model = model
        self._opened: dict[tuple[int, tuple[str, ...]], _Sessions] = {}
        for name in graphs_of(model.config):
            if not (file := folder / f"{name}.onnx").is_file():
                raise damaged(file, "no such file")
        self._sessions(
            scorer_graphs(model.config) if model.config.modes[0] in model.config.scored_modes else HEAD_GRAPHS
        )

    def _sessions(self, graphs: tuple[str, ...]) -> "_Sessions":
        """A session's threads are fixed, so each number has its own."""
        threads = torch.get_num_threads()
        with self._lock:
            if (threads, graphs) not in self._opened:
                self._opened[threads, graphs] = _Sessions(self._model, self.folder, graphs, threads)
            return self._opened[threads, graphs]

    def generate(self, **inputs: Any) -> Any:
        twin = self._sessions(HEAD_GRAPHS).twin
        with torch_threads(1):  # PyTorch's idle threads spin, on the cores that ONNX Runtime needs.
            return twin.generate(**inputs)

    def find_offers(self, vocabulary: Vocabulary, sentences: Sequence[Sequence[Word]], **inputs: Tensor) -> Any:
        opened, model = self._sessions(scorer_graphs(self._model.config)), self._model
        if session := opened.sessions.get(WHOLE):
            parts = session, vocabulary, model.phrasebook, model.config.scorer_shape
            return [graph_offers(*parts, words, vocabulary.slots(words)) for words in sentences]
        with torch_threads(1):
            return opened.twin.find_offers(vocabulary, sentences, **inputs)


class _Sessions:
    def __init__(self, model: EditCLNetwork, folder: Path, graphs: tuple[str, ...], threads: int) -> None:
        self.sessions = {name: open_session(folder / f"{name}.onnx", threads) for name in graphs}
        self.twin = copy.copy(model)  # It shares the original's tensors.
        for name in GRAPHS.keys() & graphs:
            setattr(self.twin, f"run_{name}", getattr(self, name))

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
    if backend == "auto" and not (suits and is_installed()):
        return None
    if not suits:
        raise ValueError(f"the ONNX back end needs device 'cpu' and float32, not {model.device} and {model.dtype}")
    try:
        mark = fingerprint(model)
        folder = _exported(model, mark) or cached_export(mark, lambda into: export_graphs(model, into, "int8", mark))
        return OnnxModel(model, folder)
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
    if not (found := read_manifest(manifest).get("fingerprint")):
        return None
    if found != mark:
        logger.warning("The ONNX graphs in %s are not those of these weights, and are passed over.", location)
        return None
    for graph in graphs_of(model.config):
        location.file(f"{SUBFOLDER}/{graph}.onnx")
    return manifest.parent
