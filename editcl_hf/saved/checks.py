"""Whether a name is that of an EditCL model, said plainly before anything is loaded."""

import os
import re

from transformers import PreTrainedConfig

from .adapters import find_adapter
from .release import locate


def check_model(model: str) -> None:
    """An adapter passes if its base does."""
    if os.path.isdir(model) and (found := find_adapter(model, {})):
        base = found[0]
        if (real := locate(base)) != base and not os.path.isfile(os.path.join(base, "config.json")):
            raise FileNotFoundError(f"{model}: set base_model_name_or_path in its adapter_config.json to {real}")
        model = base
    model = locate(model)
    if os.path.isdir(model):
        if not os.path.isfile(os.path.join(model, "config.json")):
            raise ValueError(f"{model} holds no EditCL model: it has no config.json")
    elif os.path.exists(model) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        raise FileNotFoundError(f"{model}: no such folder; a model is a folder, or a Hub id such as owner/name")
    try:
        config, _ = PreTrainedConfig.get_config_dict(model)
    except OSError as error:
        raise OSError(f"{model}: found no EditCL model here or on the Hub: {first_line(error)}") from error
    if (kind := config.get("model_type")) != "editcl":
        raise ValueError(f"{model} holds no EditCL model: its model_type is {kind!r}")


def first_line(error: Exception) -> str:
    """The cause in one line. `pipeline` gives it only at the end of the tracebacks that make up its message."""
    message = str(error).strip()
    if "See the original errors:" in message:
        message = re.split(r"(?m)^[\w.]+(?:Error|Exception): ", message)[-1]
    first = message.partition("\n")[0].strip()
    return " ".join(message.split()) if first.endswith(":") else first
