"""The folder that a verb writes a model into."""

import os
import shutil
from pathlib import Path
from typing import Any

from ..bundled import DEFAULT_MODEL
from ..saved.adapters import find_adapter
from ..saved.remote_code import save_code


def check_destination(model: str | None, output: str | None) -> Path:
    """The folder that a verb writes into: a new one, or the model's own."""
    folder = Path(output or model or "").expanduser()
    if not output and not (model and folder.is_dir()):
        raise ValueError("--output is needed, unless --model is a folder of your own to change")
    if output and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"--output {output} is not empty")
    return folder


def refuse_adapter(model: str | None, verb: str) -> None:
    """An adapter's folder has neither the settings nor the weights that a tuned or exported copy is made of."""
    if model and os.path.isdir(folder := os.path.expanduser(model)) and find_adapter(folder, {}):
        raise ValueError(
            f"{model} holds an adapter, and {verb} needs a whole model: first merge it into its base "
            "(PEFT's merge_and_unload), and save that"
        )


def copy_model(editor: Any, model: str | None, folder: Path) -> None:
    """A folder's files are copied as they are, so weights that are int8 on disk stay so."""
    original = Path(model or DEFAULT_MODEL).expanduser()
    if original.is_dir():
        shutil.copytree(original, folder, ignore=shutil.ignore_patterns("checkpoint-*", ".*"), dirs_exist_ok=True)
        save_code(folder)
    else:
        editor.save_pretrained(folder)
