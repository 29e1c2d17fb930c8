"""A sentence's offers from the graph of `scorer_graph.py`: what `search/scored_search.py` gives, without torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..text.changes import Change, is_plain_deletion
from ..text.offers import Offer
from ..text.phrasebook import FEATURES, Phrasebook
from ..text.settings import ScorerShape
from ..text.slots import Slot
from ..text.tokens import WordTokenizer
from ..text.words import Word

_NO_SWAPS = {Change(0, 1): [0.0] * FEATURES}  # Not every operator takes an empty tensor. Its result is not read.


def graph_offers(
    session: Any,
    vocabulary: WordTokenizer,
    phrasebook: Phrasebook,
    shape: ScorerShape,
    words: Sequence[Word],
    slots: Sequence[Slot],
    floor: float = 0.0,
) -> list[Offer]:
    """Those that score under `floor` are left out."""
    ids, word_ids = vocabulary.framed(slots)
    given = (swaps := phrasebook.look_up(words)) or _NO_SWAPS
    feed = {
        "ids": np.array(ids, np.int64),
        "word_ids": np.array(word_ids, np.int64),
        "swaps": np.array([change[:2] for change in given], np.int64),
        "swap_tokens": np.array([vocabulary.swap_tokens(change.new) for change in given], np.int64),
        "swap_features": np.array(list(given.values()), np.float32),
    }
    places, logits = session.run(None, feed)
    spans = len(places) - len(given)
    for rows, (slope, bias) in zip((logits[:spans], logits[spans:]), shape.calibration, strict=True):
        rows[:, 1] = slope * rows[:, 1] + bias
    chances = np.exp(-np.logaddexp(0, -logits)).tolist()
    deletions = zip(places[:spans].tolist(), chances, strict=False)
    offers = [Offer(Change(*place), safe, trim) for place, (_, safe, trim) in deletions if safe >= floor]
    return [offer for offer in offers if is_plain_deletion(words, offer.change)] + [
        Offer(change, safe, marked)
        for change, (marked, safe, _) in zip(swaps, chances[spans:], strict=False)
        if safe >= floor
    ]
