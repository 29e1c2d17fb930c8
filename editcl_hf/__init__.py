"""EditCL for Transformers: edit text by repositioning, deleting and inserting words in parallel.

Importing this package registers the model with the Auto classes, and the `text-editing` pipeline. If Transformers has
not been imported yet, that happens when it is.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .bundled import DEFAULT_MODEL
from .importing import once_transformers_is_imported

if TYPE_CHECKING:
    from .configuration_editcl import EditCLConfig
    from .documents.formats import edit_file
    from .imitation.arguments import EditCLTrainingArguments
    from .imitation.collator import EditCLCollator
    from .imitation.trainer import EditCLTrainer
    from .modeling_editcl import EditCLForTextEditing
    from .onnx_editor import OnnxEditor
    from .pipeline_editcl import TextEditingPipeline
    from .text.edits import apply_edits

__version__ = "0.2.0"
__all__ = [
    "DEFAULT_MODEL",
    "EditCLCollator",
    "EditCLConfig",
    "EditCLForTextEditing",
    "EditCLTrainer",
    "EditCLTrainingArguments",
    "OnnxEditor",
    "TextEditingPipeline",
    "apply_edits",
    "edit_file",
]

_MODULES = {
    "EditCLCollator": "imitation.collator",
    "EditCLConfig": "configuration_editcl",
    "EditCLForTextEditing": "modeling_editcl",
    "EditCLTrainer": "imitation.trainer",
    "EditCLTrainingArguments": "imitation.arguments",
    "OnnxEditor": "onnx_editor",
    "TextEditingPipeline": "pipeline_editcl",
    "apply_edits": "text.edits",
    "edit_file": "documents.formats",
}


def __getattr__(name: str) -> Any:
    if name in ("configuration_editcl", "modeling_editcl", "pipeline_editcl", "readability_editcl"):
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


once_transformers_is_imported(lambda: importlib.import_module(f"{__name__}.registration"))
