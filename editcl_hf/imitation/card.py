"""What a Trainer knows for its model's card: the data, the settings and the results."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transformers import Trainer

from ..metrics import METRICS
from ..saved.adapters import save_state
from ..saved.card import CARD, Score, is_ours, model_card, write_terms
from ..saved.remote_code import copy_code
from ..saved.saving import EditCLPreTrainedModel
from .arguments import PRESET_DEFAULTS
from .following import describe_switches

SETTINGS = ("learning_rate", "warmup_steps", "gradient_accumulation_steps", "seed")
NOT_RESULTS = ("runtime", "per_second", "preparation_time")


def final_scores(trainer: Any) -> Iterator[Score]:
    """The evaluations of the weights that the trainer holds now. A later one replaces an earlier."""
    state, finished = trainer.state, False
    found: dict[str, Any] = {}
    best = trainer.args.load_best_model_at_end and state.best_model_checkpoint and not trainer.is_in_train
    for entry in state.log_history:
        finished = "train_runtime" in entry or (finished and entry["step"] == state.global_step)
        if "options" in entry:  # Not the model's own settings.
            continue
        if finished or entry["step"] == (state.best_global_step if best else state.global_step):
            found |= entry
    for key, value in found.items():
        prefix = max((name for name in trainer.dev_names if key.startswith(f"{name}_")), key=len, default=None)
        if prefix and isinstance(value, int | float) and not key.endswith(NOT_RESULTS):
            metric = key.removeprefix(f"{prefix}_")
            yield Score(trainer.dev_names[prefix], metric, value, METRICS[metric].variant if metric in METRICS else "")


def trainer_card(trainer: Any, name: str, **metadata: Any) -> str:
    args, model = trainer.args, trainer.model
    budget, rows = args.max_tokens_per_batch, "sentences" if trainer.on_marks else "pairs"
    settings = {
        "updates": trainer.state.global_step,
        "batch": f"{budget} tokens" if budget else f"{args.per_device_train_batch_size} {rows}",
        "hardware": f"{args.world_size} × {args.device.type}",
        "precision": "bf16" if args.bf16 else "fp16" if args.fp16 else "float32",
        "lr_scheduler_type": getattr(args.lr_scheduler_type, "value", args.lr_scheduler_type),
    }
    settings |= {key: getattr(args, key) for key in SETTINGS}
    if trainer.on_marks:  # They have no roll-in and no curriculum, and leave the encoder alone.
        settings["new_layers_lr_factor"] = args.setting("new_layers_lr_factor", trainer.preset)
    else:
        settings |= {"roll_in": args.roll_in, "difficulty": args.difficulty}
        settings |= {key: args.setting(key, trainer.preset) for key in PRESET_DEFAULTS[trainer.preset]}
    if model.name_or_path and not os.path.exists(model.name_or_path):  # A folder means nothing on the Hub.
        metadata["base_model"] = metadata.get("base_model") or model.name_or_path
    notes = [*describe_switches(model.config), *trainer.describe_fitting()]
    return model_card(model.config, name, list(final_scores(trainer)), settings, notes, **metadata)


class PublishingTrainer(Trainer):
    """The part of `EditCLTrainer` that saves and pushes a card with the model."""

    processing_class: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._card_metadata: dict[str, Any] = {}
        super().__init__(*args, **kwargs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """With a card, unless the folder has a README of your own."""
        super().save_model(output_dir, _internal_call)
        if not _internal_call:
            self._write_card(Path(output_dir or self.args.output_dir))

    def _save(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        """The model saves its own tokenizer and settings, unless a PEFT wrapper saves in its place."""
        tokenizer: Any = self.processing_class
        if isinstance(self.model, EditCLPreTrainedModel):
            self.model.own_tokenizer, self.processing_class = tokenizer, None
        try:
            super()._save(output_dir, *args, **kwargs)
        finally:
            self.processing_class = tokenizer
        if not isinstance(self.model, EditCLPreTrainedModel):
            save_state(self.model, output_dir or self.args.output_dir)

    def create_model_card(
        self,
        model_name: str | None = None,
        finetuned_from: str | None = None,
        tags: str | list[str] | None = None,
        dataset_tags: str | list[str] | None = None,
        language: str | None = None,
        license: str | None = None,
        **unused: Any,
    ) -> None:
        tags = [tags] if isinstance(tags, str) else tags
        metadata = {"base_model": finetuned_from, "tags": tags, "datasets": dataset_tags}
        self._write_card(Path(self.args.output_dir), **metadata, language=language, license=license)

    def _write_card(self, folder: Path, **metadata: Any) -> None:
        self._card_metadata |= {key: value for key, value in metadata.items() if value is not None}
        if self.args.should_save and is_ours(folder / CARD):
            card = trainer_card(self, self.hub_model_id or folder.resolve().name, **self._card_metadata)
            (folder / CARD).write_text(card, encoding="utf-8")
            write_terms(self.model.config, folder)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """The Trainer's own push leaves out the code and the card."""
        if self.is_world_process_zero() and (self.push_in_progress is None or self.push_in_progress.is_done()):
            copy_code(self.args.output_dir)
            self.create_model_card()
            if getattr(self.model, "peft_config", None):
                save_state(self.model, self.args.output_dir)
        super()._push_from_checkpoint(checkpoint_folder)
