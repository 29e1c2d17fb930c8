import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.imitation.oracle import ORACLES, contiguous_oracle, exact_oracle, reposition
from editcl_hf.text.alignment import align

sequences = st.lists(st.sampled_from(["the", ",", "a", "cat", "dog", "ran", "far", "off"]), max_size=14)


@pytest.mark.parametrize("oracle", ORACLES.values())
def test_figure_1(oracle):
    edits = oracle("abcde", "cat")
    assert edits.reposition == [0, 0, 3, 1, 0]
    assert reposition("abcde", edits.reposition) == ["c", "a"]
    assert edits.insertions_after_reposition == [[], [], [2]]


@pytest.mark.parametrize("oracle", ORACLES.values())
@given(current=sequences, target=sequences)
def test_the_edits_reach_the_target(oracle, current, target):
    edits = oracle(current, target)
    first, *gaps = edits.insertions_after_reposition
    result = [target[i] for i in first]
    for word, gap in zip(reposition(current, edits.reposition), gaps, strict=True):
        result += [word, *(target[i] for i in gap)]
    assert result == target


@given(current=sequences, target=sequences)
def test_no_oracle_is_cheaper_than_the_exact_one(current, target):
    assert exact_oracle(current, target).cost <= contiguous_oracle(current, target).cost


@given(current=sequences, target=sequences)
def test_alignment_matches_equal_words_and_each_once(current, target):
    matched = [(origin, word) for origin, word in zip(align(current, target), target, strict=True) if origin]
    assert all(current[origin - 1] == word for origin, word in matched)
    assert len(dict(matched)) == len(matched)


def test_the_contiguous_oracle_keeps_a_run_together():
    current, target = ["the", "old", "man", "saw", "the", "dog"], ["the", "dog"]
    assert exact_oracle(current, target).reposition == [1, 0, 0, 0, 0, 6]
    assert contiguous_oracle(current, target).reposition == [0, 0, 0, 0, 5, 6]


def test_every_reference_case(shared):
    cases = [json.loads(line) for line in (shared / "reference/oracle_cases.jsonl").read_text().splitlines()]
    assert len(cases) == 2012
    for case in cases:
        target = case["target"]
        edits = exact_oracle(case["current"], target)
        assert edits.reposition == case["reposition"]
        assert edits.cost == case["cost"]
        assert [[target[i] for i in gap] for gap in edits.insertions] == case["inserted_tokens"]
        assert reposition(case["current"], edits.reposition) == case["after_reposition"]
        assert [[target[i] for i in gap] for gap in edits.insertions_after_reposition] == case["inserted_tokens_after"]
