"""The code that a saved model carries, so that it runs where editcl_hf is not installed.

Transformers' remote code imports only from files that lie side by side. So `text/words.py` is saved as
`text_words.py`, and the relative imports are rewritten to match.
"""

import importlib.util
import re
from pathlib import Path

from .storage import update_config

INFERENCE_FOLDERS = ("text", "network", "search", "saved", "runtime")
_RELATIVE_IMPORT = re.compile(r"^( *from )(\.[\w.]+)(?= import )", re.MULTILINE)
# Transformers fetches the files that the model's file imports and no others, and only those can be saved again.
# No line here may start with the import, or it would be taken for one of this file's own.
_WITH_PIPELINE = (
    "\n\nif False:  # So that a model which is loaded alone has its pipeline's files to save.\n"
    "    from .pipeline_editcl import TextEditingPipeline\n"
)


def flat_code() -> dict[str, str]:
    """Each inference file's flat name, with its source."""
    here = Path(__file__)
    if here.stem.startswith("saved_"):  # This is itself a saved model's code, and already flat.
        return {file.name: file.read_text(encoding="utf-8") for file in here.parent.glob("[!_]*.py")}
    root = here.parents[1]
    nested = (file for folder in INFERENCE_FOLDERS for file in (root / folder).rglob("*.py") if file.stem != "__init__")
    code = dict(_flatten(root, file) for file in (*root.glob("*_editcl.py"), *nested))
    code["modeling_editcl.py"] += _WITH_PIPELINE
    return code


def _flatten(root: Path, file: Path) -> tuple[str, str]:
    parts = file.relative_to(root).parts

    def sibling(found: re.Match[str]) -> str:
        _, *module = importlib.util.resolve_name(found[2], ".".join(["root", *parts[:-1]])).split(".")
        return f"{found[1]}.{'_'.join(module)}"

    return "_".join(parts), _RELATIVE_IMPORT.sub(sibling, file.read_text(encoding="utf-8"))


def copy_code(folder: str | Path) -> None:
    for name, source in flat_code().items():
        Path(folder, name).write_text(source, encoding="utf-8", newline="\n")


def save_code(folder: str | Path) -> None:
    """Let the folder load under `trust_remote_code=True` where editcl_hf is not installed."""
    copy_code(folder)
    model = "modeling_editcl.EditCLForTextEditing"
    update_config(
        folder,
        auto_map={
            "AutoConfig": "configuration_editcl.EditCLConfig",
            "AutoModel": model,
            "AutoModelForSeq2SeqLM": model,
        },
        custom_pipelines={
            "text-editing": {"impl": "pipeline_editcl.TextEditingPipeline", "pt": ["AutoModelForSeq2SeqLM"]}
        },
    )
