"""A model named on the command line: its pipeline, and a copy of it to change."""

import os
import shutil
from pathlib import Path
from typing import Any

import editcl_hf

from ..saved.adapters import find_adapter
from ..saved.checks import check_model, first_line
from ..saved.remote_code import save_code


def load_editor(model: str | None, device: str | None, backend: str | None = None) -> Any:
    """The text-editing pipeline for a folder or a Hub id. None is the bundled model, or the best device there is."""
    import transformers
    from safetensors import SafetensorError

    model = os.path.expanduser(editcl_hf.DEFAULT_MODEL if model is None else model)
    check_model(model)
    device = device or ("cpu" if backend == "onnx" else None)
    place = None if device is None else check_device(device)
    bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("text-editing", model=model, device=place, backend=backend or "torch")
    except (OSError, ValueError, SafetensorError) as error:
        raise OSError(f"{model}: the model could not be loaded: {first_line(error)}") from error
    finally:
        if bars:
            transformers.logging.enable_progress_bar()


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
    original = Path(model or editcl_hf.DEFAULT_MODEL).expanduser()
    if original.is_dir():
        shutil.copytree(original, folder, ignore=shutil.ignore_patterns("checkpoint-*", ".*"), dirs_exist_ok=True)
        save_code(folder)
    else:
        editor.save_pretrained(folder)


def check_device(device: str) -> str:
    import torch

    name = f"cuda:{device}" if device.isdigit() else device
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on the backend that is missing
        raise ValueError(f"the device {device!r} is unknown or not available here; try cpu, cuda or mps") from error
    return name
