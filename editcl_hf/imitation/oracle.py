"""The oracle: the cheapest repositions, deletions and insertions that turn one sequence into another."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..text.alignment import align

T = TypeVar("T")


class Edits(NamedTuple):
    """For `a b c d e` to `c a t`: reposition `[0, 0, 3, 1, 0]`, and target position 2 inserted into the last gap."""

    reposition: list[int]  # For each slot: 0 deletes it, and j gives it the content of slot j, counted from 1.
    insertions: list[list[int]]  # For each gap, from before the first slot to after the last: target positions.

    @property
    def cost(self) -> int:
        changed = sum(label != slot for slot, label in enumerate(self.reposition, 1))
        return changed + sum(map(len, self.insertions))

    @property
    def insertions_after_reposition(self) -> list[list[int]]:
        """The gaps of the repositioned sequence, in which a deletion has merged two."""
        gaps = [list(self.insertions[0])]
        for label, inserted in zip(self.reposition, self.insertions[1:], strict=True):
            if label:
                gaps.append([])
            gaps[-1] += inserted
        return gaps


def reposition(sequence: Sequence[T], labels: Sequence[int]) -> list[T]:
    return [sequence[label - 1] for label in labels if label]


def exact_oracle(current: Sequence[Hashable], target: Sequence[Hashable]) -> Edits:
    """The paper's oracle. Among equally cheap edits it takes those that the authors' code takes."""
    n, m = len(current), len(target)
    first = {token: slot for slot, token in reversed(list(enumerate(current, 1)))}
    x = np.array([first[token] for token in current], dtype=np.int32)
    y = np.array([first.get(token, 0) for token in target], dtype=np.int32)
    # The table holds D(i, j) - j. An insertion is then free, and a row's insertions are one running minimum.
    diagonal = np.where(y == 0, n + m + 1, x[:, None] != y).astype(np.int32) - 1
    table = np.zeros((n + 1, m + 1), dtype=np.int32)
    for above, row, costs in zip(table, table[1:], diagonal, strict=False):
        np.add(above, 1, out=row)
        np.minimum(row[1:], above[:-1] + costs, out=row[1:])
        np.minimum.accumulate(row, out=row)

    edits = Edits([0] * n, [[] for _ in range(n + 1)])
    cell = table.item
    i, j = n, m
    while i or j:
        if j and cell(i, j) == cell(i, j - 1):
            j -= 1
            edits.insertions[i].insert(0, j)
        elif cell(i, j) == cell(i - 1, j) + 1:
            i -= 1
        else:
            edits.reposition[i - 1] = i if current[i - 1] == target[j - 1] else first[target[j - 1]]
            i, j = i - 1, j - 1
    return edits


def contiguous_oracle(current: Sequence[Hashable], target: Sequence[Hashable]) -> Edits:
    """The warm preset's oracle: it keeps runs together, and repositions only what really moved."""
    origins = align(current, target)
    kept = [origin for origin in origins if origin]
    if kept != sorted(kept):
        return exact_oracle(range(1, len(current) + 1), origins)
    edits = Edits([0] * len(current), [[] for _ in range(len(current) + 1)])
    gap = 0
    for position, origin in enumerate(origins):
        if origin:
            edits.reposition[origin - 1] = gap = origin
        else:
            edits.insertions[gap].append(position)
    return edits


ORACLES = {"exact": exact_oracle, "contiguous": contiguous_oracle}
