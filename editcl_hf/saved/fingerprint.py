"""A hash of a model's weights, by which graphs and cards are matched to them."""

import hashlib
import json

import torch

from ..network.model import EditCLNetwork
from ..text.settings import GRAPH_VERSION


def fingerprint(model: EditCLNetwork) -> str:
    """Changes with anything that the graphs depend on."""
    config = model.config
    backbone = {key: value for key, value in (config.backbone or {}).items() if key != "transformers_version"}
    digest = hashlib.sha256(json.dumps([GRAPH_VERSION, config.num_attention_heads, backbone], sort_keys=True).encode())
    if config.scorer is not None:
        digest.update(json.dumps({"layers": list(config.scorer_shape.layers)}).encode())
    for name, tensor in sorted(model.state_dict().items()):
        digest.update(name.encode())
        digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()[:32]
