"""The ways round quadratic work give the scores that the plain ways do."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from editcl_hf.metrics import overlap, rouge, score

WORDS = st.lists(st.sampled_from("abcde"), max_size=12)


def by_the_table(reference, output):
    table = [[0] * (len(output) + 1) for _ in range(len(reference) + 1)]
    for i, word in enumerate(reference):
        for j, other in enumerate(output):
            table[i + 1][j + 1] = table[i][j] + 1 if word == other else max(table[i][j + 1], table[i + 1][j])
    words, i, j = set(), len(reference), len(output)
    while i and j:
        if reference[i - 1] == output[j - 1]:
            words.add(output[j - 1])
            i, j = i - 1, j - 1
        else:
            i, j = (i - 1, j) if table[i - 1][j] > table[i][j - 1] else (i, j - 1)
    return words


@given(st.lists(WORDS, max_size=3), st.lists(WORDS, max_size=3))
def test_common_words_are_those_of_every_pairs_table(theirs, ours):
    expected = {word for one in theirs for other in ours for word in by_the_table(one, other)}
    assert rouge.common_words(theirs, ours) == expected


@given(WORDS.map(" ".join), st.lists(WORDS.map(" ".join), min_size=1, max_size=3))
def test_rouge_l_is_rouge_scores(output, references):
    best = RougeScorer(["rougeL"], tokenizer=rouge.tokenizer()).score_multi(references, output)["rougeL"]
    assert rouge.rouge_score_line("", output, tuple(references)) == (best.fmeasure, best.precision, best.recall)


def test_few_of_a_long_lines_sentences_are_compared(monkeypatch):
    rng, compared, compare = random.Random(0), [], rouge.common_subsequence
    theirs = [[f"w{int(rng.paretovariate(0.3))}" for _ in range(20)] for _ in range(500)]
    monkeypatch.setattr(rouge, "common_subsequence", lambda *pair: compared.append(pair) or compare(*pair))
    ours = [words[3:] for words in theirs]
    assert rouge.common_words(theirs, ours) == set().union(*ours)
    assert len(compared) < 5 * len(theirs)


@given(WORDS, WORDS)
def test_stretches_are_short_and_hold_every_word(ours, theirs):
    pieces = [[text.split() for text in pair] for pair in overlap.stretches(ours * 30, theirs * 30)]
    assert [sum(side, []) for side in zip(*pieces, strict=True)] == [ours * 30, theirs * 30]
    assert max(len(words) for pair in pieces for words in pair) <= 2 * overlap.STRETCH


def test_ter_counts_a_long_lines_edits():
    reference = [f"w{number}" for number in range(2000)]
    output = [word for word in reference if not word.endswith("00")]
    output[10:13], output[700] = [output[12], *output[10:12]], "other"
    assert score(["-"], [" ".join(output)], [[" ".join(reference)]], ["ter"])["ter"] == pytest.approx(100 * 21 / 2000)
