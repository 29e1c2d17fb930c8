"""A batch of sequences under edit, and the two operations on it: reposition and insert."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.slots import Slot
from .vocabulary import pad

# The model's own tokens are negative, so they can never collide with a tokenizer's.
PAD, BOS, EOS, PLACEHOLDER = -1, -2, -3, -4


class State(NamedTuple):
    """Every row is BOS, its slots, EOS and then padding."""

    pieces: Tensor  # [batch, slots, pieces]: each slot's token ids.
    origins: Tensor  # [batch, slots]: the source slot whose encoder state stands for it, or 0.
    anchors: Tensor  # [batch, slots]: its slot in the text that editing started from, or -1 if it was inserted.
    scores: Tensor  # [batch, slots]: the probability with which it was put here.

    @classmethod
    def of(cls, pieces: Tensor, origins: Tensor) -> "State":
        """A state that nothing has edited yet."""
        anchors = torch.arange(pieces.shape[1], device=pieces.device).expand_as(origins)
        return cls(pieces, origins, anchors.masked_fill(pieces[..., 0] == PAD, -1), torch.ones_like(origins).float())

    @classmethod
    def from_slots(cls, rows: Sequence[Sequence[Slot]]) -> "State":
        width = max(map(len, rows)) + 2
        framed = [[(BOS,), *(slot.pieces for slot in row), (EOS,), *[()] * (width - len(row) - 2)] for row in rows]
        sizes = np.array([[len(pieces) for pieces in row] for row in framed])
        pieces = np.full((*sizes.shape, sizes.max()), PAD, dtype=np.int64)
        pieces[np.arange(sizes.max()) < sizes[..., None]] = [piece for row in framed for slot in row for piece in slot]
        return cls.of(torch.from_numpy(pieces), pad([[0, *(slot.origin for slot in row)] for row in rows], 0, width))

    @classmethod
    def from_source(cls, input_ids: Tensor, word_ids: Tensor) -> "State":
        """The encoder's input as a state. `word_ids` numbers the slots from 0, and is -1 at special tokens."""
        ids = F.pad(F.pad(input_ids.masked_fill(word_ids < 0, PAD), (1, 0), value=BOS), (0, 1), value=EOS)
        starts = F.pad(word_ids != F.pad(word_ids, (1, -1), value=-1), (1, 1), value=True)
        origins = F.pad(word_ids + 1, (1, 1))
        packed = _pack(ids, starts, origins, origins, origins.float())
        return cls.of(packed.pieces, packed.origins)

    @property
    def mask(self) -> Tensor:
        return self.pieces[..., 0] != PAD

    @property
    def editable(self) -> Tensor:
        """True at every slot but BOS, EOS and padding."""
        return self.pieces[..., 0] >= 0

    @property
    def ends(self) -> Tensor:
        """Each row's EOS slot."""
        return self.mask.sum(1) - 1

    @property
    def token_counts(self) -> Tensor:
        return (self.pieces >= 0).sum((1, 2))

    def to(self, device: torch.device) -> "State":
        return State(*(field.to(device) for field in self))

    def select(self, rows: Tensor) -> "State":
        return State(*(field[rows] for field in self))

    def gather(self, slots: Tensor) -> "State":
        rows = torch.arange(len(slots), device=slots.device)[:, None]
        return State(*(field[rows, slots] for field in self))

    def insert(self, fills: Tensor, starts: Tensor, scores: Tensor, keep: Tensor | None = None) -> "State":
        """Put `fills[b, i]`, which PAD pads, after slot i, and drop the slots that `keep` leaves out.

        `starts` is true at each inserted token that begins a slot, and `scores` holds each gap's probability.
        """
        pieces = self.pieces if keep is None else self.pieces.masked_fill(~keep[..., None], PAD)
        first = (torch.arange(pieces.shape[2], device=pieces.device) == 0).expand_as(pieces)

        def interleave(old: Tensor, new: Tensor) -> Tensor:
            return torch.cat([old[..., None].expand_as(pieces), new[..., None].expand_as(fills)], 2).flatten(1)

        return _pack(
            torch.cat([pieces, fills], 2).flatten(1),
            torch.cat([first, starts], 2).flatten(1),
            interleave(self.origins, torch.zeros_like(self.origins)),
            interleave(self.anchors, torch.full_like(self.anchors, -1)),
            interleave(self.scores, scores),
        )

    def trim(self) -> "State":
        """Without the padding that no row needs."""
        slots = int(self.ends.max()) + 1
        return State(*(field[:, :slots] for field in self))

    def keep(self, keep: Tensor) -> "State":
        kept, order = (keep & self.mask).sort(dim=1, descending=True, stable=True)
        width = int(kept.sum(1).max())
        gone, (pieces, origins, anchors, scores) = ~kept[:, :width], self.gather(order[:, :width])
        return State(
            pieces.masked_fill_(gone[..., None], PAD),
            origins.masked_fill_(gone, 0),
            anchors.masked_fill_(gone, -1),
            scores.masked_fill_(gone, 0),
        )

    def tokens(self, pad_token_id: int) -> Tensor:
        """The plain token ids, `[batch, tokens]`."""
        ids = self.pieces.flatten(1)
        real = (ids >= 0) | (ids == PLACEHOLDER)
        counts = real.sum(1)
        out = ids.new_full((len(ids), int(counts.max())), pad_token_id)
        out[torch.arange(out.shape[1], device=ids.device) < counts[:, None]] = ids[real]
        return out


def gaps_between(keep: Tensor) -> Tensor:
    """Each two neighbouring survivors, as a row of (state, left slot, right slot)."""
    rows, slots = keep.nonzero(as_tuple=True)
    return torch.stack([rows[:-1], slots[:-1], slots[1:]], 1)[rows[:-1] == rows[1:]]


def fingerprints(ids: Tensor) -> Tensor:
    """A 64-bit hash of the tokens along the last axis, which padding does not change."""
    real = ids >= 0
    mixed = (ids * 1_000_003 + real.cumsum(-1)) * 0x2545F4914F6CDD1D
    return (((mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D) * real).sum(-1)


def concatenate(states: Sequence[State]) -> State:
    slots, depth = (max(state.pieces.shape[axis] for state in states) for axis in (1, 2))

    def padded(state: State) -> State:
        more = (0, slots - state.pieces.shape[1])
        return State(
            F.pad(state.pieces, (0, depth - state.pieces.shape[2], *more), value=PAD),
            F.pad(state.origins, more),
            F.pad(state.anchors, more, value=-1),
            F.pad(state.scores, more),
        )

    return State(*map(torch.cat, zip(*map(padded, states), strict=True)))


def _pack(ids: Tensor, starts: Tensor, origins: Tensor, anchors: Tensor, scores: Tensor) -> State:
    """Group rows of tokens into slots, skipping PAD. All five are `[batch, tokens]`."""
    real = ids != PAD
    starts = starts & real
    rank = real.cumsum(1)
    slot, piece = starts.cumsum(1) - 1, rank - (rank * starts).cummax(1).values
    rows, columns = real.nonzero(as_tuple=True)
    slot, piece = slot[rows, columns], piece[rows, columns]
    shape = (len(ids), int(slot.max()) + 1)
    pieces = ids.new_full((*shape, int(piece.max()) + 1), PAD)
    pieces[rows, slot, piece] = ids[rows, columns]

    def per_slot(values: Tensor, empty: int) -> Tensor:
        return values.new_full(shape, empty).index_put_((rows, slot), values[rows, columns])

    return State(pieces, per_slot(origins, 0), per_slot(anchors, -1), per_slot(scores, 0))
