"""Changes as the scorer's tensors."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from ..text.changes import Change
from ..text.phrasebook import FEATURES
from ..text.tokens import LONGEST_SWAP
from .scorer import Changes
from .vocabulary import Vocabulary, integers, pad

NO_TALLIES = [0.0] * FEATURES


def stack_changes(vocabulary: Vocabulary, sentences: Sequence[Mapping[Change, Sequence[float]]]) -> Changes:
    """From each sentence's changes and their features."""
    places = [(row, *change[:2]) for row, changes in enumerate(sentences) for change in changes]
    tokens = [vocabulary.swap_tokens(change.new) for changes in sentences for change in changes]
    features = np.array([found for changes in sentences for found in changes.values()], dtype=np.float32)
    return Changes(
        integers(places).view(-1, 3), pad(tokens, -1, LONGEST_SWAP), torch.from_numpy(features.reshape(-1, FEATURES))
    )
