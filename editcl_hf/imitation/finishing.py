"""How a run on pairs ends: the decoding is fitted to the user's metric on the dev set."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from accelerate.utils import broadcast_object_list
from transformers import EvalPrediction

from ..data.inputs import text_of, wanted_of
from ..data.schema import Row
from ..metrics import METRICS, score
from ..metrics.scoring import LOWER_IS_BETTER
from .corpus import modes_of
from .evaluation import EvaluatingTrainer
from .fitting import Fitted, fit_decoding, sample
from .trials import Metric

logger = logging.getLogger(__name__)

DEFAULT_METRIC = "sari_paper"


@dataclass
class NamedMetrics:
    """A `compute_metrics` whose metrics are known, so that fitting need compute only the one that it wants."""

    names: Sequence[str]

    def __call__(self, found: EvalPrediction, compute_result: bool = True) -> dict[str, float]:
        return score(found.inputs, found.predictions, found.label_ids, self.names)


class FittingTrainer(EvaluatingTrainer):
    """The part of `EditCLTrainer` that does it. `fitted` then holds what was found for each mode."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.fitted: dict[str, Fitted] = {}
        super().__init__(*args, **kwargs)

    def describe_fitting(self) -> list[str]:
        return [f"The mode {mode} was fitted on the dev set: {found}." for mode, found in self.fitted.items()]

    def _fit_decoding(self, training_rows: Any) -> None:
        """Only the modes that were trained. A metric that fails here must not cost the run its weights."""
        config, (dev, wanted) = self.model.config, self._deciding_set()
        if dev is None:
            return
        before = config.decoding
        try:
            rows = [row for row in dev if row["source"] and row["target"]]
            metric, greater = self._metric(rows, wanted)
            modes = modes_of(config, training_rows)
            options = {"greater_is_better": greater, "modes": modes, "trials": self.args.fit_trials}
            self.fitted = fit_decoding(self.model, self.processing_class, rows, metric, **options)
        except Exception as error:
            config.decoding = before
            logger.warning("The decoding stays as it was, since fitting it failed: %r", error, exc_info=True)
        # Every process fits, in case the metric needs them all. Their arithmetic may differ, so the first decides.
        config.decoding, self.fitted = broadcast_object_list([config.decoding, self.fitted])
        for sentence in self.describe_fitting() if self.is_world_process_zero() else ():
            logger.warning(sentence)
        if config.decoding != before and self.args.eval_strategy != "no":
            self.evaluate()  # Or the card would give the scores of the old settings.

    def _deciding_set(self) -> tuple[Any, str]:
        """The dev set of pairs that `metric_for_best_model` names, or else the first, and that metric's own name."""
        wanted = (self.args.metric_for_best_model or "").removeprefix("eval_")
        names = list(self.eval_dataset) if isinstance(self.eval_dataset, dict) else [None]
        named = sorted((name for name in names if name and wanted.startswith(f"{name}_")), key=len, reverse=True)
        for name in [*named, *names] if self.eval_dataset is not None else ():
            if "target" in (dev := self.get_eval_dataloader(name)).column_names:
                return dev, wanted.removeprefix(f"{name}_")
        return None, wanted

    def _metric(self, rows: list[Row], wanted: str) -> tuple[Metric, bool | None]:
        """`wanted` if `compute_metrics` has it, or else the first of its metrics that tells good outputs from bad."""
        if self.compute_metrics is None:
            return DEFAULT_METRIC, None
        known = self.compute_metrics.names if isinstance(self.compute_metrics, NamedMetrics) else ()
        if wanted in known:
            return wanted, self.args.greater_is_better
        part = sample(rows, None)
        sources, references = [row["source"] for row in part], list(map(wanted_of, part))
        perfect = self.users_metrics(sources, [row["target"] for row in part], references)
        if wanted in perfect:
            return self._function(rows, wanted), self.args.greater_is_better
        copied = self.users_metrics(sources, list(map(text_of, part)), references)
        for name, value in perfect.items():
            if name in METRICS and METRICS[name].needs_references:
                return name if name in known else self._function(rows, name), name not in LOWER_IS_BETTER
            if name not in METRICS and isinstance(value, int | float) and value != copied[name]:
                return self._function(rows, name), value > copied[name]  # The targets show which way is better.
        return DEFAULT_METRIC, None

    def _function(self, rows: list[Row], name: str) -> Metric:
        sources = {text_of(row): row["source"] for row in rows}  # Fitting knows a row by its draft, if it has one.

        def metric(texts: list[str], outputs: list[str], references: list[list[str]]) -> float:
            return self.users_metrics([sources[text] for text in texts], outputs, references)[name]

        metric.__name__ = name
        return metric
