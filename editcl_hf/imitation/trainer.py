"""`EditCLTrainer`: the Transformers Trainer, with the roll-in and the curriculum."""

import functools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, EarlyStoppingCallback, TrainerCallback
from transformers.training_args import ParallelMode

from ..data.marked import is_marked
from ..modeling_editcl import HEADS, EditCLForTextEditing, count_labels, name_losses
from .arguments import EditCLTrainingArguments, preset_roll_in
from .calibration import calibrate
from .card import PublishingTrainer, describe_data
from .checkpoints import ResumingTrainer
from .collator import EditCLCollator, RollInPolicy
from .corpus import Survey
from .curriculum import DIFFICULTIES, CurriculumSampler, Difficulty, Draw, SqrtCompetence
from .evaluation import EvaluatingTrainer, unwrapped
from .marks_collator import MarksCollator
from .preparing import prepare_marks, prepare_pairs

MARKS_WINDOW = 64  # No curriculum hurries marked sentences, so this many batches are sorted by length together.


class _Draws:
    """The training set as the data loader sees it: a batch is made from the sampler's draws, in a worker if any."""

    def __init__(self, dataset: Any, rows: np.ndarray, collator: EditCLCollator | MarksCollator) -> None:
        self.dataset, self.rows, self.collator = dataset, rows, collator

    def __len__(self) -> int:
        return len(self.rows)

    def __getitems__(self, draws: Sequence[Draw]) -> dict[str, Any]:
        columns = self.dataset[[int(self.rows[draw.row]) for draw in draws]]
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        if isinstance(self.collator, EditCLCollator) and getattr(self.collator.roll_in, "needs_learner", False):
            # The loader reads ahead, and the roll-in must see the model as it is at its own step.
            return {"rows": rows, "seed": draws[0].seed}
        return self.collator(rows, draws[0].seed)


def _as_is(batch: Any) -> Any:
    return batch


class _EpochCounter(TrainerCallback):
    """Tells the sampler which stretch of its stream comes next, after a resume too."""

    def __init__(self, sampler: CurriculumSampler) -> None:
        self.sampler = sampler

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.sampler.epoch = state.global_step * self.sampler.batches_per_step // len(self.sampler)


class CompetentEarlyStopping(EarlyStoppingCallback):
    """Patience runs only once the model has seen the hardest pairs."""

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any) -> None:
        if metrics.get("competence", 1.0) >= args.final_competence:
            super().on_evaluate(args, state, control, metrics, **kwargs)


class EditCLTrainer(ResumingTrainer, EvaluatingTrainer, PublishingTrainer):
    """Trains on a `datasets.Dataset` of raw `source` and `target` texts, or of `marked` sentences.

    ```python
    trainer = EditCLTrainer(editcl_hf.DEFAULT_MODEL, EditCLTrainingArguments("my-editor"), train_dataset=pairs)
    trainer.train()
    trainer.save_model()
    ```

    `model` is a model or the name of one. `roll_in`, `difficulty` and `competence` replace those that `args`
    describes. `compute_metrics` gets texts: the outputs as `predictions`, each one's references as `label_ids` and
    the sources as `inputs`. The other arguments are the Trainer's.
    """

    def __init__(
        self,
        model: EditCLForTextEditing | str | os.PathLike[str] | None = None,
        args: EditCLTrainingArguments | None = None,
        *,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        roll_in: RollInPolicy | None = None,
        difficulty: Difficulty | None = None,
        competence: Callable[[int], float] | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or EditCLTrainingArguments()
        if not isinstance(args, EditCLTrainingArguments):
            raise ValueError(f"args must be EditCLTrainingArguments, not {type(args).__name__}")
        for name in ("data_collator", "compute_loss_func", "model_init", "preprocess_logits_for_metrics"):
            if kwargs.get(name) is not None:
                raise ValueError(f"EditCLTrainer does not support {name}")
        if args.parallel_mode == ParallelMode.NOT_DISTRIBUTED:
            raise ValueError("DataParallel is not supported: use `accelerate launch`, or make one GPU visible")
        if not isinstance(model, torch.nn.Module):
            processing_class = processing_class or AutoTokenizer.from_pretrained(model)
            model = EditCLForTextEditing.from_pretrained(model)
        if processing_class is None:
            raise ValueError("pass the model's tokenizer as processing_class")
        config = model.config
        self.preset, unwrapped(model).own_tokenizer = config.preset, processing_class
        collator = EditCLCollator(processing_class, config, roll_in or preset_roll_in(self.preset, args), model)

        self.sampler: CurriculumSampler | None = None
        self.on_marks = is_marked(train_dataset)
        if self.on_marks:
            self._plan(model, args, train_dataset, *prepare_marks(model, args, train_dataset, collator.vocabulary))
        elif train_dataset is not None:
            found = prepare_pairs(model, args, train_dataset, collator, difficulty or DIFFICULTIES[args.difficulty])
            self._plan(model, args, train_dataset, found, collator)
        super().__init__(
            model,
            args,
            data_collator=collator,
            train_dataset=train_dataset,
            eval_dataset=eval_dataset,
            processing_class=processing_class,
            **kwargs,
        )
        # Do not divide the loss by the accumulation again. Older releases of Transformers read the second name.
        self.loss_is_scaled_for_ga = self.model_accepts_loss_kwargs = True
        self.own_competence = competence
        self._head_losses = torch.zeros(len(HEADS), device=args.device)
        self._head_losses_since = 0
        if self.sampler is not None:
            self.add_callback(_EpochCounter(self.sampler))
        if args.early_stopping_patience is not None:
            self.add_callback(CompetentEarlyStopping(args.early_stopping_patience))

    def _plan(
        self,
        model: EditCLForTextEditing,
        args: EditCLTrainingArguments,
        dataset: Any,
        found: Survey,
        collator: EditCLCollator | MarksCollator,
    ) -> None:
        """Note the data in the model, and set up the drawing of batches."""
        model.config.training_data = list(dict.fromkeys([*model.config.training_data, *describe_data(dataset)]))
        model.config.scripts = sorted({*model.config.scripts, *found.scripts})
        groups = found.groups if args.setting("group_references", self.preset) else np.arange(len(found.rows))
        budget = args.max_tokens_per_batch or args.per_device_train_batch_size
        seed = args.seed if args.data_seed is None else args.data_seed
        in_tokens = args.max_tokens_per_batch is not None
        self.sampler = CurriculumSampler(
            found.difficulties, found.lengths, groups, found.weights, budget, in_tokens, seed
        )
        if isinstance(collator, MarksCollator):
            self.sampler.window = MARKS_WINDOW
        self._draws = _Draws(dataset, found.rows, collator)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """`resume_from_checkpoint=True` takes the last whole checkpoint, or starts afresh if there is none yet."""
        self._head_losses.zero_()
        self._head_losses_since = 0
        output = super().train(*args, **kwargs)
        if self.on_marks and is_marked(self.eval_dataset):
            calibrate(self.model, self._dev_collator(self.eval_dataset), self.eval_dataset)
        return output

    def _load_from_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        """A model that was itself loaded from the checkpoint has by now counted the marked sentences twice."""
        super()._load_from_checkpoint(*args, **kwargs)
        if self.sampler is not None and isinstance(self._draws.collator, MarksCollator):
            self._draws.collator.phrasebook = self.model.phrasebook

    def get_train_dataloader(self) -> DataLoader:
        args, sampler = self.args, self.sampler
        if sampler is None:
            raise ValueError("training needs a train_dataset")
        sampler.batches_per_step = args.gradient_accumulation_steps * args.world_size
        steps_per_epoch = math.ceil(sampler.batches_per_epoch / sampler.batches_per_step)
        sampler.length = steps_per_epoch * sampler.batches_per_step
        steps = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * steps_per_epoch)
        length = args.setting("curriculum_steps", self.preset)
        length = round(length * steps if length < 1 else length)
        sampler.competence = self.own_competence or SqrtCompetence(
            length, args.initial_competence, args.final_competence
        )
        loader: DataLoader = DataLoader(
            self._draws,  # type: ignore[arg-type]
            batch_sampler=sampler,  # type: ignore[arg-type]
            collate_fn=_as_is,
            num_workers=args.dataloader_num_workers,
            prefetch_factor=args.dataloader_prefetch_factor,
            persistent_workers=args.dataloader_persistent_workers,
            pin_memory=args.dataloader_pin_memory and args.device.type == "cuda",
            generator=torch.Generator(),  # Or each epoch would draw from the generator that dropout uses.
        )
        return self.accelerator.prepare(loader)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        fresh = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        factor = self.args.setting("new_layers_lr_factor", self.preset)
        if fresh and factor != 1:
            encoder = set(self.model.encoder.parameters())
            for group in list(optimizer.param_groups):
                new = [parameter for parameter in group["params"] if parameter not in encoder]
                group["params"] = [parameter for parameter in group["params"] if parameter in encoder]
                optimizer.add_param_group(group | {"params": new, "lr": group["lr"] * factor})
        return optimizer

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: torch.device) -> tuple[list, Any]:
        """One step's batches, and each head's number of labels in them, over all processes."""
        batches = [batch for _, batch in zip(range(num_batches), epoch_iterator, strict=False)]
        batches = [self.data_collator(**batch) if "rows" in batch else batch for batch in batches]
        counts = functools.reduce(torch.add, (count_labels(**batch).to(device) for batch in batches))
        return batches, self.accelerator.reduce(counts, "sum")

    def compute_loss(
        self, model: torch.nn.Module, inputs: dict, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs, label_counts=num_items_in_batch)
        self._require_finite(outputs.loss.detach(), "the loss", 1)
        self._head_losses += outputs.head_losses
        self._head_losses_since += 1
        # Gradients are averaged over the processes, but each has already divided by the global counts.
        loss = outputs.loss * (1 if num_items_in_batch is None else self.args.world_size)
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs and self._head_losses_since:
            steps = self._head_losses_since / self.args.gradient_accumulation_steps
            means = (self.accelerator.reduce(self._head_losses, "sum") / steps).tolist()
            logs.update(name_losses(means, self.on_marks))
            self._head_losses.zero_()
            self._head_losses_since = 0
        if self.sampler is not None and self.is_in_train:
            logs["competence"] = self.sampler.competence(self.state.global_step)
        super().log(logs, *args, **kwargs)
