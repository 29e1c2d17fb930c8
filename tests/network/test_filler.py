"""The filler over eight tokens, against answers worked by hand."""

import math

import pytest
import torch
from eight_tokens import Network, ids_of, text_of

from editcl_hf.network.chain import NEVER
from editcl_hf.network.filler import fill_gaps, filler_loss

WRITES = {None: {"very": 0.6, "soon": 0.4}, "very": {"soon": 0.7, "early": 0.3}, "soon": {".": 0.9, "very": 0.1}}


def fill(network, counts, floors=None):
    gaps, floors = torch.tensor([[0, 1, 2]] * len(counts)), floors and torch.tensor(floors).log()
    tokens, log_probs = fill_gaps(network, network.decoded, network.memory, gaps, torch.tensor(counts), floors)
    return list(map(text_of, tokens)), log_probs


def loss(network, *fills):
    gaps, counts = torch.tensor([[0, 1, 2]] * len(fills)), torch.tensor([len(text.split()) for text in fills])
    return filler_loss(network, network.decoded, network.memory, gaps, counts, torch.tensor(ids_of(" ".join(fills))))[0]


def test_each_gap_gets_its_count_of_tokens_and_each_token_follows_the_one_before():
    texts, log_probs = fill(Network("ana left", writes=WRITES), [2, 0, 3, 1])
    assert texts == ["very soon", "", "very soon .", "very"]
    assert log_probs.exp().tolist() == pytest.approx([0.6 * 0.7, 1, 0.6 * 0.7 * 0.9, 0.6])


def test_a_gap_is_left_unfinished_below_its_floor():
    texts, _ = fill(Network("ana left", writes=WRITES), [3, 3, 3], floors=[0.7, 0.5, 0.1])
    assert texts == ["very", "very soon", "very soon ."]


@pytest.mark.parametrize(
    ("writes", "copies", "token", "probability"),
    [
        ({"very": 0.3, "soon": 0.2}, {"ana": 0.5}, "ana", 0.5),
        ({"very": 0.4, "soon": 0.3}, {"soon": 0.3}, "soon", 0.6),
    ],
)
def test_writing_and_copying_a_token_add_up(writes, copies, token, probability):
    network = Network("ana left soon", writes={None: writes}, copies=copies)
    texts, log_probs = fill(network, [1])
    assert (texts, log_probs.exp().item()) == ([token], pytest.approx(probability))
    assert loss(network, token).item() == pytest.approx(-math.log(probability))


def test_the_unknown_token_rules_a_fill_out():
    assert fill(Network("ana left", writes={None: {"<unk>": 0.9, "soon": 0.1}}), [1])[1].item() == NEVER


def test_the_loss_follows_the_labels_and_not_the_likeliest_tokens():
    found = loss(Network("ana left", writes=WRITES), "soon very early", "", "very")
    assert found.item() == pytest.approx(-math.log(0.4 * 0.1 * 0.3 * 0.6))


def test_a_token_that_can_be_neither_written_nor_copied_costs_a_blind_guess():
    assert loss(Network("ana left", writes=WRITES), "not").item() == pytest.approx(math.log(8))
