"""One pass of the scorer over a batch of sentences. `text/selection.py` then chooses among what it offers."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..network.scorer import FURTHER_SPANS, UNMARKED
from ..network.scoring import EditCLScoringNetwork
from ..network.swaps import NO_TALLIES, stack_changes
from ..network.vocabulary import Vocabulary
from ..text.changes import Change, is_plain_deletion
from ..text.offers import Offer
from ..text.words import Word


def find_offers(
    network: EditCLScoringNetwork, vocabulary: Vocabulary, sentences: Sequence[Sequence[Word]], **inputs: Tensor
) -> list[list[Offer]]:
    """`inputs` are the sentences' `input_ids`, `attention_mask` and `word_ids`."""
    states = network.word_states(**inputs)
    lengths = torch.tensor(list(map(len, sentences)), device=states.device)
    hidden = network.scorer.read(states, lengths)
    spans = network.scorer.propose(hidden)
    phrasebook, unmarked = network.phrasebook, spans[..., UNMARKED].cpu()
    proposed = [
        dict.fromkeys(_likeliest_deletions(words, unmarked[row]), NO_TALLIES) | phrasebook.look_up(words)
        for row, words in enumerate(sentences)
    ]
    stacked = stack_changes(vocabulary, proposed).to(states.device)
    review = network.review(hidden, lengths, spans, stacked)
    slope, bias = review.safe.new_tensor(network.config.scorer_shape.calibration)[(stacked.tokens[:, 0] >= 0).long()].T
    found = iter(torch.stack(review._replace(safe=slope * review.safe + bias), 1).sigmoid().tolist())
    return [
        [Offer(change, safe, marked if change.new else trim) for change, (marked, safe, trim) in zip(changes, found)]  # noqa: B905
        for changes in proposed
    ]


def _likeliest_deletions(words: Sequence[Word], unmarked: Tensor) -> list[Change]:
    first, last = torch.triu_indices(len(words), len(words))
    best = unmarked[first, last].argsort(stable=True)[: len(words) + FURTHER_SPANS]
    changes = map(Change, first[best].tolist(), (last[best] + 1).tolist())
    return [change for change in changes if is_plain_deletion(words, change)]
