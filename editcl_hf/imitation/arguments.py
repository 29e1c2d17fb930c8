"""The Trainer's arguments, and what each preset makes of those left unset."""

import logging
from dataclasses import dataclass, field
from typing import Any

from transformers import TrainingArguments

from ..metrics.scoring import LOWER_IS_BETTER
from .curriculum import DIFFICULTIES
from .noise import Noise
from .oracle import ORACLES
from .roll_in import POLICIES, RollIn

logger = logging.getLogger(__name__)

PRESET_DEFAULTS: dict[str, dict[str, Any]] = {
    "paper": {
        "oracle": "exact",
        "drop_probability": 0.5,
        "max_drop": 1.0,
        "shuffle_probability": 0.5,
        "finished_share": 0.0,
        "clean_share": 0.0,
        "curriculum_steps": 5000,
        "group_references": False,
        "frozen_encoder_layers": -1,
        "new_layers_lr_factor": 1.0,
        "follow_data": False,
        "fit_decoding": False,
    },
    "warm": {
        "oracle": "contiguous",
        "drop_probability": 0.05,
        "max_drop": 0.15,
        "shuffle_probability": 0.01,
        "finished_share": 0.08,
        "clean_share": 0.1,
        "curriculum_steps": 0.1,
        "group_references": True,
        "frozen_encoder_layers": 0,
        "new_layers_lr_factor": 2.0,
        "follow_data": True,
        "fit_decoding": True,
    },
}

_LOWER = tuple(f"_{name}" for name in LOWER_IS_BETTER)
SHARDING = "each process holds the whole model, so use plain data parallelism"
# Arguments of Transformers that must stay as they are, each with what to do in its place.
REFUSED = {
    "label_smoothing_factor": "set the config's label_smoothing, one a head",
    "auto_find_batch_size": "set max_tokens_per_batch",
    "fsdp": SHARDING,
    "deepspeed": SHARDING,
    "parallelism_config": SHARDING,
    "use_liger_kernel": "Liger has no kernels for this model",
}
# Those that have nothing to act on here, and why.
IDLE = {
    "train_sampling_strategy": "the curriculum draws the batches, and sorts them by length",
    "length_column_name": "lengths are measured on the texts",
    "label_names": "the labels come from the target column",
    "average_tokens_across_devices": "each head's loss is always a mean over all processes",
    "eval_do_concat_batches": "compute_metrics gets one list of texts",
    "eval_accumulation_steps": "an evaluation keeps only texts",
    "use_cache": "the decoder is not autoregressive",
}


def option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass
class EditCLTrainingArguments(TrainingArguments):
    """`TrainingArguments` with EditCL's own. One that is None takes the value that the model's preset gives it."""

    learning_rate: float = option(3e-4, "The peak learning rate.")
    per_device_train_batch_size: int = option(32, "Pairs in a batch, where there is no token budget.")
    per_device_eval_batch_size: int = option(32, "Pairs in a batch of evaluation.")
    max_tokens_per_batch: int | None = option(None, "The token budget of a batch. A pair costs its longer side.")

    roll_in: str = option("editing", f"The roll-in policy: {', '.join(POLICIES)}.")
    path_a_share: float | None = option(None, "The share of pairs on path A. By default 0 for editing, else 0.5.")
    finished_share: float | None = option(None, "The share of states made from the target, which teach when to stop.")
    clean_share: float | None = option(None, "The share of pairs whose target is also the source, to be left alone.")
    oracle: str | None = option(None, f"The oracle: {', '.join(ORACLES)}.")
    drop_probability: float | None = option(None, "How often the noise drops slots.")
    max_drop: float | None = option(None, "The largest share of slots that the noise drops.")
    shuffle_probability: float | None = option(None, "How often the noise shuffles words.")
    shuffle_distance: float = option(3.0, "How far the noise can shuffle a word.")
    roll_in_in_workers: bool = option(False, "Let the workers ask the model, a few steps early. No run then repeats.")

    curriculum_steps: float | None = option(None, "Steps to full competence: below 1 a share of the run, 0 for none.")
    initial_competence: float = option(0.1, "The share of the pairs that the first step draws from.")
    final_competence: float = option(1.0, "The share that the curriculum ends on. Harder pairs are never drawn.")
    difficulty: str = option("edit_distance", f"What orders the curriculum: {', '.join(DIFFICULTIES)}.")
    group_references: bool | None = option(None, "Batch the pairs of one source together, and encode it once.")

    control_columns: list[str] | None = option(None, "Columns that become controls of the model, such as tone.")
    early_stopping_patience: int | None = option(
        None, "Stop after this many evaluations without a better one, counted from full competence."
    )
    frozen_encoder_layers: int | None = option(
        None, "Freeze a pretrained encoder's embeddings and this many of its lowest layers. -1 trains everything."
    )
    new_layers_lr_factor: float | None = option(None, "The learning rate outside the encoder, as a multiple.")

    follow_data: bool | None = option(None, "Switch off the guards and the mending that the targets break.")
    fit_decoding: bool | None = option(None, "With a dev set of pairs, end by fitting the decoding to its metric.")
    fit_trials: int | None = option(None, "The most settings that fitting tries for a mode: by default 40.")
    predict_with_generate: bool = option(True, "Edit the dev set in each evaluation. If not, only its loss is found.")
    generation_max_length: int | None = option(None, "Cut the outputs of an evaluation at this many tokens.")
    generation_num_beams: int | None = option(None, "Only 1: there is no beam search.")

    word_list: str | None = option(None, "For marked sentences: a file of phrases and their plainer replacements.")
    state_cache: str | None = option(None, "For marked sentences: a folder that keeps the encoder's states.")

    def __post_init__(self) -> None:
        for name, known in (("roll_in", POLICIES), ("difficulty", DIFFICULTIES), ("oracle", [*ORACLES, None])):
            if getattr(self, name) not in known:
                choices = ", ".join(filter(None, known))
                raise ValueError(f"unknown {name} {getattr(self, name)!r}: choose from {choices}")
        shares = ("path_a_share", "finished_share", "clean_share", "drop_probability", "max_drop")
        for name in (*shares, "shuffle_probability", "initial_competence", "final_competence"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        for name in ("max_tokens_per_batch", "fit_trials"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise ValueError(f"{name} must be 1 or more, not {getattr(self, name)}")
        for name, remedy in REFUSED.items():
            if getattr(self, name):
                raise ValueError(f"{name} is not supported: {remedy}")
        for name, cause in IDLE.items():
            if getattr(self, name) != getattr(TrainingArguments, name):
                logger.warning("%s has no effect: %s.", name, cause)
        if self.roll_in_in_workers and not self.dataloader_num_workers:
            raise ValueError("roll_in_in_workers needs dataloader_num_workers of 1 or more")
        if self.generation_num_beams not in (None, 1):
            raise ValueError("generation_num_beams must be 1: a text is edited as a whole, with no beam search")
        if "loss" in self.include_for_metrics:
            raise ValueError("include_for_metrics cannot have 'loss': a loss is found for a batch, not for each pair")
        if self.early_stopping_patience is not None:
            if self.eval_strategy == "no":
                raise ValueError("early_stopping_patience needs a dev set and an eval_strategy of 'steps' or 'epoch'")
            self.load_best_model_at_end = True
            self.save_strategy, self.save_steps = self.eval_strategy, self.eval_steps or self.logging_steps
        self.greater_is_better: bool | None
        if self.greater_is_better is None and f"_{self.metric_for_best_model}".endswith(_LOWER):
            self.greater_is_better = False
        self.restore_callback_states_from_checkpoint = True
        super().__post_init__()
        for name in ("split_batches", "dispatch_batches"):
            if getattr(self.accelerator_config, name):
                raise ValueError(f"{name} in accelerator_config is not supported: each process makes whole batches")

    def setting(self, name: str, preset: str) -> Any:
        value = getattr(self, name)
        return PRESET_DEFAULTS[preset][name] if value is None else value


def preset_roll_in(preset: str, args: EditCLTrainingArguments | None = None) -> RollIn:
    """The roll-in that `args` describes, or the preset's own."""

    def get(name: str) -> Any:
        return PRESET_DEFAULTS[preset][name] if args is None else args.setting(name, preset)

    distance = args.shuffle_distance if args else Noise.shuffle_distance
    policy = {"reference_share": get("finished_share")} | POLICIES[args.roll_in if args else "editing"]
    if args and args.path_a_share is not None:
        policy["path_a_share"] = args.path_a_share
    noise = Noise(get("drop_probability"), get("max_drop"), get("shuffle_probability"), distance)
    return RollIn(noise, ORACLES[get("oracle")], clean_share=get("clean_share"), **policy)
