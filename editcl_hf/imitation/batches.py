"""From the sampler's draws to batches: the data loader, and a collator of the user's own."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from .arguments import EditCLTrainingArguments
from .collator import EditCLCollator
from .curriculum import Draw

LOADER_ARGUMENTS = ("num_workers", "prefetch_factor", "persistent_workers", "multiprocessing_context", "in_order")
NOT_A_BATCH = "data_collator gets rows of raw text and must return what EditCLCollator does: subclass or wrap that"


def collate(collator: Callable[..., Any], rows: Sequence[Mapping[str, Any]], seed: int) -> dict[str, Any]:
    """A collator of the user's own need not take the seed."""
    batch = collator(rows, seed=seed) if "seed" in inspect.signature(collator).parameters else collator(rows)
    if not isinstance(batch, Mapping) or not {"reposition_labels", "marks"} & batch.keys():
        raise ValueError(NOT_A_BATCH)
    return dict(batch)


class Draws:
    """The training set as the data loader sees it: a batch is made from the sampler's draws, in a worker if any.

    `dataset` is None for a stream, whose draws hold their rows.
    """

    def __init__(self, dataset: Any, rows: np.ndarray, collator: Any) -> None:
        self.dataset, self.rows, self.collator = dataset, rows, collator

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def asks_model(self) -> bool:
        return getattr(getattr(self.collator, "roll_in", None), "needs_learner", False)

    def read(self, draws: Sequence[Draw]) -> list[dict[str, Any]]:
        if self.dataset is None:
            return [draw.row for draw in draws]
        columns = self.dataset[[int(self.rows[draw.row]) for draw in draws]]
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def __getitems__(self, draws: Sequence[Draw]) -> dict[str, Any]:
        rows = self.read(draws)
        if self.asks_model:
            # The loader reads ahead, and the roll-in must see the model as it is at its own step.
            return {"rows": rows, "seed": draws[0].seed}
        return collate(self.collator, rows, draws[0].seed)

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker is sent no model."""
        collator = copy.copy(self.collator)
        if hasattr(collator, "learner"):
            collator.learner = None
        return vars(self) | {"collator": collator}


class LiveDraws(Draws):
    """Each worker is sent the model's own tensors, in shared memory, and so rolls in with its latest weights."""

    def __init__(self, draws: Draws, model: Any, args: EditCLTrainingArguments) -> None:
        if getattr(model, "peft_config", None) or not isinstance(draws.collator, EditCLCollator):
            raise ValueError("roll_in_in_workers suits neither an adapter nor a data_collator that is a function")
        super().__init__(draws.dataset, draws.rows, draws.collator)
        self.kind, self.weights, self.device, self.bf16 = type(model), model.state_dict(), args.device, args.bf16

    def __getitems__(self, draws: Sequence[Draw]) -> dict[str, Any]:
        collator = self.collator
        if collator.learner is None:
            torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape.
            model = self.kind(collator.config)
            model.load_state_dict(self.weights, assign=True)
            collator.learner = collator.preset.learner(model.to(self.device), collator.vocabulary)
        collator.learner.model.kept_table = None  # It cannot tell that another process has changed the weights.
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            return collate(collator, self.read(draws), draws[0].seed)


def _as_is(batch: Any) -> Any:
    return batch


def data_loader(draws: Draws, sampler: Any, args: EditCLTrainingArguments) -> DataLoader:
    # Older releases of Transformers lack some of them.
    names = (name for name in LOADER_ARGUMENTS if hasattr(args, f"dataloader_{name}"))
    settings = {name: getattr(args, f"dataloader_{name}") for name in names}
    if isinstance(draws, LiveDraws):  # A forked worker could not use a GPU, and on a CPU would keep the old weights.
        settings["multiprocessing_context"] = "spawn"
    return DataLoader(
        draws,  # type: ignore[arg-type]
        batch_sampler=sampler,
        collate_fn=_as_is,
        pin_memory=args.dataloader_pin_memory and args.device.type == "cuda",
        generator=torch.Generator(),  # Or each epoch would draw from the generator that dropout uses.
        **settings,
    )
