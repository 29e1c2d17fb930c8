"""PEFT adapters: finding one's base, and the settings that are saved beside its weights."""

import json
import logging
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME, cached_file, find_adapter_config_file, is_peft_available

from ..configuration_editcl import EditCLConfig
from ..network.scoring import EditCLScoringNetwork
from .release import HOW_TO_GET, RELEASE, names_release
from .storage import HUB_ARGUMENTS

logger = logging.getLogger(__name__)

STATE_NAME = "editcl_adapter.json"
STATE_VERSION = 1
# All that training on pairs changes in a config.
_FIELDS = ("decoding", "control_tokens", "graded_modes", "scripts", "training_data")
_OPTIONS = "pipeline_options"  # A config has this only if a pipeline saved it.


def find_adapter(name: Any, arguments: dict[str, Any]) -> tuple[str, str, dict[str, Any]] | None:
    """If a PEFT adapter is being loaded: its base model, its own name, and the arguments that fetch it."""
    if name is None or not is_peft_available():
        return None
    hub = {key: arguments[key] for key in HUB_ARGUMENTS if arguments.get(key) is not None}
    if adapter := (arguments.get("adapter_kwargs") or {}).get("_adapter_model_path"):  # An Auto class found it.
        return name, adapter, hub
    if Path(name, CONFIG_NAME).exists() or not (file := find_adapter_config_file(str(name), **hub)):
        return None
    return json.loads(Path(file).read_text(encoding="utf-8"))["base_model_name_or_path"], str(name), hub


def save_state(config: EditCLConfig, folder: Any) -> None:
    state = {"format_version": STATE_VERSION} | {name: getattr(config, name) for name in _FIELDS}
    state[_OPTIONS] = getattr(config, _OPTIONS, None)
    Path(folder, STATE_NAME).write_text(json.dumps(state, indent=2) + "\n", encoding="utf-8")


def read_state(adapter: Any, hub: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of the config that an adapter was trained with. None if it was saved without them."""
    hub = {key: value for key, value in hub.items() if key in HUB_ARGUMENTS}
    if not (file := cached_file(adapter, STATE_NAME, _raise_exceptions_for_missing_entries=False, **hub)):
        return None
    try:
        state = json.loads(Path(file).read_text(encoding="utf-8"))
        if state["format_version"] <= STATE_VERSION:
            return {name: state[name] for name in _FIELDS} | {_OPTIONS: state.get(_OPTIONS)}
    except (KeyError, TypeError, ValueError) as error:
        raise OSError(f"{file} is cut off or damaged: {error!r}") from None
    raise ValueError(
        f"{file} was saved in format {state['format_version']}, but this editcl_hf reads formats up to "
        f"{STATE_VERSION}: upgrade editcl_hf"
    )


def check_base(config: EditCLConfig, base: Any) -> None:
    """`base` is the model that an adapter names. The release's had no scorer."""
    if config.scorer is not None and names_release(base):
        raise ValueError(
            f"this adapter was trained over the weights of release {RELEASE}, and these are others. Load it by its "
            f"own folder, once you have those: {HOW_TO_GET}"
        )


def follow_adapter(model: EditCLScoringNetwork, state: dict[str, Any] | None) -> None:
    """Decode as the adapter that was just added did in training. With no `state`, it may have taught any mode."""
    if state is not None:
        model.config.update(state)
    elif model.config.scored_modes:
        logger.warning("With no %s read for this adapter, the three heads edit in every mode.", STATE_NAME)
    model.hand_to_heads(model.config.scored_modes if state is None else ())
