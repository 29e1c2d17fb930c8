"""The scorer: for every edit that a sentence could have, the probability that it is safe.

It reads the encoder's states of the words and no control, so one pass serves every mode. It answers in two steps.
*Proposal* asks of every span whether an editor would mark it, as a trim or as a cut. *Review* looks closer at the
likely spans and at the phrasebook's swaps, and corrects the odds of being marked into those of being safe: an edit
that nobody marked was often only overlooked.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..text.phrasebook import FEATURES

UNMARKED, TRIM, CUT = range(3)
# As many spans are reviewed as a sentence has words, and this many more. The rest are all but never safe.
FURTHER_SPANS = 8


class Changes(NamedTuple):
    """The edits to review in a batch of sentences."""

    places: Tensor  # [changes, 3]: the sentence, the first word, and the word after the last.
    tokens: Tensor  # [changes, longest]: what a swap writes, padded with -1. A deletion has only padding.
    features: Tensor  # [changes, FEATURES]: a swap's tallies.

    def to(self, device: torch.device) -> "Changes":
        return Changes(*(field.to(device) for field in self))


class Review(NamedTuple):
    """Logits, each `[changes]`."""

    marked: Tensor
    safe: Tensor
    trim: Tensor  # That a deletion is a trim and not a cut.


class EditCLBothWays(nn.Module):
    """A bidirectional LSTM that padding does not reach. Packing the rows would do the same, on a slower kernel."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward, self.back = (nn.LSTM(inputs, size, batch_first=True) for _ in range(2))

    def forward(self, hidden: Tensor, lengths: Tensor) -> Tensor:
        rows = torch.arange(len(hidden), device=hidden.device)[:, None]
        mirror = (lengths[:, None] - 1 - torch.arange(hidden.shape[1], device=hidden.device)) % hidden.shape[1]
        return torch.cat([self.onward(hidden)[0], self.back(hidden[rows, mirror])[0][rows, mirror]], 2)


class EditCLScorer(nn.Module):
    LONGEST_SPAN = 32  # Longer spans share one length embedding.
    UNMARKED_PRIOR = 5.0  # About one span in a hundred is marked.

    def __init__(self, state_size: int, embedding_size: int, size: int, dropout: float) -> None:
        super().__init__()
        half, third = size // 2, size // 3
        self.dropout = nn.Dropout(dropout)
        self.words = nn.Linear(state_size, size + third)
        self.layers = nn.ModuleList([EditCLBothWays(size + third, size), EditCLBothWays(2 * size, size)])

        self.sides = nn.Linear(2 * size, 6 * half)
        self.span_length = nn.Embedding(self.LONGEST_SPAN + 1, half)
        self.span = nn.Linear(half, 3)

        self.narrow = nn.Linear(2 * size, size)
        self.place = nn.Linear(6 * size, size + third)
        self.token = nn.Linear(embedding_size, third)
        self.written = nn.Linear(3 * third, size + third)
        self.facts = nn.Linear(FEATURES + 5, size)
        self.mix = nn.Linear(size + third, 2 * third)
        self.verdict = nn.Linear(2 * third, 3)
        self.tallies = nn.Linear(FEATURES, 2)

        nn.init.normal_(self.span_length.weight, std=0.1)
        # Until verdicts say otherwise, an edit is as likely to be safe as to be marked.
        for layer in (self.verdict, self.tallies):
            nn.init.zeros_(layer.weight[1:])
            nn.init.zeros_(layer.bias[1:])

    def read(self, states: Tensor, lengths: Tensor) -> Tensor:
        """From `[batch, words, states]` to `[batch, words + 2, 2 * size]`, with a blank at each end of a sentence."""
        real = torch.arange(states.shape[1], device=states.device) < lengths[:, None]
        hidden = F.pad(self.words(states) * real[..., None], (0, 0, 1, 1))
        lower = self.layers[0](self._thinned(hidden), lengths + 2)
        return self._thinned(lower + self.layers[1](self._thinned(lower), lengths + 2))

    def _thinned(self, hidden: Tensor) -> Tensor:
        """Dropout with one mask for all of a sentence's words, since random numbers are slow on a CPU."""
        return hidden * self.dropout(torch.ones_like(hidden[:, :1])) if self.training else hidden

    def propose(self, hidden: Tensor) -> Tensor:
        """`[batch, words, words, 3]`: the log-probability that words i to j are unmarked, a trim or a cut."""
        before, first, last, after, query, key = self.sides(hidden).chunk(6, 2)
        count = hidden.shape[1] - 2
        i, j = torch.triu_indices(count, count, device=hidden.device)
        left, right = before[:, :-2] + first[:, 1:-1], last[:, 1:-1] + after[:, 2:]
        length = self.span_length((j - i).clamp(max=self.LONGEST_SPAN))
        logits = self.span((left.index_select(1, i) + right.index_select(1, j) + length).relu()).float()
        # Whether the two ends belong together, as those of one phrase do.
        query, key = query[:, :-2] + query[:, 1:-1].flip(2), key[:, 2:] + key[:, 1:-1].flip(2)
        match = (query @ key.transpose(1, 2))[:, i, j].float() / query.shape[2] ** 0.5
        table = logits.new_zeros(len(hidden), count, count, 3)
        table[:, i, j] = (logits + F.pad((self.UNMARKED_PRIOR - match)[..., None], (0, 2))).log_softmax(2)
        return table

    def review(self, hidden: Tensor, lengths: Tensor, spans: Tensor, changes: Changes, embedded: Tensor) -> Review:
        """`spans` is what `propose` gave, and `embedded` has the embeddings of `changes.tokens`."""
        rows, first, end = changes.places.unbind(1)
        size, swap = self.facts.out_features, changes.tokens[:, 0] >= 0
        unmarked, trim, cut = spans[rows, first, end - 1].unbind(1)
        proposed = torch.logaddexp(trim, cut) - unmarked

        place = self.place(self._surroundings(hidden, lengths, changes.places))
        written = self.written(self._new_words(changes.tokens, embedded)) * swap[:, None]
        share, shown = (end - first) / lengths[rows], proposed.detach() * ~swap
        facts = [swap.float(), share, (end - first).float().log(), shown / 4, (trim - cut).detach().tanh() * ~swap]
        facts_seen = self.facts(torch.cat([changes.features, torch.stack(facts, 1)], 1).to(place.dtype))
        added = (place[:, :size] + written[:, :size] + facts_seen).relu()
        mixed = self.mix(self.dropout(torch.cat([added, place[:, size:] * written[:, size:]], 1))).relu()
        swap_marked, swap_safe, deletion_safe = self.verdict(mixed).float().unbind(1)
        by_tally = self.tallies(changes.features.to(place.dtype)).float()

        marked = (swap_marked + by_tally[:, 0]).where(swap, proposed)
        return Review(marked, marked + (swap_safe + by_tally[:, 1]).where(swap, deletion_safe), trim - cut)

    def _surroundings(self, hidden: Tensor, lengths: Tensor, places: Tensor) -> Tensor:
        """The words on both sides of each end, and the means of those inside and of those that stay."""
        (rows, first, end), narrow = places.unbind(1), self.narrow(hidden)
        upto, count = narrow.cumsum(1), end - first
        inside = upto[rows, end] - upto[rows, first]
        outside = upto[rows, lengths[rows] + 1] - inside
        ends = [narrow[rows, at] for at in (first, first + 1, end, end + 1)]
        return torch.cat([*ends, inside / count[:, None], outside / (lengths[rows] + 2 - count)[:, None]], 1)

    def _new_words(self, tokens: Tensor, embedded: Tensor) -> Tensor:
        """The first token, the last, which holds the inflection, and their mean."""
        real, vectors = tokens >= 0, self.token(embedded)
        counts = real.sum(1).clamp(min=1)
        last = vectors[torch.arange(len(tokens), device=tokens.device), counts - 1]
        return torch.cat([vectors[:, 0], last, (vectors * real[..., None]).sum(1) / counts[:, None]], 1)
