"""The reposition, placeholder and token heads of each preset.

Reposition logits are `[batch, slots, slots]`: column 0 deletes the slot, and column j gives it slot j's content.
A gap is a row of `(state, left slot, right slot)`.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_editcl import EditCLConfig
from .chain import NEVER, edge_marginals, edge_scores, forward_scores, mean_path_score
from .layers import Memory
from .state import State

IGNORE = -100

# Saved warm models learned their weights around these four, so none can change.
_MOVE_LOGIT = -7  # Moves are rare, so an untrained model should make none.
_COPY_LOGIT = -4  # A source has many tokens to copy, which together would drown out the ones to write.
_WRITE_SCALE, _COPY_SCALE = 4, 2  # The spread of an untrained model's logits for writing and for copying.


def _mask_pointers(logits: Tensor, state: State) -> Tensor:
    """EOS and padding cannot be pointed at."""
    allowed = F.pad(state.editable[:, 1:], (1, 0), value=True)
    return logits.float().masked_fill(~allowed[:, None, :], NEVER)


def chain_edges(logits: Tensor, seams: Tensor, state: State) -> Tensor:
    """The chain over which slots survive, summed over what each survivor could receive."""
    survive = logits[..., 1:].logsumexp(2).where(state.editable, 0)
    return edge_scores(seams, logits[..., 0] * state.editable, survive, state.mask)


class EditCLPaperHeads(nn.Module):
    """Each head reads a decoder pass of its own. The token head is the embedding matrix, so it is not here."""

    def __init__(self, config: EditCLConfig) -> None:
        super().__init__()
        self.placeholder = nn.Linear(2 * config.hidden_size, config.max_placeholders + 1, bias=False)

    def reposition_logits(self, hidden: Tensor, embedded: Tensor, state: State) -> Tensor:
        return _mask_pointers(hidden @ embedded.transpose(1, 2), state)

    def reposition_probabilities(self, hidden: Tensor, embedded: Tensor, state: State) -> Tensor:
        """Each copy of a token gets the probability of them all."""
        same = (state.pieces[:, :, None] == state.pieces[:, None]).all(3)
        return (self.reposition_logits(hidden, embedded, state).softmax(2) @ same.float()).float()

    def reposition_loss(
        self, logits: Tensor, hidden: Tensor, state: State, rows: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        """Equal tokens get equal logits, so pointing at any copy of the right token is right."""
        state = state.select(rows)
        log_probs = logits[rows].log_softmax(2)
        wanted = state.gather(labels.clamp(min=0)).pieces
        right = (wanted[:, :, None] == state.pieces[:, None]).all(3)
        losses = -log_probs.masked_fill(~right, NEVER).logsumexp(2)
        possible = log_probs > NEVER / 2
        uniform = -(log_probs * possible).sum(2) / possible.sum(2)
        return (torch.lerp(losses, uniform, smoothing) * (labels != IGNORE)).sum()

    def placeholder_logits(self, hidden: Tensor, gaps: Tensor) -> Tensor:
        rows, left, right = gaps.unbind(1)
        return self.placeholder(torch.cat([hidden[rows, left], hidden[rows, right]], 1)).float()


class EditCLWarmHeads(nn.Module):
    """All three heads read one decoder pass.

    A gap is described by the slots on either side of it and those deleted between them. So what belongs in any gap
    can be asked before the deletions are decided, and a word is dropped only if the text closes up well without it
    or its replacement is known.
    """

    LONGEST_GAP = 24  # Longer gaps share one length embedding.

    def __init__(self, config: EditCLConfig, embedding_size: int) -> None:
        super().__init__()
        size, half = config.hidden_size, config.hidden_size // 2
        self.delete = nn.Linear(size, 1)
        self.pointer = nn.Linear(size, 2 * half)
        self.match = nn.Linear(size, 2 * half)
        self.sides = nn.Linear(size, 5 * half)
        self.gap_length = nn.Embedding(self.LONGEST_GAP + 1, half)
        self.seam = nn.Linear(half, 1)
        self.placeholder = nn.Linear(half, config.max_placeholders + 1)

        self.context = nn.Linear(4 * size, size)
        if config.writer_layers:  # It takes the filler's place.
            self.copy = nn.Linear(size, size + 1)
            return
        # Row n is the placeholder that has n more after it in its gap.
        self.placeholder_tokens = nn.Embedding(config.max_placeholders, size)
        self.previous = nn.Linear(embedding_size, size, bias=False)
        self.filler = nn.GRUCell(size, size)
        self.copy = nn.Linear(size, size + 1)
        self.token = nn.Linear(2 * size, embedding_size)

    def reposition_logits(self, hidden: Tensor, embedded: Tensor, state: State) -> Tensor:
        """Slots are scored by position, so repeated words do not tie. Keeping scores 0, and moves start unlikely."""
        query, key = self.pointer(hidden).chunk(2, 2)
        moves = (query @ key.transpose(1, 2)).float() / math.sqrt(query.shape[2]) + _MOVE_LOGIT
        moves = moves.masked_fill(torch.eye(hidden.shape[1], dtype=torch.bool, device=hidden.device), 0)
        return _mask_pointers(torch.cat([self.delete(hidden).float(), moves[..., 1:]], 2), state)

    def _gap_features(self, hidden: Tensor, gaps: Tensor) -> Tensor:
        """From the slots on either side, the first, the last and the mean of those between, and their number."""
        left, right, first, last, inner = self.sides(hidden).float().chunk(5, 2)
        upto = inner.cumsum(1)
        parts = [left + F.pad(first, (0, 0, -1, 1)), right + F.pad(last, (0, 0, 1, -1)), upto, upto - inner]
        table = torch.cat([torch.stack(parts, 2).flatten(0, 2), self.gap_length.weight.float()])
        rows, i, j = gaps.unbind(1)
        lengths, start = j - i - 1, rows * hidden.shape[1]
        i, j, share = 4 * (start + i), 4 * (start + j), 1 / lengths.clamp(min=1)
        sizes = len(table) - self.LONGEST_GAP - 1 + lengths.clamp(max=self.LONGEST_GAP)
        # A gap's features are a weighted sum of five rows of the table, which one pass over memory can make.
        one = torch.ones_like(share)
        picks, weights = torch.stack([i, j + 1, i + 2, j + 3, sizes], 1), torch.stack([one, one, -share, share, one], 1)
        return F.embedding_bag(picks, table, mode="sum", per_sample_weights=weights).relu().to(hidden.dtype)

    def seams(self, hidden: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor]:
        """For every two slots, how well they go together once all between them is deleted. Then all gaps, and their
        features."""
        gaps = state.mask[:, None, :].expand(-1, hidden.shape[1], -1).triu(1).nonzero()
        features = self._gap_features(hidden, gaps)
        query, key = self.match(hidden).chunk(2, 2)
        match = (query @ key.transpose(1, 2)).float() / math.sqrt(query.shape[2])
        at = gaps.unbind(1)
        return match.index_put(at, match[at] + self.seam(features)[:, 0]), gaps, features

    def reposition_probabilities(self, hidden: Tensor, embedded: Tensor, state: State) -> Tensor:
        """Each slot's own distribution under the chain."""
        logits = self.reposition_logits(hidden, embedded, state)
        marginals = edge_marginals(chain_edges(logits, self.seams(hidden, state)[0], state), state.ends)
        kept = marginals.exp().sum(1).clamp(max=1)[..., None]
        return torch.cat([1 - kept, kept * logits[..., 1:].softmax(2)], 2)

    def reposition_loss(
        self, logits: Tensor, hidden: Tensor, state: State, rows: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        """The chain's negative log-likelihood. With no seam scores it would be the paper's cross-entropy."""
        seams = self.seams(hidden, state)[0]
        edges = chain_edges(logits, seams, state)
        total = forward_scores(edges).gather(1, state.ends[:, None])[rows, 0]

        at = torch.arange(labels.shape[1], device=labels.device)
        own = logits[rows[:, None], at, labels.clamp(min=0)] * (labels != IGNORE)
        kept = (labels != 0) & state.mask[rows]
        previous = (at * kept).cummax(1).values[:, :-1]
        joined = seams[rows[:, None], previous, at[1:]] * kept[:, 1:]
        loss = total.sum() - own.sum() - joined.sum()
        if not smoothing:
            return loss
        return torch.lerp(loss, (total - mean_path_score(edges, state.editable)[rows]).sum(), smoothing)

    def placeholder_logits(self, hidden: Tensor, gaps: Tensor) -> Tensor:
        return self.placeholder(self._gap_features(hidden, gaps)).float()

    def gap_context(self, hidden: Tensor, embedded: Tensor, gaps: Tensor) -> Tensor:
        rows, left, right = gaps.unbind(1)
        upto = torch.cat([hidden, embedded], 2).float().cumsum(1)
        deleted = (upto[rows, right - 1] - upto[rows, left]) / (right - left - 1).clamp(min=1)[:, None]
        return self.context(torch.cat([hidden[rows, left], hidden[rows, right], deleted.to(hidden.dtype)], 1))

    def advance(self, context: Tensor, carried: Tensor, previous: Tensor, remaining: Tensor) -> Tensor:
        """A gap's placeholders are filled in turn, each knowing the embedding of the piece before it."""
        return self.filler(context + self.placeholder_tokens(remaining - 1) + self.previous(previous), carried)

    def token_query(self, carried: Tensor, context: Tensor) -> Tensor:
        """What to write, in the space of the embeddings."""
        return self.token(torch.cat([carried, context], 1)) * (_WRITE_SCALE / math.sqrt(self.token.out_features))

    def copy_logits(self, carried: Tensor, memory: Memory, rows: Tensor) -> Tensor:
        """For copying each token of the source. They share one softmax with the logits for writing."""
        query = self.copy(carried)
        matches = (memory.tokens.index_select(0, rows) @ query[:, :-1, None])[..., 0]
        copy = matches / math.sqrt(carried.shape[1]) * _COPY_SCALE
        return (copy + query[:, -1:] + _COPY_LOGIT).float().masked_fill(memory.ids[rows] < 0, NEVER)
