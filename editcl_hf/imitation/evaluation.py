"""Evaluating during training: the roll-in's loss, and real edits."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from transformers import EvalPrediction, GenerationConfig, Trainer
from transformers.trainer_utils import EvalLoopOutput, denumpify_detensorize

from ..data import schema
from ..data.inputs import edit_distinct, input_of
from ..data.marked import is_marked, labels_of
from ..modeling_editcl import HEADS, count_labels, name_losses
from ..pipeline_editcl import TextEditingPipeline
from ..search.standard_arguments import read_standard
from ..text.marks import allows
from .batches import collate
from .collator import EditCLCollator
from .corpus import check_columns, survey
from .marks_collator import MarksCollator
from .marks_corpus import survey_marks
from .preparing import MarksPlan, Plan, unwrapped
from .streams import as_table, is_stream


@contextlib.contextmanager
def _cast(model: torch.nn.Module, dtype: torch.dtype) -> Iterator[None]:
    """The weights come back as they were, since they may yet be trained or saved."""
    kept = [(weight, weight.data) for weight in model.parameters() if weight.is_floating_point()]
    try:
        for weight, data in kept:
            weight.data = data.to(dtype)
        yield
    finally:
        for weight, data in kept:
            weight.data = data


def _whole(dataset: Any) -> Any:
    return as_table(dataset, dataset) if is_stream(dataset) else dataset


class EvaluatingTrainer(Trainer):
    """The part of `EditCLTrainer` that evaluates and predicts."""

    plan: Plan | None = None
    reader: EditCLCollator  # The collator, unless that is a function of the user's own.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.dev_names: dict[str, str] = {}  # The dataset behind each prefix of the metrics.
        self._dev_orders: dict[str, tuple[Any, np.ndarray]] = {}
        self._options: dict[str, Any] = {}
        super().__init__(*args, **kwargs)

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval", **options: Any
    ) -> dict[str, float]:
        """`options` are the pipeline's, such as `mode`, `ratio` or `guards`. They overrule a row's, for this call."""
        with self._editing_with(options):
            return super().evaluate(eval_dataset, ignore_keys, metric_key_prefix)

    def predict(
        self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test", **options: Any
    ) -> Any:
        """The edited texts as `predictions`. `options` are as for `evaluate`."""
        with self._editing_with(options):
            return super().predict(test_dataset, ignore_keys, metric_key_prefix)

    @contextlib.contextmanager
    def _editing_with(self, options: dict[str, Any]) -> Iterator[None]:
        if options.get("num_return_sequences") is not None:
            raise ValueError("num_return_sequences is not supported: an evaluation scores one output for each input")
        outer = self._options  # Evaluating several sets calls `evaluate` again for each.
        args, none = self.args, GenerationConfig()
        usual = {"max_length": args.generation_max_length, "num_beams": args.generation_num_beams}
        given = options.pop("generation_config", None)
        self._options = read_standard(usual | outer | options, given, none, self.model.config)
        try:
            yield
        finally:
            self._options = outer

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        """Scores under a call's own options are not the model's, so the card must be able to tell them apart."""
        super().log(logs, *args, **kwargs)
        if self._options.keys() - {"max_length", "max_new_tokens", "batch_size", "progress"}:
            self.state.log_history[-1]["options"] = repr(self._options)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        """Evaluation reads text, so `evaluation_loop` gets the dataset itself."""
        if isinstance(eval_dataset, str):
            return _whole(self.eval_dataset[eval_dataset])
        if eval_dataset is None and self.eval_dataset is None:
            raise ValueError("evaluation needs an eval_dataset")
        return _whole(self.eval_dataset if eval_dataset is None else eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return _whole(test_dataset)

    def evaluation_loop(self, dataloader: Any, description: str, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        """The roll-in's loss, with the same noise each time, and real outputs. Processes share out the rows."""
        args = self.args
        self.dev_names[metric_key_prefix] = dataloader.info.dataset_name or f"{metric_key_prefix} set"
        self.model.eval()
        if callable(getattr(self.optimizer, "eval", None)):  # A schedule-free optimizer keeps weights for evaluating.
            self.optimizer.eval()
        edits = description == "Prediction" or (args.predict_with_generate and not args.prediction_loss_only)
        with contextlib.ExitStack() as stack:
            if self.plan is not None:
                stack.enter_context(self.plan.foreseen())
            if (args.bf16_full_eval or args.fp16_full_eval) and not self.is_in_train:
                self.model.to(args.device)  # Under these arguments, the constructor leaves that undone.
                stack.enter_context(_cast(self.model, torch.bfloat16 if args.bf16_full_eval else torch.float16))
            return self._evaluate_rows(dataloader, metric_key_prefix, edits)

    def _evaluate_rows(self, dataset: Any, prefix: str, edits: bool) -> EvalLoopOutput:
        rows, has_targets = list(dataset), "target" in dataset.column_names
        labels = list(map(labels_of, rows)) if is_marked(dataset) else []
        asked = {name: self._options.get(option) for name, option in (("mode", "mode"), ("target_grade", "grade"))}
        asked = {name: value for name, value in asked.items() if value} | dict(self._options.get("controls") or {})
        rows = [row | asked for row in rows]
        metrics = self._dev_losses(dataset, rows, prefix) if has_targets or labels else {}
        rows = [{"source": own.source} for own in labels] or rows
        outputs = references = None
        if edits:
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
                metrics |= self.users_metrics([row["source"] for row in rows], outputs, references)
        metrics = {f"{prefix}_{name}": value for name, value in denumpify_detensorize(metrics).items()}
        return EvalLoopOutput(outputs, references, metrics, len(rows))

    def users_metrics(self, sources: Any, outputs: Any, references: Any) -> dict[str, float]:
        """Under `batch_eval_metrics` the whole set is one batch, and so the last."""
        compute: Callable[..., dict[str, float]] = self.compute_metrics
        last = {"compute_result": True} if self.args.batch_eval_metrics else {}
        return denumpify_detensorize(compute(EvalPrediction(outputs, references, sources), **last))

    def _dev_collator(self, dataset: Any) -> Any:
        if not is_marked(dataset):
            return self.reader
        if self.model.config.scorer is None:
            raise ValueError("this model has no scorer to evaluate on marked sentences: train it on some first")
        collator = MarksCollator(self.reader.vocabulary, self.model.phrasebook)
        collator.cache = self.plan.collator.cache if isinstance(self.plan, MarksPlan) else None
        return collator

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
        size, collator = args.per_device_eval_batch_size, collator if is_marked(dataset) else self.data_collator
        totals = torch.zeros(2, len(HEADS), device=args.device)
        for at in range(args.process_index * size, len(order), args.world_size * size):
            batch = self._prepare_inputs(collate(collator, [rows[i] for i in order[at : at + size]], at))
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
        options = {"batch_size": args.per_device_eval_batch_size, "progress": False} | self._options
        most = options.pop("max_new_tokens", options.pop("max_length", None))
        results = editor([inputs[i] for i in mine], **options)
        for result in results if most else ():  # Cut short, as `generate` would.
            if len(ids := self.processing_class.encode(result["edited_text"], add_special_tokens=False)) > most:
                result["edited_text"] = self.processing_class.decode(ids[:most])
        gathered = dict(gather_object(list(zip(mine, results, strict=True))))
        return [gathered[i] for i in range(len(inputs))]
