"""PEFT adapters: finding one's base, and the settings that are saved beside its weights."""

import copy
import functools
import json
import logging
from pathlib import Path
from typing import Any

from transformers.utils import (
    ADAPTER_CONFIG_NAME,
    CONFIG_NAME,
    cached_file,
    find_adapter_config_file,
    is_peft_available,
)

from ..configuration_editcl import EditCLConfig
from ..network.scoring import EditCLScoringNetwork
from .release import HOW_TO_GET, RELEASE, names_release
from .storage import HUB_ARGUMENTS

logger = logging.getLogger(__name__)

STATE_NAME = "editcl_adapter.json"
STATE_VERSION = 1
# All that training on pairs changes in a config.
_FIELDS = ("decoding", "control_tokens", "graded_modes", "scripts", "training_data")
_LATER_FIELDS = ("language", "default_mode", "unnamed_mode", "followed")  # Older files lack these, and the counts.
_COUNTS = "insertion_counts"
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


def save_state(model: EditCLScoringNetwork, folder: Any) -> None:
    """Beside the adapter, and in its own config, which is all that `PeftModel.from_pretrained` shows the model."""
    state = {"format_version": STATE_VERSION} | {name: getattr(model.config, name) for name in _FIELDS + _LATER_FIELDS}
    state[_OPTIONS] = getattr(model.config, _OPTIONS, None)
    if model.config.preset == "warm":
        counts = model.insertion_counts.tolist()
        state[_COUNTS] = " ".join(f"{token}:{count:.0f}" for token, count in enumerate(counts) if count)
    _write(Path(folder, STATE_NAME), state)
    if (file := Path(folder, ADAPTER_CONFIG_NAME)).exists():
        adapter = json.loads(file.read_text(encoding="utf-8"))
        # PEFT keeps whatever is in this field, and warns of any field that it does not know.
        _write(file, adapter | {"auto_mapping": (adapter.get("auto_mapping") or {}) | {"editcl": state}})


def _write(file: Path, content: dict[str, Any]) -> None:
    file.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def save_state_with_adapters(model: EditCLScoringNetwork) -> None:
    """A PEFT wrapper saves without asking the model. It does ask each adapter's config, so those save the state."""
    adapters = getattr(model, "peft_config", {})
    for name, shared in adapters.items():
        own = adapters[name] = copy.copy(shared)  # The user may give the original to another model.
        own.save_pretrained = functools.partial(_save_adapter_config, own, model)


def _save_adapter_config(adapter: Any, model: EditCLScoringNetwork, save_directory: Any, **options: Any) -> None:
    type(adapter).save_pretrained(adapter, save_directory, **options)
    save_state(model, save_directory)


def read_state(adapter: Any, hub: dict[str, Any]) -> dict[str, Any] | None:
    """What an adapter's training changed beside its weights. None if it was saved without that."""
    hub = {key: value for key, value in hub.items() if key in HUB_ARGUMENTS}
    if not (file := cached_file(adapter, STATE_NAME, _raise_exceptions_for_missing_entries=False, **hub)):
        return None
    return _parse(Path(file).read_bytes(), file)


def _parse(saved: bytes | dict[str, Any], file: str) -> dict[str, Any]:
    try:
        state = saved if isinstance(saved, dict) else json.loads(saved)
        if state["format_version"] <= STATE_VERSION:
            fields = {name: state[name] for name in (*_FIELDS, *state.keys() & _LATER_FIELDS)}
            if _COUNTS in state:
                entries = (entry.split(":") for entry in state[_COUNTS].split())
                fields[_COUNTS] = {int(token): float(count) for token, count in entries}
            return fields | {_OPTIONS: state.get(_OPTIONS)}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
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
    for adapter in getattr(model, "peft_config", {}).values():
        if state is None and (saved := (adapter.auto_mapping or {}).get("editcl")):
            state = _parse(saved, ADAPTER_CONFIG_NAME)
    if state is not None:
        model.config.update({name: value for name, value in state.items() if name != _COUNTS})
        if (counts := state.get(_COUNTS)) is not None:
            model.insertion_counts.zero_()[list(counts)] = model.insertion_counts.new_tensor(list(counts.values()))
        save_state_with_adapters(model)
    elif model.config.scored_modes:
        logger.warning("With no %s read for this adapter, the three heads edit in every mode.", STATE_NAME)
    model.hand_to_heads(model.config.scored_modes if state is None else ())
