"""The weights that release 110824b bundled, which the adapters that were trained over them still need.

Such an adapter names `.../editcl_hf/pretrained` as its base. That folder holds a signpost, two small files that send
Transformers' Auto classes here, and the weights are wherever the user has put them.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME

RELEASE, VARIABLE = "110824b", "EDITCL_RELEASE_MODEL"
HOW_TO_GET = (
    f"in a clone of the repository run `git archive {RELEASE} editcl_hf/pretrained | tar -x -C FOLDER`, "
    f"then set {VARIABLE}=FOLDER/editcl_hf/pretrained"
)


def names_release(name: Any) -> bool:
    """Whether this is the folder that the release's model was bundled in, on this machine or on another."""
    return bool(re.search(r"(^|[\\/])editcl_hf[\\/]+pretrained[\\/]*$", str(name)))


def locate(name: Any) -> Any:
    """Where a model really is: `name`, unless that is the release's folder without its weights."""
    return release_folder() if names_release(name) and not Path(name, SAFE_WEIGHTS_NAME).is_file() else name


def release_folder() -> str:
    if not (folder := os.path.expanduser(os.environ.get(VARIABLE, ""))):
        raise OSError(f"this needs the weights of release {RELEASE}, which are no longer bundled: {HOW_TO_GET}")
    if not all(Path(folder, file).is_file() for file in (CONFIG_NAME, SAFE_WEIGHTS_NAME)):
        raise OSError(f"{VARIABLE} is {folder}, which holds no model: {HOW_TO_GET}")
    if PreTrainedConfig.get_config_dict(folder)[0].get("format_version") != 1:
        raise OSError(f"{VARIABLE} is {folder}, which holds a later model than release {RELEASE}'s: {HOW_TO_GET}")
    return folder


class EditCLSignpostConfig(PreTrainedConfig):
    model_type = "editcl-signpost"

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        return AutoConfig.from_pretrained(release_folder(), **kwargs)


class EditCLSignpostTokenizer:
    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, **kwargs: Any) -> Any:
        return AutoTokenizer.from_pretrained(release_folder(), *args, **kwargs)


def write_signpost(folder: str | Path) -> None:
    """For whoever bundles a model: `folder` is `editcl_hf/pretrained`."""
    files = {
        CONFIG_NAME: {"model_type": EditCLSignpostConfig.model_type},
        "tokenizer_config.json": {"tokenizer_class": EditCLSignpostTokenizer.__name__},
    }
    for name, content in files.items():
        Path(folder, name).write_text(json.dumps(content) + "\n", encoding="utf-8")
