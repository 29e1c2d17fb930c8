"""The pipeline for a folder or a Hub id, loaded quietly, and with any failure's cause in one line."""

from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from .saved.checks import check_model, first_line


def load_pipeline(model: str, device: str | None, backend: str) -> Any:
    check_model(model)
    place = None if device is None else check_device(device)
    bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("text-editing", model=model, device=place, backend=backend)
    except (OSError, ValueError, SafetensorError) as error:
        raise OSError(f"{model}: the model could not be loaded: {first_line(error)}") from error
    finally:
        if bars:
            transformers.logging.enable_progress_bar()


def check_device(device: str) -> str:
    name = f"cuda:{device}" if device.isdigit() else device
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on the backend that is missing
        raise ValueError(f"the device {device!r} is unknown or not available here; try cpu, cuda or mps") from error
    return name
