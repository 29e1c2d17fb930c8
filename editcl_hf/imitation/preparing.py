"""Making a model ready for its training set, be that pairs or marked sentences."""

from typing import Any

from ..data.marked import MIXED, has_marked_rows
from ..modeling_editcl import EditCLForTextEditing
from ..network.vocabulary import Vocabulary
from .arguments import EditCLTrainingArguments
from .collator import EditCLCollator
from .corpus import Survey, check_columns, declare_controls, modes_of, survey, warn_of_another_length
from .curriculum import Difficulty
from .evaluation import unwrapped
from .marks_collator import MarksCollator
from .marks_corpus import declare_scorer, learn_swaps, listed_swaps, survey_marks
from .state_cache import StateCache


def _is_adapted(model: EditCLForTextEditing) -> bool:
    return bool(getattr(model, "peft_config", None))


def prepare_pairs(
    model: EditCLForTextEditing,
    args: EditCLTrainingArguments,
    dataset: Any,
    collator: EditCLCollator,
    difficulty: Difficulty,
) -> Survey:
    check_columns(dataset, "training", args.control_columns or ())
    if has_marked_rows(dataset):
        raise ValueError(MIXED)
    declare_controls(model.config, dataset, args.control_columns or ())
    found = survey(dataset, collator, difficulty, "training", not args.disable_tqdm)
    if (frozen := args.setting("frozen_encoder_layers", model.config.preset)) >= 0:
        collator.preset.freeze(model, frozen)
    unwrapped(model).hand_to_heads(modes_of(model.config, dataset))
    warn_of_another_length(model.config, dataset)
    unwrapped(model).shortlist_grows = False
    # An adapter cannot hold a longer shortlist either, and would act otherwise once it was reloaded.
    if not _is_adapted(model):
        collator.preset.count_insertions(model, found.insertion_counts)
    return found


def prepare_marks(
    model: EditCLForTextEditing, args: EditCLTrainingArguments, dataset: Any, vocabulary: Vocabulary
) -> tuple[Survey, MarksCollator]:
    if _is_adapted(model):
        raise ValueError("marked sentences train only the small scorer, and an adapter cannot hold its swaps: use none")
    if args.control_columns:
        raise ValueError("the scorer reads no controls, so control_columns needs pairs, not marked sentences")
    collator = MarksCollator(vocabulary)
    found, examples = survey_marks(dataset, collator, model.config.max_source_tokens, "training")
    listed = listed_swaps(args.word_list)
    declare_scorer(model)
    learn_swaps(model, collator, examples, listed)
    model.scorer.requires_grad_(True)
    args.ddp_find_unused_parameters = True  # Nothing but the scorer learns.
    if args.state_cache:
        with args.main_process_first():
            collator.cache = StateCache(args.state_cache, model)
            sources = [example.slots for example in examples.values()]
            collator.cache.fill(model.to(args.device), vocabulary, sources, not args.disable_tqdm)
    return found, collator
