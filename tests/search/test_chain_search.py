"""One step of the chain search over eight tokens, against answers worked by hand."""

import math

import pytest
import torch
from eight_tokens import Network, text_of

from editcl_hf.search.chain_search import chain_step
from editcl_hf.search.goals import Goals
from editcl_hf.search.guards import Guards, guard_rows
from editcl_hf.text.decoding import Decoding
from editcl_hf.text.rules import find_rules
from editcl_hf.text.slots import Slot
from editcl_hf.text.words import split_words

SOURCE = "ana left very early ."
TRIMS = {"very": 0.8, "early": 0.4}
# "very early" likely goes, but only if one token takes its place.
SWAP = {"deletes": {"very": 0.8, "early": 0.7}, "counts": {("left", "."): [0.1, 0.9]}}


def search(network, candidates=1, ratio=math.nan, protect=(), **settings):
    """With `copy_weight` at 1, a text's score is its log-probability."""
    settings, words = Decoding(**{"copy_weight": 1.0} | settings), split_words(" ".join(network.words[1:-1]))
    slots = [Slot(word.text, (), at) for at, word in enumerate(words)]
    rules = find_rules(words, [word[1:] for word in words if word.text in protect], settings.guards)
    guards = Guards.stack([guard_rows(words, slots, rules)], torch.device("cpu"))
    goals = Goals(guards.characters.sum(1), torch.tensor([ratio]), torch.tensor([math.nan]), torch.tensor([10]))
    step = chain_step(network, network.state, network.memory, guards, goals, settings, candidates)
    return list(map(text_of, step.result.pieces)), step


def test_the_candidates_are_the_likeliest_text_of_each_length():
    texts, step = search(Network(SOURCE, TRIMS), candidates=3)
    assert texts == ["ana left early .", "ana left .", SOURCE]
    assert step.scores.exp().tolist() == pytest.approx([0.8 * 0.6, 0.8 * 0.4, 0.2 * 0.6], rel=1e-4)
    assert step.deletion_probabilities[0].tolist() == pytest.approx([0, 0, 0, 0.8, 0.4, 0, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        # The odds of deleting are 4 for "very" and 2/3 for "early": 1.39 and -0.41 nats.
        ({"deletion_bias": 0.3}, "ana left early ."),
        ({"deletion_bias": 0.5}, "ana left ."),
        ({"deletion_bias": -1.5}, SOURCE),
        ({"ratio": 0.5}, "ana left ."),
        ({"ratio": 1.0}, SOURCE),
        ({"protect": ["very"]}, SOURCE),
        ({"protect": ["very"], "ratio": 0.7}, "ana left very ."),
    ],
)
def test_wishes_choose_among_the_texts(options, expected):
    assert search(Network(SOURCE, TRIMS), **options)[0] == [expected]


@pytest.mark.parametrize(("guards", "expected"), [(True, "ana left not early ."), (False, "ana left early")])
def test_guards_keep_a_negation_and_the_last_stop(guards, expected):
    assert search(Network("ana left not early .", {"not": 0.9, ".": 0.9}), guards=guards)[0] == [expected]


def test_a_text_keeps_a_word():
    assert search(Network("very early .", {"very": 0.99, "early": 0.9}), guards=False)[0] == ["early ."]


def test_a_bridge_replaces_what_cannot_simply_go():
    texts, step = search(Network(SOURCE, **SWAP, writes={None: {"soon": 0.9, "ana": 0.1}}))
    assert texts == ["ana left soon ."]
    assert step.scores.exp().item() == pytest.approx(0.8 * 0.7 * 0.9 * 0.9, rel=1e-4)
    assert step.result.anchors.tolist() == [[0, 1, 2, -1, 5, 6]]
    assert step.result.scores[0, 3].item() == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("token", "options", "expected"),
    [
        ("soon", {"min_confidence": 0.95}, "ana left early ."),
        ("soon", {"insertion_bias": -1.0}, "ana left early ."),
        ("not", {}, "ana left early ."),
        ("not", {"guards": False}, "ana left not ."),
        ("left", {}, "ana left early ."),
    ],
)
def test_without_a_good_bridge_the_words_stay(token, options, expected):
    assert search(Network(SOURCE, **SWAP, writes={None: {token: 0.9, "ana": 0.1}}), **options)[0] == [expected]


def test_a_low_fill_weight_lets_words_of_which_several_would_do_win():
    network = Network(SOURCE, **SWAP, writes={None: {"soon": 0.4, "ana": 0.3, "very": 0.3}})
    assert search(network)[0] == ["ana left early ."]
    texts, step = search(network, fill_weight=0.5)
    assert texts == ["ana left soon ."]
    assert step.scores.exp().item() == pytest.approx(0.8 * 0.7 * 0.9 * 0.4**0.5, rel=1e-4)


@pytest.mark.parametrize(("confidence", "settled"), [(0.85, True), (0.95, False)])
def test_a_text_is_settled_if_its_seams_are_sure(confidence, settled):
    network = Network(SOURCE, **SWAP, writes={None: {"soon": 0.9, "ana": 0.1}})
    assert search(network, settled_confidence=confidence)[1].settled.tolist() == [settled]


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ({"left": ("soon", 0.9), "soon": ("left", 0.9)}, "ana soon left ."),
        ({"left": ("soon", 0.6), "soon": ("left", 0.6)}, "ana left soon ."),
        ({"ana": ("soon", 0.9)}, "ana left soon ."),
    ],
    ids=["sure", "unsure", "half"],
)
def test_only_a_sure_and_whole_move_is_made(moves, expected):
    assert search(Network("ana left soon .", moves=moves))[0] == [expected]
