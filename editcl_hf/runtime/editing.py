"""From inputs and options to results, whatever runs the model. It uses neither torch nor Transformers' `Pipeline`."""

import functools
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from ..search.requests import Request, read_request
from ..text.protection import Protection
from ..text.results import Result
from ..text.settings import Settings
from ..text.slots import SlotVocabulary
from .batching import WINDOW, Segment, batches, segments_of
from .collecting import Collector
from .streams import LazyList, in_chunks

BATCH_SIZE = 16


class Wishes(NamedTuple):
    """The options that hold for a whole call, and never for one input."""

    batch_size: int = BATCH_SIZE
    num_return_sequences: int | None = None
    return_steps: bool = False
    progress: bool | None = None


class _Input(NamedTuple):
    number: int
    item: Any
    request: Request


def read_options(options: Mapping[str, Any]) -> tuple[Wishes, dict[str, Any]]:
    """A call's own options, and those for each of its inputs."""
    wishes = Wishes(**{name: options[name] for name in Wishes._fields if options.get(name) is not None})
    for name in ("batch_size", "num_return_sequences"):
        if (value := getattr(wishes, name)) is not None and (not isinstance(value, int) or value < 1):
            raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")
    shared = {name: value for name, value in options.items() if name not in Wishes._fields}
    return wishes, shared | {"protect": Protection.read(shared.get("protect"))}


def is_scored(batch: Sequence[Segment]) -> bool:
    return batch[0].request.decoding.search == "scored"


def in_turn(work: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return ((job, work(job)) for job in jobs)


def _bar(*items: Any, **settings: Any) -> Any:
    from tqdm.auto import tqdm  # It takes as long to import as several sentences take to edit.

    return tqdm(*items, desc="Editing", **settings)


@dataclass(frozen=True)
class Editor:
    """Edits texts with a model, of which it knows only the config, the vocabulary and `ask`."""

    config: Settings
    vocabulary: SlotVocabulary
    # What the model says of each segment of a batch: its offers if `is_scored`, or else its candidates, best first.
    ask: Callable[..., Sequence[Any]]  # It takes the batch and `wishes`.
    on_cpu: bool = True
    spread: Callable[..., Iterable[tuple[Any, Any]]] = in_turn  # Gives each batch with its answer.
    edit_document: Callable[..., Result] | None = None  # What `document=True` calls.
    group: Callable[[Iterator[Segment], int, bool], Iterator[list[Segment]]] = batches

    def edit_any(self, inputs: Any, **options: Any) -> Any:
        """One input gives its result, a collection a list, and any other iterable a list that fills as it is read."""
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return self.edit(inputs, **options)
        if isinstance(inputs, Sized | io.IOBase):  # A file may be closed before its results are used.
            return self.edit_all(cast(Iterable[Any], inputs), **options)
        return LazyList.of(self.stream(inputs, **options), read_options(options)[0].batch_size)

    def edit(self, item: Any, **options: Any) -> Result:
        wishes, shared = read_options(options)
        return self._edit([_Input(0, item, read_request(item, shared, self.config))], shared, wishes)[0]

    def edit_all(self, items: Iterable[Any], **options: Any) -> list[Result]:
        """Every input is checked before any is edited."""
        wishes, shared = read_options(options)
        return self._edit(list(self._read(items, shared)), shared, wishes)

    def stream(self, items: Iterable[Any], **options: Any) -> Iterator[Result]:
        """Reads a little ahead and keeps nothing. An input that cannot be read is raised in its turn."""
        wishes, shared = read_options(options)
        size, quiet = wishes.batch_size, wishes._replace(progress=False)
        chunks = in_chunks(self._read(items, shared), size, size * min(size, WINDOW), lambda one: len(one.request.text))
        results = (result for chunk in chunks for result in self._edit(chunk, shared, quiet))
        return iter(_bar(results, unit="text")) if wishes.progress else results

    def _read(self, items: Iterable[Any], shared: dict[str, Any]) -> Iterator[_Input]:
        number = -1
        for number, item in enumerate(items):
            yield _Input(number, item, read_request(item, shared, self.config, f"input {number}"))
        if number < 0:  # A bad option is refused even with nothing to edit.
            read_request("", shared | {"protect": None}, self.config)

    def _edit(self, inputs: Sequence[_Input], shared: dict[str, Any], wishes: Wishes) -> list[Result]:
        results = {one.number: self._edit_document(one, shared, wishes) for one in inputs if one.request.document}
        results |= self.fulfil({one.number: one.request for one in inputs if not one.request.document}, wishes)
        return [results[one.number] for one in inputs]

    def _edit_document(self, document: _Input, shared: dict[str, Any], wishes: Wishes) -> Result:
        if wishes.num_return_sequences is not None or wishes.return_steps:
            raise ValueError("document=True gives one result, without num_return_sequences or return_steps")
        if self.edit_document is None:
            raise ValueError(
                "document=True needs a Markdown parser, which a saved model's own code lacks: install and import "
                "editcl_hf, and load the model without trust_remote_code"
            )
        item = document.item
        own = {} if isinstance(item, str) else {name: value for name, value in item.items() if value is not None}
        options = shared | wishes._asdict() | {"protect": None}

        def edit(parts: list[dict[str, Any]]) -> list[Result]:
            return self.edit_all((own | part | {"document": False} for part in parts), **options)

        return self.edit_document(document.request, edit, shared["protect"].joined(Protection.read(own.get("protect"))))

    def fulfil(self, requests: Mapping[int, Request], wishes: Wishes) -> dict[int, Result]:
        """The result of each request for plain text, by its input's number."""
        count, with_steps = wishes.num_return_sequences, wishes.return_steps
        collectors = {number: Collector(request, count, with_steps) for number, request in requests.items()}
        segments = (s for i, request in requests.items() for s in segments_of(i, request, self.vocabulary, self.config))
        jobs = self.group(segments, wishes.batch_size, self.on_cpu)
        total = sum(len(request.text) for request in requests.values())
        # With `progress` unset, the bar shows on a terminal once the work has taken two seconds.
        hidden = not wishes.progress if wishes.progress is not None else None if total > 5000 else True
        shown = {"total": total, "unit": "char", "unit_scale": True, "delay": 2, "disable": hidden}
        with nullcontext() if hidden else _bar(**shown) as bar:
            for batch, answers in self.spread(functools.partial(self.ask, wishes=wishes), jobs):
                add = Collector.add_offers if is_scored(batch) else Collector.add_outcomes
                for segment, found in zip(batch, answers, strict=True):
                    add(collectors[segment.number], segment, found)
                if bar is not None:
                    bar.update(sum(segment.end - segment.start for segment in batch if segment.trial is None))
            if bar is not None:
                bar.update(total - bar.n)
        return {number: collector.result() for number, collector in collectors.items()}
