"""The `text-editing` pipeline: text in, the edited text and its edits out."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import torch
from tqdm.auto import tqdm
from transformers import Pipeline, PreTrainedModel

from .network.state import State
from .network.vocabulary import Vocabulary, pad
from .runtime.backends import load_backend
from .runtime.batching import Segment, batches, segments_of
from .runtime.collecting import Collector
from .runtime.outcomes import read_outcomes
from .runtime.threads import side_by_side
from .saved.adapters import save_state
from .search.guards import Guards, guard_rows
from .search.requests import Request, read_request
from .text.protection import Protection
from .text.results import Item, Result


class TextEditingPipeline(Pipeline):
    """Edits a text, or a list of them.

    ```python
    editor = pipeline("text-editing", model=editcl_hf.DEFAULT_MODEL)
    editor("The ferry, which was late, was postponed.", ratio=0.6)
    # {"edited_text": "The ferry was postponed.", "iterations": 1, "fits": True,
    #  "edits": [{"op": "delete", "start": 9, "end": 26, "text": "", "score": 0.8383, "kind": "cut"}]}
    ```

    docs/editing.md describes the options. One text can need many rows of the model and many texts share a batch,
    so `__call__` does the batching, and `preprocess`, `_forward` and `postprocess` each take a batch of segments.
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
        self.vocabulary = Vocabulary(self.tokenizer, config.whole_words, config.ignore_case)
        self.onnx = load_backend(self.model, backend)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        """Save the model with its tokenizer and its code. Transformers' own copying of code cannot follow folders."""
        self.model.own_tokenizer = self.tokenizer
        self.model.save_pretrained(save_directory, **options)
        if not isinstance(self.model, PreTrainedModel):  # A PEFT wrapper saves its adapter alone.
            self.tokenizer.save_pretrained(save_directory)
            save_state(self.model.config, save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model with its tokenizer, its code and a card."""
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        return options, {}, {}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        options = self._preprocess_params | options
        count = options.pop("num_return_sequences", None)
        with_steps, progress = options.pop("return_steps", False), options.pop("progress", None)
        batch_size = (self._batch_size or 16) if batch_size is None else batch_size
        for name, value in (("batch_size", batch_size), ("num_return_sequences", 1 if count is None else count)):
            if not isinstance(value, int) or value < 1:
                raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")
        options["protect"] = Protection.read(options.get("protect"))
        config = self.model.config
        single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
        items = [inputs] if single else list(inputs)
        requests = [
            read_request(item, options, config, "the input" if single else f"input {i}") for i, item in enumerate(items)
        ]
        if not requests:
            read_request("", options | {"protect": None}, config)
        if any(request.document for request in requests) and (count is not None or with_steps):
            raise ValueError("document=True gives one result, without num_return_sequences or return_steps")

        documents = {
            i: self._edit_document(request, items[i], options, batch_size, progress)
            for i, request in enumerate(requests)
            if request.document
        }
        wishes = {"num_return_sequences": count or 1, "return_steps": with_steps}
        collectors = [Collector(request, count, with_steps) for request in requests if not request.document]
        self._edit(collectors, batch_size, wishes, progress)
        plain = (collector.result() for collector in collectors)
        results = [documents.get(i) or next(plain) for i in range(len(requests))]
        return results[0] if single else results

    def _edit_document(
        self, request: Request, item: str | Item, options: dict[str, Any], batch_size: int, progress: bool | None
    ) -> Result:
        if (edit_document := type(self).edit_document) is None:
            raise ValueError(
                "document=True needs a Markdown parser, which a saved model's own code lacks: install and import "
                "editcl_hf, and load the model without trust_remote_code"
            )
        own = {} if isinstance(item, str) else {name: value for name, value in item.items() if value is not None}
        shared: dict[str, Any] = options | {"protect": None, "progress": progress}

        def edit(parts: list[Item]) -> list[Result]:
            return self([own | part | {"document": False} for part in parts], batch_size=batch_size, **shared)

        return edit_document(request, edit, options["protect"].joined(Protection.read(own.get("protect"))))

    def _edit(
        self, collectors: Sequence[Collector], batch_size: int, wishes: dict[str, Any], progress: bool | None
    ) -> None:
        """Give each request's collector what the model says of its segments."""
        requests = [collector.request for collector in collectors]
        config, on_cpu = self.model.config, self.device.type == "cpu"
        stream = (s for i, request in enumerate(requests) for s in segments_of(i, request, self.vocabulary, config))
        jobs = ((batch, self.preprocess(batch) | wishes) for batch in batches(stream, batch_size, on_cpu))
        threads = torch.get_num_threads() if on_cpu else 1
        total = sum(len(request.text) for request in requests)
        # With `progress` unset, the bar shows on a terminal once the work has taken two seconds.
        hidden = not progress if progress is not None else None if total > 5000 else True
        with tqdm(total=total, desc="Editing", unit="char", unit_scale=True, delay=2, disable=hidden) as bar:
            for (batch, _), output in side_by_side(lambda job: self.forward(job[1]), jobs, threads):
                add = Collector.add_offers if _is_scored(batch) else Collector.add_outcomes
                for segment, found in zip(batch, self.postprocess(output, batch), strict=True):
                    add(collectors[segment.number], segment, found)
                bar.update(sum(segment.end - segment.start for segment in batch if segment.trial is None))
            bar.update(total - bar.n)

    def preprocess(self, batch: Sequence[Segment]) -> dict[str, Any]:
        """The arguments of `generate`, or for the scored search of `find_offers`."""
        decoding, device = batch[0].request.decoding, self.model.device
        inputs = self.vocabulary.encoder_inputs([segment.source for segment in batch])
        if _is_scored(batch):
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

    def _forward(self, inputs: dict[str, Any]) -> Any:
        network = self.onnx or self.model
        if "sentences" in inputs:
            return network.find_offers(self.vocabulary, inputs["sentences"], **inputs["tensors"])
        return network.generate(**inputs, return_dict_in_generate=True)

    def postprocess(self, output: Any, batch: Sequence[Segment]) -> list[list[Any]]:
        """Each segment's offers, or else its distinct candidates, best first."""
        return output if _is_scored(batch) else read_outcomes(output, batch, self.vocabulary)


def _is_scored(batch: Sequence[Segment]) -> bool:
    return batch[0].request.decoding.search == "scored"
