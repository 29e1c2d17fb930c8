"""Sending a model to another process. The scorer reads hidden states, which Transformers gathers with hooks."""

from collections import OrderedDict

import torch
from torch import nn
from transformers import AutoModel

from ..configuration_editcl import EditCLConfig


def without_recorders(module: nn.Module) -> nn.Module:
    """A twin that shares the tensors, less those hooks. They cannot be pickled, and come back when next needed."""
    twin = object.__new__(type(module))
    vars(twin).update(vars(module))
    vars(twin).pop("_output_capturing_hooks_installed", None)
    vars(twin)["_modules"] = {name: part and without_recorders(part) for name, part in module._modules.items()}
    vars(twin)["_forward_hooks"] = OrderedDict(
        (key, hook) for key, hook in module._forward_hooks.items() if "output_capturing" not in str(hook.__module__)
    )
    return twin


def allow_recorders(config: EditCLConfig) -> None:
    """A process learns where a backbone's hooks go only by building one, which unpickling does not do."""
    if config.scorer is not None:
        with torch.device("meta"):
            AutoModel.from_config(config.backbone_config())
