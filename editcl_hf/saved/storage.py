"""What a saved folder holds beyond Transformers' usual files: int8 weights."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

_SCALE = ".int8_scale"
_GROUP = 64  # Weights that share a scale. One outlier then costs the precision of these alone.
HUB_ARGUMENTS = ("cache_dir", "force_download", "local_files_only", "token", "revision", "subfolder", "proxies")


def update_config(folder: Any, **values: Any) -> None:
    path = Path(folder) / CONFIG_NAME
    config = json.loads(path.read_text(encoding="utf-8")) | values
    path.write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def save_int8(model: torch.nn.Module, folder: Any) -> None:
    tensors = {}
    for name, tensor in model.state_dict().items():
        tensor = tensor.cpu().contiguous()
        if tensor.is_floating_point() and tensor.dim() == 2 and tensor.numel() > 4096 and tensor.shape[1] % _GROUP == 0:
            groups = tensor.float().view(-1, _GROUP)
            scale = (groups.abs().amax(1, keepdim=True) / 127).clamp(min=1e-6).half()
            tensors[name + _SCALE] = scale
            tensor = (groups / scale).round().clamp(-127, 127).to(torch.int8).view(tensor.shape)
        tensors[name] = tensor
    save_file(tensors, Path(folder) / SAFE_WEIGHTS_NAME, metadata={"format": "pt"})
    update_config(folder, int8_on_disk=True)


def load_int8(config_class: Any, name: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """`from_pretrained`'s arguments, with the weights as a state dict of floats if they are int8 on disk."""
    unchanged = arguments | {"pretrained_model_name_or_path": name}
    if name is None:
        return unchanged
    hub = {key: arguments[key] for key in HUB_ARGUMENTS if key in arguments}
    if not config_class.get_config_dict(name, **hub)[0].get("int8_on_disk"):
        return unchanged
    config = arguments.get("config")
    if not isinstance(config, config_class):
        config, arguments = config_class.from_pretrained(name, return_unused_kwargs=True, **arguments)
    tensors = load_file(cached_file(name, SAFE_WEIGHTS_NAME, **hub))
    for key in [key for key in tensors if key.endswith(_SCALE)]:
        weight = tensors[key.removesuffix(_SCALE)]
        tensors[key.removesuffix(_SCALE)] = (weight.view(-1, _GROUP) * tensors.pop(key).float()).view(weight.shape)
    config.int8_on_disk = False
    return arguments | {"pretrained_model_name_or_path": None, "config": config, "state_dict": tensors}
