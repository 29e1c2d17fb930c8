"""A chain over the slots that survive a reposition, so that neighbours are kept and deleted together.

A reposition is a path from BOS to EOS. Its edge (i, j) keeps slots i and j and deletes all between them, and its
score is the sum of its edges'. Edge scores are `[batch, slots, slots]`, and `ends` holds each row's EOS slot.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

NEVER = -1e9  # Finite, so that sums and gradients through an impossible edge stay finite.


def edge_scores(seams: Tensor, delete: Tensor, survive: Tensor, mask: Tensor) -> Tensor:
    """Add each slot's own score, for being deleted or for surviving, to the scores of the seams."""
    upto = delete.cumsum(1)
    edges = seams + (upto - delete + survive)[:, None, :] - upto[:, :, None]
    forwards = torch.ones_like(edges[0], dtype=torch.bool).triu(1)
    return edges.masked_fill(~(forwards & mask[:, None, :]), NEVER)


def forward_scores(edges: Tensor) -> Tensor:
    """The log of the summed weight of all paths from BOS to each slot, `[batch, slots]`."""
    totals = edges.new_zeros(len(edges), 1)
    for j, arriving in enumerate(edges.unbind(2)[1:], 1):
        totals = torch.cat([totals, (totals + arriving[:, :j]).logsumexp(1, keepdim=True)], 1)
    return totals


def mean_path_score(edges: Tensor, editable: Tensor) -> Tensor:
    """Over all paths alike, which is to keep each `editable` slot at the toss of a coin."""
    at, kept = torch.arange(edges.shape[1], device=edges.device), 1 - editable / 2
    chances = 0.5 ** (at - at[:, None] - 1).clamp(min=0) * kept[:, :, None] * kept[:, None, :]
    return (chances * edges.masked_fill(edges < NEVER / 2, 0)).sum((1, 2))


def edge_marginals(edges: Tensor, ends: Tensor) -> Tensor:
    """The log-probability that the path uses each edge.

    With A the edges' weights, (I - A)^-1 sums the paths between every two slots, in one triangular solve.
    """
    exact = edges.to("cpu" if edges.is_mps else edges.device).double()
    # Measuring every path against the one that keeps everything holds the weights within a double's range.
    level = F.pad(exact.diagonal(1, 1, 2).clamp(min=-1e3).cumsum(1), (1, 0))
    relative = (exact + level[:, :, None] - level[:, None, :]).clamp(max=200)
    identity = torch.eye(edges.shape[1], dtype=exact.dtype, device=exact.device)
    paths = torch.linalg.solve_triangular(-relative.exp(), identity, upper=True, unitriangular=True)
    rows, ends = torch.arange(len(edges), device=exact.device), ends.to(exact.device)
    before, after = (x.clamp(1e-300, 1e300).log() for x in (paths[:, 0], paths[rows, :, ends]))
    marginals = (before[:, :, None] + relative + after[:, None, :] - after[:, :1, None]).clamp(max=0)
    return marginals.to(edges)


def best_paths(edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """Viterbi search for the best path of every length.

    Returns the paths, `[batch, lengths, slots]`, each listed from EOS back to BOS and padded with 0, and their
    scores, `[batch, lengths]`. Path n keeps n slots beside BOS and EOS. One that does not exist scores about NEVER.
    """
    batch, slots = edges.shape[:2]
    arriving = edges.transpose(1, 2).contiguous()
    best = edges.new_empty(slots - 1, batch, slots)
    pointers = torch.zeros_like(best, dtype=torch.long)
    best[0] = edges[:, 0]
    for before, scores, sources in zip(best[:-1, :, None], best[1:], pointers[1:], strict=True):
        torch.max(before + arriving, 2, out=(scores, sources))
    at = ends[:, None, None].expand(batch, slots - 1, 1)
    # A place is a path's length and its last slot, as one number. Each round doubles how far `back` jumps.
    lengths = torch.arange(slots - 1, device=edges.device)[:, None]
    back = (pointers.transpose(0, 1) + (lengths - 1).clamp(min=0) * slots).flatten(1)
    places = at + lengths * slots
    while places.shape[2] < slots:
        places = torch.cat([places, back.gather(1, places.flatten(1)).view_as(places)], 2)
        back = back.gather(1, back)
    return places[..., :slots] % slots, best.transpose(0, 1).gather(2, at)[..., 0]
