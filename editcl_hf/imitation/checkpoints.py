"""Keeping a run safe: whole checkpoints only, no other run's, and none that was made on other data."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer
from transformers.trainer import TRAINER_STATE_NAME
from transformers.utils import ADAPTER_SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_NAME

from ..saved.adapters import read_state
from .preparing import unwrapped
from .streams import known_rows

CONTENTS = "contents.json"
DATA = "training_data.json"
COLUMNS = ("source", "target", "draft", "mode", "source_grade", "target_grade", "weight", "marked", "verdicts")


def _read(file: Path) -> Any:
    try:
        return json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None


def _sizes(checkpoint: Path) -> dict[str, int]:
    files = (file for file in checkpoint.rglob("*") if file.name not in (CONTENTS, TRAINER_STATE_NAME))
    return {file.relative_to(checkpoint).as_posix(): file.stat().st_size for file in files if file.is_file()}


def list_contents(checkpoint: Path) -> None:
    """Note each file's size, so that a checkpoint shows it if it is half deleted or half copied."""
    (checkpoint / CONTENTS).write_text(json.dumps(_sizes(checkpoint)), encoding="utf-8")


def _is_whole(checkpoint: Path) -> bool:
    """The Trainer writes its state last, after the list of the other files."""
    contents = _read(checkpoint / CONTENTS)
    return bool(contents and _read(checkpoint / TRAINER_STATE_NAME) and contents.items() <= _sizes(checkpoint).items())


def ran_out_of_patience(checkpoint: str) -> bool:
    """Whether early stopping ended its run there."""
    state = _read(Path(checkpoint, TRAINER_STATE_NAME)) or {}
    return any(
        saved["attributes"]["early_stopping_patience_counter"] >= saved["args"]["early_stopping_patience"]
        for name, saved in state.get("stateful_callbacks", {}).items()
        if "EarlyStopping" in name and isinstance(saved, dict)
    )


def checkpoints(folder: str | Path) -> list[Path]:
    """Oldest first."""
    found = [path for path in Path(folder).glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    return sorted(found, key=lambda path: int(path.name.partition("-")[2]))


def last_whole_checkpoint(folder: str | Path) -> str | None:
    return next((str(path) for path in reversed(checkpoints(folder)) if _is_whole(path)), None)


def refuse_used_folder(folder: str | Path) -> None:
    saved = any((Path(folder) / name).exists() for name in (SAFE_WEIGHTS_NAME, ADAPTER_SAFE_WEIGHTS_NAME))
    if saved or any(_read(checkpoint / TRAINER_STATE_NAME) for checkpoint in checkpoints(folder)):
        raise FileExistsError(
            f"{folder} holds another run: resume it with resume_from_checkpoint, or name a new folder"
        )


def record_data(dataset: Any, control_columns: Iterable[str]) -> dict[str, Any]:
    """The number of rows, and a digest of each column that training reads, whatever file or cache it came from."""
    names = [name for name in dict.fromkeys([*COLUMNS, *control_columns]) if name in dataset.column_names]
    digests, filled = {name: hashlib.sha256() for name in names}, set()
    for block in dataset.select_columns(names).with_format("arrow").iter(1000):
        for name, digest in digests.items():
            digest.update(json.dumps(block[name].to_pylist(), sort_keys=True, default=str).encode())
            if block[name].null_count < len(block):
                filled.add(name)
    return {"rows": len(dataset), "columns": {name: digests[name].hexdigest() for name in names if name in filled}}


def refuse_other_data(checkpoint: str, then: dict[str, Any], now: dict[str, Any]) -> None:
    if then != now:
        columns = (then["columns"], now["columns"])
        changed = ", ".join(sorted({name for name, _ in columns[0].items() ^ columns[1].items()}))
        sizes = f"it had {then['rows']:,} rows, and this has {now['rows']:,}"
        cause = f"these columns differ, or their order of rows: {changed}" if then["rows"] == now["rows"] else sizes
        raise ValueError(
            f"{checkpoint} was trained on other data ({cause}). Resume with the same training set, or start a new "
            "run in a new folder, with the checkpoint as its model"
        )


class ResumingTrainer(Trainer):
    """The part of `EditCLTrainer` that keeps to these rules."""

    def train(self, resume_from_checkpoint: Any = None, trial: Any = None, *args: Any, **kwargs: Any) -> Any:
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_whole_checkpoint(self.args.output_dir)
        self._resumes = bool(resume_from_checkpoint)
        if not self._resumes and trial is None:
            refuse_used_folder(self.args.output_dir)
        self._data = record_data(known_rows(self.train_dataset), self.args.control_columns or ())
        if self._resumes and (recorded := _read(Path(resume_from_checkpoint, DATA))):
            refuse_other_data(resume_from_checkpoint, recorded, self._data)
        elif self._resumes and self.args.clean_share is None:  # It is older than this setting, and goes on as it began.
            self.args.clean_share = 0.0
        if self._resumes and not recorded and self.model.config.default_mode is None:  # As do its pairs with no mode.
            self.model.config.unnamed_mode = self.model.config.modes[0]
        self._out_of_patience = self._resumes and ran_out_of_patience(str(resume_from_checkpoint))
        return super().train(resume_from_checkpoint, trial, *args, **kwargs)

    def _hp_search_setup(self, trial: Any) -> None:
        """Each trial of a search has a folder of its own, whose name may depend on its settings."""
        super()._hp_search_setup(trial)
        if trial is not None and not self._resumes:
            refuse_used_folder(self._get_output_dir(trial))

    def _load_from_checkpoint(self, checkpoint: str, *args: Any, **kwargs: Any) -> None:
        """An adapter's insertable words are not among its weights."""
        super()._load_from_checkpoint(checkpoint, *args, **kwargs)
        if counts := (read_state(str(checkpoint), {}) or {}).get("insertion_counts"):
            table = unwrapped(self.model).insertion_counts
            table.zero_()[list(counts)] = table.new_tensor(list(counts.values()))

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        """Resumed from a run's very last checkpoint, the Trainer would take one step more."""
        if self._out_of_patience or self.state.global_step >= self.state.max_steps:
            self.control.should_training_stop = True
        else:
            super()._run_epoch(*args, **kwargs)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        # A finite loss can have an infinite gradient, and this checkpoint could push out the last good one.
        self._require_finite(sum(p.detach().sum(dtype=torch.float32) for p in self.model.parameters()), "a weight", 0)
        if self.args.should_save:
            folder = Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / DATA).write_text(json.dumps(self._data), encoding="utf-8")
        super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        """Every process writes this, and the first must not call the checkpoint whole before they all have."""
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            list_contents(Path(output_dir))

    def _require_finite(self, value: Any, name: str, steps_ahead: int) -> None:
        if not self.accelerator.reduce(value, "sum").isfinite():
            raise FloatingPointError(
                f"{name} is not finite at step {self.state.global_step + steps_ahead}, so the run stops. The "
                "checkpoints are untouched: resume from one with a lower learning rate, or with bf16 in place of fp16"
            )
