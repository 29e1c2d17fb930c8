"""Editing one dev set under many settings, without running the costly part of the network again."""

import functools
import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..data.inputs import edit_distinct, text_of, wanted_of
from ..data.schema import Row
from ..metrics import score
from ..metrics.tuning import Settings
from ..text.results import Item

# A metric's name, or a function from the sources, the outputs and each one's references to a score.
Metric = str | Callable[[list[str], list[str], list[list[str]]], float]

CLEAN_EDIT_RATE = "clean_edit_rate"  # The percentage of the targets that are changed when they are the input.
FOLDS = 10
BATCH_SIZE = 32


def name_of(metric: Metric) -> str:
    return metric if isinstance(metric, str) else getattr(metric, "__name__", type(metric).__name__)


def with_settings(saved: dict | None, mode: str, settings: Settings) -> dict:
    """A config's `decoding`, with these settings for one mode."""
    return (saved or {}) | {mode: (saved or {}).get(mode, {}) | settings}


class DevSet:
    """One mode's rows, and for each the `item` that the pipeline is given. The model's config is left as it is."""

    def __init__(self, editor: Any, rows: Sequence[Row], items: Sequence[Item], mode: str) -> None:
        self.editor, self.rows, self.items, self.mode = editor, rows, items, mode
        self.inputs, self.wanted = list(map(text_of, rows)), list(map(wanted_of, rows))
        self.has_targets = "target" in rows[0]
        self._outputs: dict[tuple[bool, frozenset], list[str]] = {}

    def outputs(self, settings: Settings, clean: bool = False) -> list[str]:
        """What the model makes of the sources, or with `clean` of the targets."""
        if (key := (clean, frozenset(settings.items()))) not in self._outputs:
            items = list(map(_finished, self.items, self.rows)) if clean else self.items
            config, saved = self.editor.model.config, self.editor.model.config.decoding
            config.decoding = with_settings(saved, self.mode, settings)
            try:
                results = edit_distinct(self.editor, items, batch_size=BATCH_SIZE, progress=False)
            finally:
                config.decoding = saved
            self._outputs[key] = [result["edited_text"] for result in results]
        return self._outputs[key]

    def score(self, metric: Metric, settings: Settings, part: Sequence[int] | None = None) -> float:
        """The score of all the rows, or of those in `part`."""
        if metric == CLEAN_EDIT_RATE:
            targets = [row["target"] for row in self.rows]
            return score(targets, self.outputs(settings, clean=True), None, ["edit_rate"])["edit_rate"]
        at, edited = part or range(len(self.rows)), self.outputs(settings)
        texts = [self.inputs[i] for i in at], [edited[i] for i in at], [self.wanted[i] for i in at]
        if isinstance(metric, str):
            return score(*texts, [metric])[metric]
        found = metric(*texts)
        if not hasattr(found, "__float__") or not (part or math.isfinite(found)):
            raise ValueError(f"the metric {name_of(metric)} must return one finite number, not {found!r:.60}")
        return float(found)

    def rise(self, metric: Metric, settings: Settings, baseline: Settings) -> float:
        """How many standard errors the score is above the baseline's. With too few sources to tell, it is 0.

        The error comes from scoring ten folds apart, which works for a metric of any kind.
        """
        numbers = {text: number for number, text in enumerate(dict.fromkeys(self.inputs))}
        if len(numbers) < FOLDS:
            return 0.0
        folds = [[i for i, text in enumerate(self.inputs) if numbers[text] % FOLDS == fold] for fold in range(FOLDS)]
        rises = [self.score(metric, settings, fold) - self.score(metric, baseline, fold) for fold in folds]
        rises = [rise if math.isfinite(rise) else 0.0 for rise in rises]  # A precision may have no value on a fold.
        return statistics.fmean(rises) * math.sqrt(FOLDS) / (statistics.stdev(rises) or 1e-9)


def _finished(item: Item, row: Row) -> Item:
    """The same request for a text that needs no edit. Only a ratio would still ask for one."""
    own = {name: value for name, value in item.items() if name != "ratio"}
    return own | {"draft" if "draft" in item else "text": row["target"]}


@contextmanager
def reading_once(model: Any) -> Iterator[None]:
    """No setting changes what the encoder reads or what the scorer offers, so each batch's are remembered."""
    model.encode = _once(model.encode, lambda *tensors: [tensor.tolist() for tensor in tensors])
    model.find_offers = _once(model.find_offers, lambda vocabulary, sentences, **tensors: sentences)
    try:
        yield
    finally:
        del model.encode, model.find_offers


def _once(method: Callable[..., Any], identify: Callable[..., Any]) -> Callable[..., Any]:
    results: dict[str, Any] = {}

    @functools.wraps(method)
    def remembered(*args: Any, **kwargs: Any) -> Any:
        if (key := repr(identify(*args, **kwargs))) not in results:
            results[key] = method(*args, **kwargs)
        return results[key]

    return remembered
