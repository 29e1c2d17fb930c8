"""Making the model and its pipeline known to Transformers. Importing this does it, and loads torch."""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from .bundled import DEFAULT_MODEL
from .configuration_editcl import EditCLConfig
from .documents import edit_as_document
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
TextEditingPipeline.edit_document = edit_as_document
