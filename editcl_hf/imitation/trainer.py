"""`EditCLTrainer`: the Transformers Trainer, with the roll-in and the curriculum."""

import contextlib
import functools
import logging
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, EarlyStoppingCallback
from transformers.trainer_utils import default_compute_objective
from transformers.training_args import ParallelMode

from ..data.marked import is_marked
from ..modeling_editcl import HEADS, SCORER_HEADS, EditCLForTextEditing, count_labels, name_losses
from .arguments import SHARDING, EditCLTrainingArguments, preset_roll_in
from .batches import NOT_A_BATCH, LiveDraws, collate, data_loader
from .calibration import calibrate
from .card import PublishingTrainer
from .checkpoints import ResumingTrainer
from .collator import EditCLCollator, RollInPolicy
from .curriculum import DIFFICULTIES, CurriculumSampler, Difficulty, SqrtCompetence
from .finishing import FittingTrainer
from .preparing import MarksPlan, PairsPlan, Plan, restoring, unwrapped
from .streams import is_stream

logger = logging.getLogger(__name__)

# What every evaluation logs, beside its loss and the user's metrics.
DIAGNOSTICS = ("competence", "copy_rate", "iterations", "allowed", *(f"{head}_loss" for head in HEADS + SCORER_HEADS))


class CompetentEarlyStopping(EarlyStoppingCallback):
    """Patience runs only once the model has seen the hardest pairs."""

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any) -> None:
        if metrics.get("competence", 1.0) >= args.final_competence:
            super().on_evaluate(args, state, control, metrics, **kwargs)


def _no_collator(rows: Any) -> None:
    """Holds the collator's place until there is a model to make one for."""


def _objective(metrics: dict[str, float]) -> float:
    """Transformers' own, which is the sum of the user's metrics, or else the loss."""
    own = {name: value for name, value in metrics.items() if not name.endswith(DIAGNOSTICS)}
    return default_compute_objective(own)


def _neftune(model: EditCLForTextEditing, input_ids: torch.Tensor, alpha: float) -> Any:
    """Noise on the source's embeddings. Transformers' hook would put it on the token head's table too."""

    def add_noise(module: torch.nn.Module, given: tuple, embedded: torch.Tensor) -> torch.Tensor:
        if not (module.training and torch.equal(given[0], input_ids)):
            return embedded
        bound = alpha / math.sqrt(embedded[0].numel())
        return embedded + torch.empty_like(embedded).uniform_(-bound, bound)

    return model.get_input_embeddings().register_forward_hook(add_noise) if alpha else contextlib.nullcontext()


class EditCLTrainer(ResumingTrainer, FittingTrainer, PublishingTrainer):
    """Trains on a `datasets.Dataset` of raw `source` and `target` texts, or of `marked` sentences.

    ```python
    trainer = EditCLTrainer(editcl_hf.DEFAULT_MODEL, EditCLTrainingArguments("my-editor"), train_dataset=pairs)
    trainer.train()
    trainer.save_model()
    ```

    `model` is a model or the name of one. It is not changed until training starts. `roll_in`, `difficulty` and
    `competence` replace those that `args` describes. `data_collator` is an `EditCLCollator`, or a function of rows
    that returns what one does. `compute_metrics` gets texts: the outputs as `predictions`, each one's references as
    `label_ids` and the sources as `inputs`. The other arguments are the Trainer's.
    """

    data_collator: Any

    def __init__(
        self,
        model: EditCLForTextEditing | str | os.PathLike[str] | None = None,
        args: EditCLTrainingArguments | None = None,
        *,
        data_collator: Callable[..., Any] | None = None,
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
        for name in ("compute_loss_func", "preprocess_logits_for_metrics"):
            if kwargs.get(name) is not None:
                raise ValueError(f"EditCLTrainer does not support {name}")
        if args.parallel_mode == ParallelMode.NOT_DISTRIBUTED:
            raise ValueError("DataParallel is not supported: use `accelerate launch`, or make one GPU visible")
        if data_collator is not None:
            if getattr(data_collator, "__module__", "").startswith("transformers."):
                raise ValueError(NOT_A_BATCH)
            if roll_in is not None or is_marked(train_dataset):
                raise ValueError("data_collator makes the roll-in of pairs: it suits neither roll_in nor marks")
        if is_stream(train_dataset) and (difficulty or competence):
            raise ValueError("an IterableDataset trains without the curriculum, so without difficulty or competence")
        if isinstance(model, str | os.PathLike):
            processing_class = processing_class or AutoTokenizer.from_pretrained(model)
            model = EditCLForTextEditing.from_pretrained(model)
        if processing_class is None:
            raise ValueError("pass the model's tokenizer as processing_class")
        if is_marked(train_dataset):
            args.ddp_find_unused_parameters = True  # Nothing but the scorer learns.
        self.own_roll_in, self.own_difficulty, self.own_competence = roll_in, difficulty, competence
        self.sampler: Any = None
        self._batches: Iterator | None = None  # The whole run's, where the workers outlast an epoch.
        self._made: tuple = (_no_collator, None, None)  # The Trainer's own collator, and what it was made for.
        with restoring(model.config) if model is not None else contextlib.nullcontext():  # It would set `use_cache`.
            super().__init__(
                model,
                args,
                data_collator=data_collator or _no_collator,
                train_dataset=train_dataset,
                eval_dataset=eval_dataset,
                processing_class=processing_class,
                **kwargs,
            )
        # Do not divide the loss by the accumulation again. Older releases of Transformers read the second name.
        self.loss_is_scaled_for_ga = self.model_accepts_loss_kwargs = True
        self.neftune_noise_alpha = None  # `compute_loss` adds the noise.
        self._head_losses = torch.zeros(len(HEADS), device=args.device)
        self._head_losses_since = 0
        if args.early_stopping_patience is not None:
            self.add_callback(CompetentEarlyStopping(args.early_stopping_patience))

    @property
    def preset(self) -> str:
        return self.model.config.preset

    @property
    def on_marks(self) -> bool:
        return is_marked(self.train_dataset)

    def _validate_args(self) -> None:
        """The constructor calls this once it has a model, and before it makes a folder or a repository."""
        super()._validate_args()
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:  # By Accelerate's own configuration.
            raise ValueError(f"FSDP and DeepSpeed are not supported: {SHARDING}")
        if self.optimizer is not None and self.args.new_layers_lr_factor is not None:
            logger.warning("new_layers_lr_factor has no effect: your optimizer has its own learning rates.")
        own = self.data_collator is not _no_collator
        if own and preset_roll_in(self.preset, self.args) != preset_roll_in(self.preset):
            logger.warning("The arguments of the roll-in and its noise have no effect: data_collator has its own.")
        self._follow_settings()

    def _follow_settings(self) -> None:
        """Catch up with the model, the data and the arguments, which a search or a user may have changed."""
        model, args, dataset, plan = self.model, self.args, self.train_dataset, self.plan
        roll_in = self.own_roll_in or preset_roll_in(self.preset, args)
        own = self.data_collator is not self._made[0]
        if own and isinstance(self.data_collator, EditCLCollator):
            self.reader = reader = self.data_collator
            reader.config, reader.learner = model.config, reader.preset.learner(model, reader.vocabulary)
        elif self._made[1:] != (model, roll_in):
            self.reader = EditCLCollator(self.processing_class, model.config, roll_in, model)
            self.data_collator = self.data_collator if own else self.reader
            self._made = self.reader, model, roll_in
        if dataset is not None and (plan is None or plan.model is not model or plan.dataset is not dataset):
            if self.on_marks and not is_stream(dataset):
                self.plan = MarksPlan(model, dataset, args, self.reader)
            else:
                difficulty = self.own_difficulty or DIFFICULTIES[args.difficulty]
                self.plan = PairsPlan(model, dataset, args, self.reader, difficulty)
        self.sampler = self.plan and self.plan.sampler(args)

    def _start(self) -> Plan:
        """Make the model ready for its training set: its controls, what is frozen, and what it can insert."""
        self._follow_settings()
        if self.plan is None:
            raise ValueError("training needs a train_dataset")
        unwrapped(self.model).own_tokenizer = self.processing_class
        trainable = {weight for weight in self.model.parameters() if weight.requires_grad}
        self.plan.start(self.args, self.eval_dataset)
        if self.optimizer is not None:  # A user's own may be older than the scorer. A new group would upset a schedule.
            groups = self.optimizer.param_groups
            known = trainable.union(*(group["params"] for group in groups))
            groups[0]["params"] += [w for w in self.model.parameters() if w.requires_grad and w not in known]
        return self.plan

    def _hp_search_setup(self, trial: Any) -> None:
        """Every run comes here: after `model_init` and a trial's settings, and before a checkpoint is loaded."""
        super()._hp_search_setup(trial)
        self._start()

    def train(self, resume_from_checkpoint: Any = None, trial: Any = None, *args: Any, **kwargs: Any) -> Any:
        """`resume_from_checkpoint=True` takes the last whole checkpoint, or starts afresh if there is none yet.

        With a dev set, a run on pairs ends by fitting the decoding, and one on marks by calibrating the scores.
        """
        if self.train_dataset is None:
            raise ValueError("training needs a train_dataset")
        self._head_losses.zero_()
        self._head_losses_since, self.fitted = 0, {}
        try:
            output = super().train(resume_from_checkpoint, trial, *args, **kwargs)
        finally:
            self._batches = None
            if isinstance(self.sampler, CurriculumSampler):
                self.sampler.endless = False
        if self.on_marks and is_marked(self.eval_dataset):
            dev = self.get_eval_dataloader()
            calibrate(self.model, self._dev_collator(dev), dev)
        elif isinstance(self.plan, PairsPlan) and trial is None and self.args.setting("fit_decoding", self.preset):
            self._fit_decoding(self.plan.rows)
        return output

    def hyperparameter_search(
        self, hp_space: Any = None, compute_objective: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """By default the objective is the sum of what `compute_metrics` returns, or without that the dev loss."""
        return super().hyperparameter_search(hp_space, compute_objective or _objective, *args, **kwargs)

    def get_train_dataloader(self) -> DataLoader:
        """Asking for batches counts as the start of training."""
        draws = self._start().draws(self.data_collator)
        args, sampler = self.args, self.sampler
        if args.roll_in_in_workers and draws.asks_model:
            draws = LiveDraws(draws, self.model, args)
        batches_per_step = args.gradient_accumulation_steps * args.world_size
        if isinstance(sampler, CurriculumSampler):
            steps_per_epoch = math.ceil(sampler.batches_per_epoch / batches_per_step)
            sampler.batches_per_step, sampler.length = batches_per_step, steps_per_epoch * batches_per_step
            steps = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * steps_per_epoch)
            length = args.setting("curriculum_steps", self.preset)
            length = round(length * steps if length < 1 else length)
            sampler.competence = self.own_competence or SqrtCompetence(
                length, args.initial_competence, args.final_competence
            )
        else:
            sampler.length = args.max_steps * batches_per_step
        return self.accelerator.prepare(data_loader(draws, sampler, args))

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        """Tells the sampler which stretch of its stream comes next, after a resume too."""
        if isinstance(sampler := self.sampler, CurriculumSampler):
            sampler.epoch = self.state.global_step * sampler.batches_per_step // len(sampler)
            sampler.endless = self.args.dataloader_persistent_workers
        super()._run_epoch(*args, **kwargs)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        if not self.is_in_train and self.train_dataset is not None:  # It must know which weights will learn.
            self._start()
        fresh = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        factor = self.args.setting("new_layers_lr_factor", self.preset)
        if fresh and factor != 1:
            parts = (self.model.encoder, getattr(self.model, "writer", None))
            pretrained = {weight for part in parts if part is not None for weight in part.parameters()}
            for group in list(optimizer.param_groups):
                new = [weight for weight in group["params"] if weight not in pretrained]
                group["params"] = [weight for weight in group["params"] if weight in pretrained]
                optimizer.add_param_group(group | {"params": new, "lr": group["lr"] * factor})
        return optimizer

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: torch.device) -> tuple[list, Any]:
        """One step's batches, and each head's number of labels in them, over all processes."""
        if self.is_in_train and getattr(self.sampler, "endless", False):
            # Each epoch brings a new iterator, whose workers would have nothing prepared.
            epoch_iterator = self._batches = self._batches or epoch_iterator
        batches = [batch for _, batch in zip(range(num_batches), epoch_iterator, strict=False)]
        batches = [collate(self.data_collator, **batch) if "rows" in batch else batch for batch in batches]
        counts = functools.reduce(torch.add, (count_labels(**batch).to(device) for batch in batches))
        return batches, self.accelerator.reduce(counts, "sum")

    def compute_loss(
        self, model: torch.nn.Module, inputs: dict, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        with _neftune(self.model, inputs["input_ids"], self.args.neftune_noise_alpha or 0):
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
