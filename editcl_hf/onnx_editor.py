"""Editing with ONNX Runtime alone, which starts in a fraction of the time that importing PyTorch takes."""

import functools
import itertools
import json
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from .bundled import DEFAULT_MODEL
from .documents import edit_as_document
from .runtime.batching import Segment, batches
from .runtime.cores import share_cores, usual_threads
from .runtime.defaults import saved_options
from .runtime.editing import Editor, Wishes, is_scored
from .runtime.graph_offers import graph_offers
from .runtime.model_files import TOKENIZER, files_fingerprint, find_model
from .runtime.sessions import MANIFEST, SUBFOLDER, WHOLE, cached_export, open_session, read_manifest
from .text.phrasebook import PackedPhrasebook
from .text.settings import Settings
from .text.suggesting import LIKELY
from .text.tokens import SpecialTokens, WordTokenizer

logger = logging.getLogger(__name__)

# The sentences in each job. Small ones keep every core busy in a short call, and large ones wait less for the GIL.
FIRST_JOBS, LATER_JOBS = [2] * 16, 8


class OnnxEditor:
    """Takes the pipeline's inputs and options and gives its results, without importing torch or Transformers.

    ```python
    editor = OnnxEditor()
    editor("The ferry, which was late, was postponed.", ratio=0.6)["edited_text"]
    # "The ferry was postponed."
    ```

    It imports them to export a model that has no graph yet, once, and for what the scorer does not edit: a draft, or a
    mode that was taught by pairs.

    Args:
        model: A folder or a Hub id. The model needs a scorer over a T5 encoder, as the bundled one has.
        threads: By default `OMP_NUM_THREADS`, or else the number of cores, up to 8.
        options: Defaults for every call.
    """

    def __init__(
        self, model: str | os.PathLike[str] = DEFAULT_MODEL, threads: int | None = None, **options: Any
    ) -> None:
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise ValueError(f"threads must be a whole number of 1 or more, not {threads!r}")
        self.folder, self.config = find_model(model)
        self.threads, self.options = threads or usual_threads(), options
        self._saved, self._lock, self._sessions = saved_options(self.config), threading.Lock(), dict[int, Any]()
        self._pipeline: Any = None
        self.graph = self._find_graph()
        self.vocabulary = _Vocabulary(self.folder, self.config)
        metadata = self._session(self.threads).get_modelmeta().custom_metadata_map
        self._phrasebook = PackedPhrasebook(metadata["phrasebook"])
        self([])  # A bad option is refused now.

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(OnnxEditor, self.folder, self.threads, **self.options), ()

    def __call__(self, inputs: Any, **options: Any) -> Any:
        options = self.options | options
        options |= {name: value for name, value in self._saved.items() if options.get(name) is None}
        editor = Editor(self.config, self.vocabulary, self._ask, True, self._spread, edit_as_document, _in_turn)
        return editor.edit_any(inputs, **options)

    def _find_graph(self) -> Path:
        mark, own = files_fingerprint(self.folder, self.config), self.folder / SUBFOLDER
        if (manifest := read_manifest(own / MANIFEST)).get("files") == mark:
            return own / f"{WHOLE}.onnx"
        if manifest:
            logger.warning("The ONNX graphs in %s are not those of these weights, and are passed over.", self.folder)
        return cached_export(mark, self._export) / f"{WHOLE}.onnx"

    def _export(self, folder: Path) -> None:
        from .runtime.export import export_graphs

        export_graphs(self._load().model, folder, "int8", names=[WHOLE])

    def _load(self) -> Any:
        from .loading import load_pipeline

        return load_pipeline(str(self.folder), "cpu", "torch")

    def _session(self, threads: int) -> Any:
        """A session's threads are fixed, so each number has its own."""
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self.graph, threads)
            return self._sessions[threads]

    def _spread(self, work: Any, jobs: Iterable[Sequence[Segment]]) -> Iterable[tuple[Any, Any]]:
        return share_cores(lambda job, threads: work(job, threads=threads), jobs, self.threads)

    def _ask(self, batch: Sequence[Segment], wishes: Wishes, threads: int) -> Sequence[Any]:
        if not is_scored(batch):
            with self._lock:
                self._pipeline = self._pipeline or self._load()
            return self._pipeline.ask(batch, wishes)
        parts = self._session(threads), self.vocabulary, self._phrasebook, self.config.scorer_shape
        return [graph_offers(*parts, segment.words, segment.source, _floor(segment)) for segment in batch]


def _in_turn(segments: Iterator[Segment], size: int, on_cpu: bool) -> Iterator[list[Segment]]:
    """The graph takes one sentence, so sorting them by length would gain nothing."""
    sizes = itertools.chain(FIRST_JOBS, itertools.repeat(LATER_JOBS))
    for scored, run in itertools.groupby(segments, key=lambda segment: is_scored([segment])):
        if scored:
            while job := list(itertools.islice(run, next(sizes))):
                yield job
        else:
            yield from batches(run, size, on_cpu)


def _floor(segment: Segment) -> float:
    return min(segment.request.taste.min_score, LIKELY if segment.request.suggest else 1)


class _Vocabulary(WordTokenizer):
    def __init__(self, folder: Path, config: Settings) -> None:
        self.tokenizer = tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        named = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8")).get("unk_token")
        special = [number for number, token in tokenizer.get_added_tokens_decoder().items() if token.special]
        tokens = SpecialTokens(tokenizer.encode("a").ids, special, tokenizer.token_to_id(str(named)))
        super().__init__(tokens, config.whole_words, config.ignore_case)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def _decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=False)
