"""Exported graphs: where they are kept, and opening them with ONNX Runtime. It uses neither torch nor Transformers."""

import importlib.util
import json
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..text.settings import Settings

logger = logging.getLogger(__name__)

BACKENDS = ("torch", "onnx", "auto")
SUBFOLDER, MANIFEST = "onnx", "export.json"
NEEDS_EXTRA = "the ONNX back end needs onnx and onnxruntime: pip install 'editcl_hf[onnx]'"
WHOLE = "scorer"  # The graph that holds a whole network.


def has_whole_graph(config: Settings) -> bool:
    backbone = config.backbone or {}
    known = backbone.get("model_type") in ("t5", "mt5") and backbone.get("feed_forward_proj") in ("relu", "gated-gelu")
    return known and config.scorer is not None


def is_installed() -> bool:
    return all(map(importlib.util.find_spec, ("onnx", "onnxruntime")))


def cached_export(mark: str, export: Callable[[Path], None]) -> Path:
    """The cache's folder for this fingerprint. If it is new, `export` writes the graphs and their manifest."""
    if not (cache := os.environ.get("EDITCL_CACHE")):
        from huggingface_hub.constants import HF_HOME

        cache = os.path.join(HF_HOME, "editcl")
    if not ((folder := Path(cache).expanduser() / mark) / MANIFEST).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            export(Path(scratch))
            logger.warning("Exported the model for ONNX Runtime, once, into %s", folder)
            folder.mkdir(exist_ok=True)
            # The manifest goes last, so another process sees a whole export or none.
            for file in (*Path(scratch).glob("*.onnx"), Path(scratch, MANIFEST)):
                file.replace(folder / file.name)
    return folder


def read_manifest(file: Path) -> dict[str, Any]:
    """Empty if it is missing or cut off, which means that there is no export."""
    try:
        return dict(json.loads(file.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def damaged(file: Path, cause: object) -> OSError:
    return OSError(f"{file} is missing or damaged, so delete {file.parent} and export again: {cause}")


def open_session(file: Path, threads: int) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise ValueError(NEEDS_EXTRA) from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # It plans for shapes that repeat.
    # Its threads stay awake within a graph, where products come a millisecond apart, and sleep once it ends.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "3000")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base class.
        raise damaged(file, error) from None
