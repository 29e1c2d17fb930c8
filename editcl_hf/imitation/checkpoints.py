"""Keeping a run's folder safe: whole checkpoints only, and no other run's."""

import json
import re
from pathlib import Path

from transformers.trainer import TRAINER_STATE_NAME
from transformers.utils import SAFE_WEIGHTS_NAME


def _is_whole(checkpoint: Path) -> bool:
    """The Trainer writes its state last, so a state that parses means that everything before it is there."""
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return True


def checkpoints(folder: str | Path) -> list[Path]:
    """Oldest first."""
    found = [path for path in Path(folder).glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    return sorted(found, key=lambda path: int(path.name.partition("-")[2]))


def last_whole_checkpoint(folder: str | Path) -> str | None:
    return next((str(path) for path in reversed(checkpoints(folder)) if _is_whole(path)), None)


def refuse_used_folder(folder: str | Path) -> None:
    if last_whole_checkpoint(folder) or (Path(folder) / SAFE_WEIGHTS_NAME).exists():
        raise FileExistsError(
            f"{folder} holds another run: resume it with resume_from_checkpoint, or name a new folder"
        )
