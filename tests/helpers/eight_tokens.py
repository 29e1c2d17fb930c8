"""A warm network over eight tokens whose heads read their answers from tables, so results can be worked by hand."""

from types import SimpleNamespace

import torch
from torch.nn import functional as F

from editcl_hf.network.layers import Decoded, Memory
from editcl_hf.network.state import State
from editcl_hf.text.kinds import Kind
from editcl_hf.text.slots import Slot

TOKENS = ["<unk>", "ana", "left", "very", "early", "soon", "not", "."]
KINDS = [Kind.SPECIAL, *[Kind.WORD] * 6, Kind.STOP]
MOST_PLACEHOLDERS = 3


def ids_of(text):
    return [TOKENS.index(token) for token in text.split()]


def text_of(ids):
    return " ".join(TOKENS[token] for token in ids.flatten().tolist() if token >= 0)


def _log(weights):
    return torch.tensor(weights).log().clamp(min=-25)  # The chain sums these in float32, so none can be huge.


class Network:
    """It edits one `source`, in which no word repeats. What a table leaves out has next to no chance.

    `deletes`  {word: the probability of deleting it}, each apart from the others
    `moves`    {word: (the word that takes its place if the slot survives, the probability of that)}
    `counts`   {(left word, right word): the probabilities of 0, 1, ... tokens between them}
    `writes`   {the token before, or None: {token: its weight}}
    `copies`   {word: the weight of copying it}, which shares one softmax with `writes`
    """

    training = False

    def __init__(self, source, deletes=None, moves=None, counts=None, writes=None, copies=None):
        self.words = [None, *source.split(), None]
        self.deletes, self.moves, self.counts = deletes or {}, moves or {}, counts or {}
        self.writes, self.copies = writes or {}, copies or {}
        self.warm_heads, self.token = self, SimpleNamespace(out_features=len(TOKENS))
        self.config = SimpleNamespace(whole_words=True, max_placeholders=MOST_PLACEHOLDERS, vocab_size=len(TOKENS))
        self.config.label_smoothing, self.config.writer_layers = (0, 0, 0), 0
        self.written = [token for token in TOKENS if any(token in row for row in self.writes.values())]
        self.insertion_counts = torch.tensor([token in self.written for token in TOKENS]).float()
        words = zip(TOKENS, KINDS, strict=True)
        self.token_traits = torch.tensor(
            [[k, len(t) + (k == Kind.WORD), len(t.strip(".")), t == "not"] for t, k in words]
        )
        self.state = State.from_slots([[Slot(i, (i,), at, at + 1) for at, i in enumerate(ids_of(source))]])
        self.memory = Memory(torch.tensor([ids_of(source)]), None, None, None, None, None)
        self.decoded = Decoded(*torch.zeros(2, 1, len(self.words), 1))

    def decode(self, state, memory):
        return self.decoded

    def reposition_logits(self, hidden, embedded, state):
        weights = [[0.0] * len(self.words) for _ in self.words]
        for slot, word in enumerate(self.words[1:-1], 1):
            deleted, (other, moved) = self.deletes.get(word, 0.0), self.moves.get(word, (word, 0.0))
            weights[slot][0], weights[slot][slot] = deleted, (1 - deleted) * (1 - moved)
            weights[slot][self.words.index(other)] += (1 - deleted) * moved
        return _log([weights])

    def seams(self, hidden, state):
        gaps = torch.ones(1, len(self.words), len(self.words)).triu(1).nonzero()
        rows = [self.counts.get((self.words[left], self.words[right]), [1.0]) for _, left, right in gaps.tolist()]
        features = _log([row + [0.0] * (1 + MOST_PLACEHOLDERS - len(row)) for row in rows])
        return torch.zeros(1, len(self.words), len(self.words)), gaps, features

    def placeholder(self, features):
        return features

    def embed(self, ids):
        return F.one_hot(ids, len(TOKENS)).float()

    def gap_context(self, hidden, embedded, gaps):
        return torch.zeros(len(gaps), len(TOKENS))

    def advance(self, context, carried, previous, remaining):
        return previous

    def token_query(self, carried, context):
        return carried

    def run_vocabulary(self, query):
        before = [TOKENS[row.argmax()] if row.any() else None for row in query]
        return _log([[self.writes.get(token, {}).get(then, 0.0) for then in self.written] for token in before])

    def copy_logits(self, carried, memory, rows):
        return _log([[self.copies.get(word, 0.0) for word in self.words[1:-1]]] * len(rows))
