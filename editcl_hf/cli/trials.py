"""Editing one dev set under many settings, without running the costly part of the network again."""

import functools
from collections.abc import Callable
from typing import Any

from ..data.inputs import edit_distinct
from ..data.tables import Row
from ..metrics import score
from ..metrics.tuning import Settings
from ..text.results import Item
from .rows import text_of, wanted_of


def make_scorer(
    editor: Any, rows: list[Row], items: list[Item], mode: str
) -> Callable[[Settings], Callable[[str], float]]:
    """The `scorer` that `fit` takes. It changes the editor's model, which is then good for nothing else."""
    model, saved = editor.model, editor.model.config.decoding or {}
    inputs, wanted = list(map(text_of, rows)), list(map(wanted_of, rows))
    # No setting changes what the encoder reads, or what the scorer offers.
    model.encode = _once(model.encode, lambda *tensors: [tensor.tolist() for tensor in tensors])
    model.find_offers = _once(model.find_offers, lambda vocabulary, sentences, **tensors: sentences)

    def scorer(settings: Settings) -> Callable[[str], float]:
        model.config.decoding = saved | {mode: saved.get(mode, {}) | settings}
        outputs = [result["edited_text"] for result in edit_distinct(editor, items)]
        return lambda metric: score(inputs, outputs, wanted, [metric])[metric]

    return scorer


def _once(method: Callable[..., Any], identify: Callable[..., Any]) -> Callable[..., Any]:
    results: dict[str, Any] = {}

    @functools.wraps(method)
    def remembered(*args: Any, **kwargs: Any) -> Any:
        if (key := repr(identify(*args, **kwargs))) not in results:
            results[key] = method(*args, **kwargs)
        return results[key]

    return remembered
