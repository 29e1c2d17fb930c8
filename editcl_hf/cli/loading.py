"""The editor for a model named on the command line. Only what it needs is imported."""

import logging
import os
from typing import Any

from ..bundled import DEFAULT_MODEL
from ..runtime.model_files import NoWholeGraph, find_model
from ..runtime.sessions import is_installed

logger = logging.getLogger(__name__)


def load_editor(model: str | None, device: str | None, backend: str | None = None) -> Any:
    """The text-editing pipeline for a folder or a Hub id. None is the bundled model, or the best device there is."""
    from ..loading import load_pipeline

    device = device or ("cpu" if backend == "onnx" else None)
    return load_pipeline(os.path.expanduser(DEFAULT_MODEL if model is None else model), device, backend or "torch")


def load_quickest(model: str | None, device: str | None, backend: str | None = None) -> Any:
    """An `OnnxEditor` if it is installed and the scorer edits the model's default mode, or else the pipeline."""
    if backend != "torch" and device in (None, "cpu") and is_installed():
        from ..onnx_editor import OnnxEditor

        try:
            folder, config = find_model(DEFAULT_MODEL if model is None else model)
            if config.modes[0] in config.scored_modes:
                return OnnxEditor(folder)
        except (NoWholeGraph, FileNotFoundError):
            pass  # The pipeline takes more kinds of model, and says what is wrong with the rest.
        except (OSError, ValueError) as error:
            if backend == "onnx":
                raise
            editor = load_editor(model, device)
            logger.warning("Using the torch back end: %s", error)
            return editor
    return load_editor(model, device, backend)
