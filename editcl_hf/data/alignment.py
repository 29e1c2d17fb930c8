"""From two versions of an article, or links between their sentences, to pairs of texts."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..text.sentences import rule_ends
from .text_files import StrPath, read_lines

MIN_SIMILARITY = 0.35


def read_sentences(path: StrPath) -> list[str]:
    """The sentences of a file with a paragraph a line, without its `##` headings."""
    paragraphs = [line for line in read_lines(path) if line and not line.startswith("##")]
    return [text[a:b].strip() for text in paragraphs for a, b in pairwise([0, *rule_ends(text), len(text)])]


def align_sentences(complex: Sequence[str], simple: Sequence[str]) -> list[tuple[str, str]]:
    """Link each simple sentence to the complex one most like it, by TF-IDF cosine. Unchanged pairs are left out."""
    if not complex or not simple:
        return []
    vocabulary: dict[str, int] = {}
    words = [
        [vocabulary.setdefault(word, len(vocabulary)) for word in re.findall(r"\w+", sentence.lower())]
        for sentence in [*complex, *simple]
    ]
    vectors = np.zeros((len(words), len(vocabulary)), np.float32)
    for vector, indices in zip(vectors, words, strict=True):
        vector[indices] = 1
    vectors *= np.log1p(len(words) / vectors.sum(0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    similarity = vectors[len(complex) :] @ vectors[: len(complex)].T  # (simple, complex)
    links = [(int(i), j) for j, i in enumerate(similarity.argmax(1)) if similarity[j, i] >= MIN_SIMILARITY]
    pairs = [(complex[i], " ".join(simple[j] for j in parts)) for (i,), parts in merge_links(links)]
    return [(source, target) for source, target in pairs if source != target]


def merge_links(links: Iterable[tuple[Hashable, Hashable]]) -> list[tuple[list[Any], list[Any]]]:
    """Gather (complex, simple) links that share a sentence, as in a split or a fusion. Each side comes sorted.

    >>> merge_links([(0, 1), (0, 0), (1, 2), (2, 2)])
    [([0], [0, 1]), ([1, 2], [2])]
    """
    parents: dict[tuple[int, Any], tuple[int, Any]] = {}

    def root(node: tuple[int, Any]) -> tuple[int, Any]:
        while parents.setdefault(node, node) != node:
            node = parents[node]
        return node

    for complex, simple in links:
        parents[root((1, simple))] = root((0, complex))
    groups: dict[tuple[int, Any], tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for side, sentence in sorted(parents):
        groups[root((side, sentence))][side].append(sentence)
    return list(groups.values())
