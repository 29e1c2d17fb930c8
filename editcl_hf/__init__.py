"""EditCL for Transformers: edit text by repositioning, deleting and inserting words in parallel.

Importing this package registers the model with the Auto classes, and the `text-editing` pipeline.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_editcl import EditCLConfig
from .documents.formats import edit_file
from .modeling_editcl import EditCLForTextEditing
from .pipeline_editcl import InstalledTask, TextEditingPipeline
from .saved.release import EditCLSignpostConfig, EditCLSignpostTokenizer
from .text.edits import apply_edits

if TYPE_CHECKING:
    from .imitation.arguments import EditCLTrainingArguments
    from .imitation.collator import EditCLCollator
    from .imitation.trainer import EditCLTrainer

__all__ = [
    "DEFAULT_MODEL",
    "EditCLCollator",
    "EditCLConfig",
    "EditCLForTextEditing",
    "EditCLTrainer",
    "EditCLTrainingArguments",
    "TextEditingPipeline",
    "apply_edits",
    "edit_file",
]

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained" / "v2")

AutoConfig.register(EditCLConfig.model_type, EditCLConfig)
AutoModel.register(EditCLConfig, EditCLForTextEditing)
AutoModelForSeq2SeqLM.register(EditCLConfig, EditCLForTextEditing)
AutoConfig.register(EditCLSignpostConfig.model_type, EditCLSignpostConfig)
AutoTokenizer.register(EditCLSignpostConfig, EditCLSignpostTokenizer)
PIPELINE_REGISTRY.register_pipeline(
    "text-editing",
    pipeline_class=TextEditingPipeline,
    pt_model=AutoModelForSeq2SeqLM,
    default={"model": (DEFAULT_MODEL, "main")},
    type="text",
)
EditCLConfig.custom_pipelines = InstalledTask({"text-editing": {}})  # type: ignore[attr-defined]


def _edit_document(*args: Any) -> dict[str, Any]:
    """The Markdown parser is loaded on first use."""
    from .documents.requests import edit_request

    return edit_request(*args)


TextEditingPipeline.edit_document = _edit_document

# Editing loads none of the training code.
_TRAINING = {"EditCLCollator": "collator", "EditCLTrainer": "trainer", "EditCLTrainingArguments": "arguments"}


def __getattr__(name: str) -> Any:
    if name not in _TRAINING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.imitation.{_TRAINING[name]}"), name)
