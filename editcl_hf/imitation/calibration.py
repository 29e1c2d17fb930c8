"""Making the scorer's probabilities true to verdicts that it has not trained on."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..modeling_editcl import EditCLForTextEditing
from ..network.heads import IGNORE
from .marks_collator import MarksCollator

FEWEST_VERDICTS = 100  # Of each sort, safe and unsafe. With fewer, a fit would add more noise than it takes away.
BATCH_SIZE = 32


def calibrate(model: EditCLForTextEditing, collator: MarksCollator, dataset: Any) -> None:
    """Fit a slope and a bias to the logits of deletions, and another to those of swaps (Platt, 1999)."""
    rows = sorted((row for row in dataset.to_list() if row.get("verdicts")), key=lambda row: len(collator.key(row)))
    if not rows:
        return
    model.eval()
    found = [_judged(model, collator(rows[at : at + BATCH_SIZE])) for at in range(0, len(rows), BATCH_SIZE)]
    logits, safe, swap = map(torch.cat, zip(*found, strict=True))
    shape = model.config.scorer_shape
    lines = [
        _fit(logits[own], safe[own]) or list(old) for own, old in zip((~swap, swap), shape.calibration, strict=True)
    ]
    model.config.scorer = shape._replace(calibration=lines)._asdict()


@torch.no_grad()
def _judged(model: EditCLForTextEditing, batch: dict[str, Any]) -> list[Tensor]:
    """Of each edit that has a verdict: its logit, the verdict, and whether it is a swap."""
    marks = {name: tensor.to(model.device) for name, tensor in batch.pop("marks").items()}
    _, review = model.review_marks(**{name: tensor.to(model.device) for name, tensor in batch.items()}, marks=marks)
    known = marks["safe_labels"] != IGNORE
    return [field[known].cpu() for field in (review.safe, marks["safe_labels"].float(), marks["tokens"][:, 0] >= 0)]


def _fit(logits: Tensor, safe: Tensor) -> list[float] | None:
    if min(safe.sum(), (1 - safe).sum()) < FEWEST_VERDICTS:
        return None
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimizer = torch.optim.LBFGS([line], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = F.binary_cross_entropy_with_logits(line[0] * logits + line[1], safe)
        value.backward()
        return value

    optimizer.step(loss)
    return [round(value, 4) for value in line.tolist()]
