"""Making the model and its pipeline known to Transformers. Importing this does it, and loads torch."""

from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from .bundled import DEFAULT_MODEL
from .configuration_editcl import EditCLConfig
from .modeling_editcl import EditCLForTextEditing
from .pipeline_editcl import InstalledTask, TextEditingPipeline
from .saved.release import EditCLSignpostConfig, EditCLSignpostTokenizer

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
