"""Evaluating during training: the roll-in's loss, and real edits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from transformers import EvalPrediction, Trainer
from transformers.trainer_utils import EvalLoopOutput, denumpify_detensorize

from ..data import schema
from ..data.inputs import edit_distinct, input_of
from ..data.marked import is_marked, labels_of
from ..modeling_editcl import HEADS, EditCLForTextEditing, count_labels, name_losses
from ..pipeline_editcl import TextEditingPipeline
from ..text.marks import allows
from .corpus import check_columns, survey
from .marks_collator import MarksCollator
from .marks_corpus import survey_marks


def unwrapped(model: EditCLForTextEditing) -> EditCLForTextEditing:
    """The EditCL model inside a PEFT wrapper. The adapter's layers are still part of it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


class EvaluatingTrainer(Trainer):
    """The part of `EditCLTrainer` that evaluates and predicts."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.dev_names: dict[str, str] = {}  # The dataset behind each prefix of the metrics.
        self._dev_orders: dict[str, tuple[Any, np.ndarray]] = {}
        super().__init__(*args, **kwargs)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        """Evaluation reads text, so `evaluation_loop` gets the dataset itself."""
        if isinstance(eval_dataset, str):
            return self.eval_dataset[eval_dataset]
        if eval_dataset is None and self.eval_dataset is None:
            raise ValueError("evaluation needs an eval_dataset")
        return self.eval_dataset if eval_dataset is None else eval_dataset

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return test_dataset

    def evaluation_loop(self, dataloader: Any, description: str, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        """The roll-in's loss, with the same noise each time, and real outputs. Processes share out the rows."""
        rows = list(dataloader)
        self.dev_names[metric_key_prefix] = dataloader.info.dataset_name or f"{metric_key_prefix} set"
        self.model.eval()
        has_targets = "target" in dataloader.column_names
        labels = list(map(labels_of, rows)) if is_marked(dataloader) else []
        metrics = self._dev_losses(dataloader, rows, metric_key_prefix) if has_targets or labels else {}
        rows = [{"source": own.source} for own in labels] or rows
        outputs = references = None
        if description == "Prediction" or not self.args.prediction_loss_only:
            config = self.model.config
            inputs = [input_of(row, config.own_controls, config.graded_modes, config.modes[0]) for row in rows]
            results = edit_distinct(self._edit, inputs)
            outputs = [result["edited_text"] for result in results]
            metrics["copy_rate"] = 100 * float(np.mean([not result["edits"] for result in results]))
            metrics["iterations"] = float(np.mean([result["iterations"] for result in results]))
            pairs = zip(labels, outputs, strict=False)
            if allowed := [any(allows(s, marks, out) for marks in ms) for (s, ms, _), out in pairs if ms]:
                metrics["allowed"] = 100 * float(np.mean(allowed))
            references = list(map(schema.references, rows)) if has_targets else None
            if self.compute_metrics is not None and has_targets:
                metrics |= self.compute_metrics(EvalPrediction(outputs, references, [row["source"] for row in rows]))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in denumpify_detensorize(metrics).items()}
        return EvalLoopOutput(outputs, references, metrics, len(rows))

    def _dev_collator(self, dataset: Any) -> Any:
        if not is_marked(dataset):
            return self.data_collator
        if self.model.config.scorer is None:
            raise ValueError("this model has no scorer to evaluate on marked sentences: train it on some first")
        return MarksCollator(self.data_collator.vocabulary, self.model.phrasebook)

    def _dev_order(self, dataset: Any, collator: Any, prefix: str) -> np.ndarray:
        """The usable rows by length. A set is surveyed once, however often it is evaluated."""
        if prefix not in self._dev_orders or self._dev_orders[prefix][0] is not dataset:
            if is_marked(dataset):
                found, _ = survey_marks(dataset, collator, self.model.config.max_source_tokens, "evaluation")
            else:
                check_columns(dataset, "evaluation")
                found = survey(dataset, collator, lambda pair, row: 0, "evaluation", False)
            self._dev_orders[prefix] = dataset, found.rows[np.lexsort((found.groups, found.lengths))]
        return self._dev_orders[prefix][1]

    def _dev_losses(self, dataset: Any, rows: Sequence[Mapping[str, Any]], prefix: str) -> dict[str, float]:
        args, config, collator = self.args, self.model.config, self._dev_collator(dataset)
        order = self._dev_order(dataset, collator, prefix)
        size = args.per_device_eval_batch_size
        totals = torch.zeros(2, len(HEADS), device=args.device)
        for at in range(args.process_index * size, len(order), args.world_size * size):
            batch = self._prepare_inputs(collator([rows[i] for i in order[at : at + size]], seed=at))
            with torch.no_grad(), self.accelerator.autocast():
                sums = self.model(**batch, label_counts=torch.ones_like(totals[0])).head_losses
            totals += torch.stack([sums, count_labels(**batch)])
        sums, counts = self.accelerator.reduce(totals, "sum")
        means = (sums / counts.clamp(min=1)).tolist()
        loss = sum(means) if is_marked(dataset) else np.dot(means, config.loss_weights)
        return {"loss": float(loss), **name_losses(means, is_marked(dataset))}

    def _edit(self, inputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Each input is edited by one process."""
        args, model = self.args, unwrapped(self.model)
        editor = TextEditingPipeline(model=model, tokenizer=self.processing_class, device=args.device)
        mine = range(args.process_index, len(inputs), args.world_size)
        results = editor([inputs[i] for i in mine], batch_size=args.per_device_eval_batch_size, progress=False)
        gathered = dict(gather_object(list(zip(mine, results, strict=True))))
        return [gathered[i] for i in range(len(inputs))]
