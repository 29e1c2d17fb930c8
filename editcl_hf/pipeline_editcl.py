"""The `text-editing` pipeline: text in, the edited text and its edits out."""

import functools
import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any, ClassVar, cast

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset
from transformers import GenerationConfig, Pipeline, PreTrainedModel

from .network.state import State
from .network.vocabulary import Vocabulary, pad
from .runtime.backends import OnnxModel, load_backend
from .runtime.batching import Segment
from .runtime.defaults import editing_options, options_in_config, saved_options
from .runtime.editing import Editor, Wishes, is_scored, read_options
from .runtime.outcomes import read_outcomes
from .runtime.pickling import allow_recorders, without_recorders
from .runtime.streams import Passes
from .runtime.threads import side_by_side
from .saved.adapters import save_state
from .search.guards import Guards, guard_rows
from .text.results import Result

logger = logging.getLogger(__name__)

_UNSET = GenerationConfig()  # In place of the model's own, whose lengths would cut each segment short.


class InstalledTask(dict):
    """As a config's `custom_pipelines`, it lets `pipeline(model=folder)` find the task, and use the installed code.

    `pipeline` takes the task from the keys, and demands trust_remote_code only for a task that is `in` them.
    """

    def __contains__(self, task: object) -> bool:
        return False


class TextEditingPipeline(Pipeline):
    """Edits a text, a list of them, or a generator or a torch dataset as it is read.

    ```python
    editor = pipeline("text-editing", model=editcl_hf.DEFAULT_MODEL)
    editor("The ferry, which was late, was postponed.", ratio=0.6)
    # {"edited_text": "The ferry was postponed.", "iterations": 1, "fits": True,
    #  "edits": [{"op": "delete", "start": 9, "end": 26, "text": "", "score": 0.929, "kind": "trim"}]}
    ```

    docs/editing.md describes the options, and docs/transformers.md the inputs. One text can need many rows of the
    model and many texts share a batch, so `preprocess`, `_forward` and `postprocess` each take a batch of segments.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False
    # What `document=True` calls. The package sets it, since a saved model's code comes without a Markdown parser.
    edit_document: ClassVar[Callable[..., Result] | None] = None

    def __init__(self, *args: Any, backend: str = "torch", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        config = self.model.config
        if config.model_type != "editcl":
            raise ValueError(f"the text-editing pipeline needs an EditCL model, and this one is {config.model_type}")
        for name in ("processor", "feature_extractor", "image_processor", "video_processor"):
            if getattr(self, name, None) is not None:
                raise ValueError(f"the text-editing pipeline takes a tokenizer, and no {name}")
        dtype = kwargs.get("torch_dtype") or kwargs.get("dtype")
        if isinstance(dtype, torch.dtype) and dtype != self.model.dtype:
            logger.warning("dtype=%s applies only as a model is loaded, and this one is %s.", dtype, self.model.dtype)
        self._saved = {name: value for name, value in saved_options(config).items() if name not in kwargs}
        self.model.use_tokenizer(self.tokenizer)
        self.vocabulary = Vocabulary(self.tokenizer, config.whole_words, config.ignore_case)
        self.onnx = load_backend(self.model, backend)

    def __getstate__(self) -> dict[str, Any]:
        """ONNX Runtime's sessions cannot be pickled, so a copy opens the same files for itself."""
        return vars(self) | {"model": without_recorders(self.model), "onnx": self.onnx and self.onnx.folder.absolute()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        allow_recorders(self.model.config)
        self.onnx = state["onnx"] and OnnxModel(self.model, state["onnx"])

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        """Save the model with its tokenizer, its code and this pipeline's options."""
        self.model.own_tokenizer = self.tokenizer
        with options_in_config(self.model.config, self._saved | self._preprocess_params):
            self.model.save_pretrained(save_directory, **options)  # Transformers' own could not copy code in folders.
            if not isinstance(self.model, PreTrainedModel):  # A PEFT wrapper saves its adapter alone.
                self.tokenizer.save_pretrained(save_directory)
                save_state(self.model, save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model with its tokenizer, its code, this pipeline's options and a card."""
        with options_in_config(self.model.config, self._saved | self._preprocess_params):
            return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        return editing_options(options), {}, {}

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        options = self._preprocess_params | options
        options |= {name: value for name, value in self._saved.items() if options.get(name) is None}
        options["batch_size"] = self._batch_size if batch_size is None else batch_size
        size = read_options(options)[0].batch_size
        workers = (self._num_workers or 0) if num_workers is None else num_workers
        if not isinstance(workers, int) or workers < 0:
            raise ValueError(f"num_workers must be a whole number of 0 or more, not {workers!r}")
        on_cpu = self.device.type == "cpu"
        spread = functools.partial(side_by_side, threads=torch.get_num_threads() if on_cpu else 1)
        editor = Editor(self.model.config, self.vocabulary, self.ask, on_cpu, spread, type(self).edit_document)

        if isinstance(inputs, Dataset) and not isinstance(inputs, Iterable):
            editor.edit_all([], **options)  # A bad option is refused now, and not at the first loop.
            length = len(cast(Sized, inputs))
            return Passes(lambda: editor.stream(_rows(inputs, size, workers), **options), length)
        if isinstance(inputs, IterableDataset):  # Each of several workers would read it whole.
            inputs = _rows(inputs, size, 1) if workers else iter(inputs)
        return editor.edit_any(inputs, **options)

    @property
    def config(self) -> Any:
        return self.model.config

    def ask(self, batch: Sequence[Segment], wishes: Wishes) -> list[list[Any]]:
        more = {"num_return_sequences": wishes.num_return_sequences or 1, "return_steps": wishes.return_steps}
        return self.postprocess(self.forward(self.preprocess(batch) | more, scored=is_scored(batch)), batch)

    def preprocess(self, batch: Sequence[Segment]) -> dict[str, Any]:
        """The arguments of `generate`, or for the scored search of `find_offers`."""
        decoding, device = batch[0].request.decoding, self.model.device
        inputs = self.vocabulary.encoder_inputs([segment.source for segment in batch])
        if is_scored(batch):
            return {"tensors": inputs, "sentences": [segment.words for segment in batch]}
        controls = [segment.controls(self.model.config) for segment in batch]
        guards = [guard_rows(segment.words, segment.slots, segment.rules) for segment in batch]
        return inputs | {
            "control_ids": pad([self.model.config.control_ids(values) for values in controls], -1),
            "draft": State.from_slots([segment.slots for segment in batch]).to(device),
            "rules": Guards.stack(guards, device),
            "ratio": [segment.trial or segment.request.ratio for segment in batch],
            "grade": [segment.request.grade for segment in batch],
            "decoding": decoding,
        }

    def _ensure_tensor_on_device(self, inputs: Any, device: Any) -> Any:
        if self.device.type == "cpu":
            return inputs
        if isinstance(inputs, tuple) and hasattr(inputs, "_fields"):
            return type(inputs)(*(self._ensure_tensor_on_device(field, device) for field in inputs))
        return super()._ensure_tensor_on_device(inputs, device)

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _forward(self, inputs: dict[str, Any], scored: bool = False) -> Any:
        network = self.onnx or self.model
        if scored:
            return network.find_offers(self.vocabulary, inputs["sentences"], **inputs["tensors"])
        return network.generate(**inputs, generation_config=_UNSET, return_dict_in_generate=True)

    def postprocess(self, output: Any, batch: Sequence[Segment]) -> list[list[Any]]:
        """Each segment's offers, or else its distinct candidates, best first."""
        return output if is_scored(batch) else read_outcomes(output, batch, self.vocabulary)


def _rows(dataset: Dataset, size: int, workers: int) -> Iterator[Any]:
    # With a generator of its own, the loader leaves the user's random numbers alone.
    loader = DataLoader(dataset, size, num_workers=workers, collate_fn=list, generator=torch.Generator())
    return itertools.chain.from_iterable(loader)
