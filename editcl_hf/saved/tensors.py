"""Whether the tensors that were loaded are those of the model that their folder describes."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import nn

from ..network.scoring import EditCLScoringNetwork
from .location import Location


def check_tensors(model: EditCLScoringNetwork, location: Location, report: Mapping[str, Any]) -> None:
    """`report` is Transformers' loading info. A part that a subclass or a changed setting adds or drops is no fault."""
    faults = {"have another shape": {name for name, *_ in report["mismatched_keys"]}}
    if report["missing_keys"] or report["unexpected_keys"]:
        config = model.config_class.from_pretrained(location.name, **location.hub)
        with torch.device("meta"):
            described = set(EditCLScoringNetwork(config, model.preset).state_dict())
        parts = {name.partition(".")[0] for name in described}
        faults["are missing"] = described.intersection(report["missing_keys"])
        faults["have no place in it"] = {
            name for name in report["unexpected_keys"] if name not in described and name.partition(".")[0] in parts
        }
    if found := [f"{len(names)} {fault} ({_some(names)})" for fault, names in faults.items() if names]:
        raise ValueError(
            f"the tensors in {location} do not fit the model's config: {'; '.join(found)}. "
            "To load those that fit and train the rest anew, pass ignore_mismatched_sizes=True"
        )


def _some(names: Iterable[str]) -> str:
    first, *rest = sorted(names)
    return ", ".join([first, *rest[:2], *["..."] * (len(rest) > 2)])


@torch.no_grad()
def start_afresh(model: EditCLScoringNetwork, report: Mapping[str, Any]) -> None:
    """Transformers leaves uninitialised memory in the buffers and the LSTMs that it had no tensors for."""
    names = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    for name, buffer in model.named_buffers(recurse=False):
        if name in names:
            buffer.fill_(name == "control_scale")
    for name, module in model.named_modules():
        if isinstance(module, nn.LSTM) and any(key.startswith(f"{name}.") for key in names):
            module.reset_parameters()
