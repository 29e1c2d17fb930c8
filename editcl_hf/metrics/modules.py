"""The metrics as `evaluate` modules. They are classes, so nothing is fetched from the Hub.

>>> Length().compute(sources=["It was too cold."], predictions=["It was cold."])
{'length_ratio': 0.75, 'copy_rate': 0.0}
"""

from typing import Any, ClassVar

import datasets
import evaluate

from .scoring import METRICS, score


class EditingMetric(evaluate.Metric):
    """Takes `predictions`, `references` (a string or a list of them for each line) and, if it needs them, `sources`."""

    variants: ClassVar[dict[str, tuple[str, ...]]]
    """The metrics computed under each `config_name`. The first is the default."""
    needs_sources: ClassVar[bool] = False

    def __init__(self, config_name: str | None = None, **kwargs: Any) -> None:
        config_name = config_name or next(iter(self.variants))
        if config_name not in self.variants:
            raise ValueError(f"unknown variant {config_name!r}: choose from {', '.join(self.variants)}")
        # In one process there is no need for evaluate's cache file, which concurrent runs would contend for.
        kwargs.setdefault("keep_in_memory", kwargs.get("num_process", 1) == 1)
        super().__init__(config_name, **kwargs)

    def _info(self) -> evaluate.MetricInfo:
        text, names = datasets.Value("string"), self.variants[self.config_name]
        columns = dict.fromkeys(["sources", "predictions"] if self.needs_sources else ["predictions"], text)
        features = [datasets.Features(columns | {"references": kind}) for kind in (datasets.List(text), text)]
        return evaluate.MetricInfo(
            description="\n".join(f"{name}: {METRICS[name].variant}" for name in names),
            citation="",
            inputs_description=EditingMetric.__doc__,
            features=features if any(METRICS[name].needs_references for name in names) else datasets.Features(columns),
        )

    def _compute(
        self, predictions: list[str], references: list[list[str]] | None = None, sources: list[str] | None = None
    ) -> dict[str, float]:
        return score(
            predictions if sources is None else sources, predictions, references, self.variants[self.config_name]
        )


class Sari(EditingMetric):
    variants = {"paper_raw": ("sari_paper",), "easse_default": ("sari_easse",)}
    needs_sources = True


class RougeL(EditingMetric):
    variants = {"pltrdy": ("rouge_l_paper",), "rouge_score": ("rouge_l",)}


class ExactMatch(EditingMetric):
    variants = {"default": ("exact_match",)}


class Bleu(EditingMetric):
    variants = {"default": ("bleu",)}


class Gleu(EditingMetric):
    variants = {"default": ("gleu",)}
    needs_sources = True


class WordF1(EditingMetric):
    variants = {"default": ("word_f1",)}


class Ter(EditingMetric):
    variants = {"default": ("ter",)}


class Length(EditingMetric):
    variants = {"default": ("length_ratio", "copy_rate")}
    needs_sources = True


class Readability(EditingMetric):
    variants = {"default": ("ari", "ari_accuracy", "pcc")}


class Change(EditingMetric):
    variants = {"default": ("edit_rate", "grades_lower", "new_words")}
    needs_sources = True


class Allowed(EditingMetric):
    variants = {"default": ("allowed",)}
    needs_sources = True


class Soundness(EditingMetric):
    variants = {"default": ("broken_words", "damage")}
    needs_sources = True


class FluencyGap(EditingMetric):
    variants = {"default": ("fluency_gap",)}
