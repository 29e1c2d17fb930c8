"""A training set, be that pairs or marked sentences: a first look that changes nothing, then a model made ready."""

import contextlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..configuration_editcl import EditCLConfig
from ..data.marked import MIXED, has_marked_rows, is_marked
from ..modeling_editcl import EditCLForTextEditing
from ..runtime.defaults import KEY as PIPELINE_OPTIONS
from ..saved.adapters import save_state_with_adapters
from .arguments import EditCLTrainingArguments
from .batches import Draws
from .collator import EditCLCollator
from .corpus import Survey, check_columns, declare_controls, modes_of, survey
from .curriculum import CurriculumSampler, Difficulty
from .following import follow_data
from .marks_collator import MarksCollator
from .marks_corpus import check_scorable, declare_scorer, learn_swaps, listed_swaps, survey_marks
from .state_cache import StateCache
from .streams import BLOCK, StreamSampler, is_stream, known_rows

logger = logging.getLogger(__name__)

MARKS_WINDOW = 64  # No curriculum hurries marked sentences, so this many batches are sorted by length together.


def unwrapped(model: EditCLForTextEditing) -> EditCLForTextEditing:
    """The EditCL model inside a PEFT wrapper. The adapter's layers are still part of it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def _is_adapted(model: EditCLForTextEditing) -> bool:
    return bool(getattr(model, "peft_config", None))


@contextlib.contextmanager
def restoring(config: EditCLConfig) -> Iterator[None]:
    """Whatever is assigned to the config in here is undone."""
    kept = dict(vars(config))
    try:
        yield
    finally:
        config.__dict__.clear()
        config.__dict__.update(kept)


def _declare_quietly(config: EditCLConfig, dataset: Any, control_columns: Sequence[str]) -> None:
    """What this would log is said when it happens for good."""
    log = logging.getLogger(declare_controls.__module__)
    was, log.disabled = log.disabled, True
    try:
        declare_controls(config, dataset, control_columns)
    finally:
        log.disabled = was


def describe_data(dataset: Any, streamed: bool = False) -> list[str]:
    """A line for each corpus, from the terms that the loaders put in `dataset.info.license`."""
    size = "A stream of" if streamed else f"{len(dataset):,}"
    return [line for line in dataset.info.license.splitlines() if line] or [
        f"{size} {'sentences' if is_marked(dataset) else 'pairs'}: terms not recorded"
    ]


class Plan(ABC):
    """One model and one training set. Making a plan checks and surveys the set. Only `start` changes the model."""

    found: Survey

    def __init__(self, model: EditCLForTextEditing, dataset: Any) -> None:
        self.model, self.dataset, self.rows = model, dataset, known_rows(dataset)
        self.started = False

    def start(self, args: EditCLTrainingArguments, dev: Any) -> None:
        """Only the first call does anything."""
        if not self.started:
            self._prepare(args, dev)
            config, lines = self.model.config, describe_data(self.rows, is_stream(self.dataset))
            config.training_data = list(dict.fromkeys([*config.training_data, *lines]))
            config.scripts = sorted({*config.scripts, *self.found.scripts})
            self.started = True

    @abstractmethod
    def _prepare(self, args: EditCLTrainingArguments, dev: Any) -> None: ...

    @abstractmethod
    def draws(self, data_collator: Any) -> Draws: ...

    def foreseen(self) -> contextlib.AbstractContextManager:
        """For an evaluation before the start: in here the model accepts the controls that it is about to learn."""
        return contextlib.nullcontext()

    def sampler(self, args: EditCLTrainingArguments) -> Any:
        found = self.found
        grouped = args.setting("group_references", self.model.config.preset)
        groups = found.groups if grouped else np.arange(len(found.rows))
        return CurriculumSampler(found.difficulties, found.lengths, groups, found.weights, *_batching(args))


def _batching(args: EditCLTrainingArguments) -> tuple[int, bool, int]:
    """A batch's budget, whether that is in tokens, and the seed."""
    seed = args.seed if args.data_seed is None else args.data_seed
    return args.max_tokens_per_batch or args.per_device_train_batch_size, args.max_tokens_per_batch is not None, seed


class PairsPlan(Plan):
    def __init__(
        self,
        model: EditCLForTextEditing,
        dataset: Any,
        args: EditCLTrainingArguments,
        reader: EditCLCollator,
        difficulty: Difficulty,
    ) -> None:
        super().__init__(model, dataset)
        self.reader, self.control_columns = reader, args.control_columns or ()
        if is_marked(self.rows):
            raise ValueError("marked sentences cannot be streamed, since their swaps are counted first: use a Dataset")
        check_columns(self.rows, "training", self.control_columns)
        if has_marked_rows(self.rows):
            raise ValueError(MIXED)
        with restoring(model.config):
            _declare_quietly(model.config, self.rows, self.control_columns)
            self.found = survey(self.rows, reader, difficulty, "training", not args.disable_tqdm)
        if is_stream(dataset):
            logger.warning(
                "The training set is a stream, so it trains in its own order, without the curriculum. Its modes and "
                "controls, and the guards that it breaks, are taken from its first %s rows.",
                f"{BLOCK:,}",
            )

    @contextlib.contextmanager
    def foreseen(self) -> Iterator[None]:
        with restoring(self.model.config):
            if not self.started:
                for name in ("mode", *self.control_columns):
                    values = self.rows.unique(name) if name in self.rows.column_names else ()
                    self.model.config.add_control(name, [value for value in values if value not in (None, "")])
            yield

    def _prepare(self, args: EditCLTrainingArguments, dev: Any) -> None:
        model, config, preset = unwrapped(self.model), self.model.config, self.reader.preset
        declare_controls(config, self.rows, self.control_columns)
        if (frozen := args.setting("frozen_encoder_layers", config.preset)) >= 0:
            preset.freeze(self.model, frozen)
        model.hand_to_heads(modes_of(config, self.rows))
        if args.setting("follow_data", config.preset):
            follow_data(config, self.rows)
            if options := config.__dict__.pop(PIPELINE_OPTIONS, None):
                logger.warning("The model forgets its pipeline's saved %s, from its earlier task.", ", ".join(options))
        model.shortlist_grows = is_stream(self.dataset)
        preset.count_insertions(model, self.found.insertion_counts)
        save_state_with_adapters(model)

    def sampler(self, args: EditCLTrainingArguments) -> Any:
        if is_stream(self.dataset):
            return StreamSampler(self.dataset, self.reader, *_batching(args))
        return super().sampler(args)

    def draws(self, data_collator: Any) -> Draws:
        return Draws(None if is_stream(self.dataset) else self.dataset, self.found.rows, data_collator)


class MarksPlan(Plan):
    def __init__(
        self, model: EditCLForTextEditing, dataset: Any, args: EditCLTrainingArguments, reader: EditCLCollator
    ) -> None:
        super().__init__(model, dataset)
        if _is_adapted(model):
            raise ValueError(
                "marked sentences train only the small scorer, and an adapter cannot hold its swaps: use none"
            )
        if args.control_columns:
            raise ValueError("the scorer reads no controls, so control_columns needs pairs, not marked sentences")
        if args.neftune_noise_alpha:
            raise ValueError("marked sentences leave the encoder alone, so neftune_noise_alpha needs pairs")
        self.collator = MarksCollator(reader.vocabulary)
        self.found, self.examples = survey_marks(dataset, self.collator, model.config.max_source_tokens, "training")
        self.listed = listed_swaps(args.word_list)
        check_scorable(model.config)

    def _prepare(self, args: EditCLTrainingArguments, dev: Any) -> None:
        model, collator = self.model, self.collator
        declare_scorer(model)
        learn_swaps(model, collator, self.examples, self.listed)
        model.scorer.requires_grad_(True)
        if args.state_cache:
            examples = dict(self.examples)
            if is_marked(dev) and not is_stream(dev):
                examples |= survey_marks(dev, collator, model.config.max_source_tokens, "evaluation")[1]
            with args.main_process_first():
                collator.cache = StateCache(args.state_cache, model)
                sources = [example.slots for example in examples.values()]
                collator.cache.fill(model.to(args.device), collator.vocabulary, sources, not args.disable_tqdm)

    def sampler(self, args: EditCLTrainingArguments) -> Any:
        sampler = super().sampler(args)
        sampler.window = MARKS_WINDOW
        return sampler

    def draws(self, data_collator: Any) -> Draws:
        """The phrasebook is the model's, which a checkpoint may have replaced since the start."""
        self.collator.phrasebook = self.model.phrasebook
        return Draws(self.dataset, self.found.rows, self.collator)
