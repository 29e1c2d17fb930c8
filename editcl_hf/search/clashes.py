"""The joins and the bridges that the guards rule out: clashing marks, doubled words and risky insertions."""

from collections.abc import Set
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..network.state import State, fingerprints
from ..network.vocabulary import Trait
from ..text.kinds import Kind
from .bridges import Bridges


def clash(left: Any, right: Any) -> Any:
    """Whether two kinds cannot be neighbours. SPECIAL is the start of the text on the left, its end on the right."""
    mark = right > Kind.PIECE
    return (
        ((left == Kind.SPECIAL) & mark)
        | (((left == Kind.PAUSE) | (left == Kind.OPEN)) & (mark | (right == Kind.SPECIAL)))
        | ((left == Kind.STOP) & ((right == Kind.STOP) | (right == Kind.PAUSE)))
    )


def bad_joins(placed: State, receive: Tensor, kinds: Tensor, guards: Set[str]) -> Tensor:
    words = fingerprints(placed.pieces)
    doubled = (words[:, :, None] == words[:, None]) & ("doubles" in guards)
    clashing = clash(kinds[:, :, None], kinds[:, None, :]) & ("clashes" in guards)
    already_neighbours = receive[:, None, :] == receive[:, :, None] + 1
    return (clashing | doubled) & ~already_neighbours


def bad_bridges(placed: State, kinds: Tensor, bridges: Bridges, token_traits: Tensor, guards: Set[str]) -> Tensor:
    (rows, left, right), traits = bridges.gaps.unbind(1), bridges.traits(token_traits)
    tokens, real, own = bridges.tokens, bridges.tokens >= 0, traits[..., Trait.KIND]
    end = real.sum(1, keepdim=True) - 1
    last, last_kind = tokens.gather(1, end)[:, 0], own.gather(1, end)[:, 0]
    clashing = (clash(own[:, :-1], own[:, 1:]) & real[:, 1:]).any(1)
    doubled = ((tokens[:, :-1] == tokens[:, 1:]) & real[:, 1:]).any(1)
    # A piece that the text shows only at the start or in the middle of a word is likely half a word here too.
    pieces = placed.pieces[rows]
    unfinished = ((pieces[..., :-1] == last[:, None, None]) & (pieces[..., 1:] >= 0)).flatten(1).any(1)
    blank = (traits[..., Trait.LETTERS].gather(1, end)[:, 0] == 0) & (last_kind <= Kind.PIECE)
    # SentencePiece starts many unlike words with a bare space, so after one the next piece decides.
    first, before = F.pad(tokens, (0, 1), value=-1)[:, :2], F.pad(placed.pieces[rows, left], (0, 1), value=-1)[:, :2]
    bare = (traits[:, 0, Trait.LETTERS] == 0) & (own[:, 0] == Kind.WORD)
    doubled |= (first[:, 0] == before[:, 0]) & (~bare | (first[:, 1] == before[:, 1]))
    faults = {
        "risky_tokens": traits[..., Trait.RISKY].any(1).bool(),
        "half_words": (own[:, 0] == Kind.PIECE) | unfinished | blank,
        "clashes": clashing | clash(kinds[rows, left], own[:, 0]) | clash(last_kind, kinds[rows, right]),
        "doubles": doubled | (last == placed.pieces[rows, right, 0]),
    }
    return torch.stack([fault & (name in guards) for name, fault in faults.items()]).any(0)
