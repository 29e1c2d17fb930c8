"""A saved folder's weight files, and what they hold beyond Transformers' usual ones: int8 weights."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, load_file, save_file
from transformers.utils import CONFIG_NAME, cached_file

from .location import HUB_ARGUMENTS as HUB_ARGUMENTS
from .location import Location

_SCALE = ".int8_scale"
_GROUP = 64  # Weights that share a scale. One outlier then costs the precision of these alone.


def update_config(folder: Any, **values: Any) -> None:
    path = Path(folder) / CONFIG_NAME
    config = json.loads(path.read_text(encoding="utf-8")) | values
    path.write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def _names(variant: str | None) -> tuple[str, str, str]:
    """The one file of weights, or else their index and the pattern of their shards."""
    infix = f".{variant}" if variant else ""
    return f"model{infix}.safetensors", f"model.safetensors.index{infix}.json", f"model{infix}-*-of-*.safetensors"


def weight_files(location: Location) -> list[Path]:
    whole, index, _ = _names(location.variant)
    if location.file(whole) or not (file := location.file(index)):
        return [Path(cached_file(location.name, whole, **location.hub))]
    shards = sorted(set(json.loads(file.read_text(encoding="utf-8"))["weight_map"].values()))
    return [Path(cached_file(location.name, shard, **location.hub)) for shard in shards]


def damaged_file(location: Location) -> Path | None:
    for file in weight_files(location):
        try:
            with safe_open(file, "pt"):
                continue
        except SafetensorError:
            return file
    return None


def drop_earlier_weights(folder: Any, variant: str | None) -> None:
    """After a save. Transformers leaves an earlier save's one file beside new shards, and would then load that."""
    whole, index, shards = _names(variant)
    Path(folder, whole if any(Path(folder).glob(shards)) else index).unlink(missing_ok=True)


def refuse_int8_adapter(model: torch.nn.Module) -> None:
    if getattr(model, "peft_config", None):
        raise ValueError("int8 is for a whole model, and this one saves only its adapter: merge that in first")


def save_int8(model: torch.nn.Module, folder: Any, variant: str | None = None) -> None:
    """Shrink the weights that `model` has just saved in `folder`."""
    refuse_int8_adapter(model)
    for file in weight_files(Location(str(folder), variant=variant)):
        tensors = load(file.read_bytes())
        for name, tensor in list(tensors.items()):
            if (
                tensor.is_floating_point()
                and tensor.dim() == 2
                and tensor.numel() > 4096
                and not tensor.shape[1] % _GROUP
            ):
                groups = tensor.float().view(-1, _GROUP)
                tensors[name + _SCALE] = scale = (groups.abs().amax(1, keepdim=True) / 127).clamp(min=1e-6).half()
                tensors[name] = (groups / scale).round().clamp(-127, 127).to(torch.int8).view(tensor.shape)
        save_file(tensors, file, metadata={"format": "pt"})
    update_config(folder, int8_on_disk=True)


def says_int8(folder: Any) -> bool:
    """Whether a folder's config sends its weights through `load_int8`."""
    file = Path(folder, CONFIG_NAME)
    return file.is_file() and bool(json.loads(file.read_text(encoding="utf-8")).get("int8_on_disk"))


def load_int8(config_class: Any, name: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """`from_pretrained`'s arguments, with the weights as a state dict of floats if they are int8 on disk."""
    hub = {key: arguments[key] for key in HUB_ARGUMENTS if key in arguments}
    if name is None or not config_class.get_config_dict(name, **hub)[0].get("int8_on_disk"):
        return arguments | {"pretrained_model_name_or_path": name}
    location = Location(str(name), hub, arguments.get("variant"))
    tensors = {key: tensor for file in weight_files(location) for key, tensor in load_file(file).items()}
    for key in [key for key in tensors if key.endswith(_SCALE)]:
        weight = tensors[key.removesuffix(_SCALE)]
        tensors[key.removesuffix(_SCALE)] = (weight.view(-1, _GROUP) * tensors.pop(key).float()).view(weight.shape)
    config = arguments.get("config") or name
    return arguments | {"pretrained_model_name_or_path": None, "config": config, "state_dict": tensors}
