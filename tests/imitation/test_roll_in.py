import random

import pytest

from editcl_hf import EditCLCollator
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.roll_in import POLICIES, RollIn
from editcl_hf.network.state import BOS, EOS, PAD, PLACEHOLDER
from editcl_hf.text.slots import Slot

QUIET = Noise(0, 0, 0)
FIGURE_1 = {"source": "a b c d e", "target": "c a t"}
SLOTS = [Slot(i, (i,), i // 2) for i in range(20)]


def test_dropping_keeps_the_order_and_any_number_of_slots():
    rng = random.Random(0)
    results = [Noise(1, 1, 0)(SLOTS, rng) for _ in range(400)]
    assert all(result == sorted(result) for result in results)
    assert {len(result) for result in results} == set(range(20))


def test_shuffling_moves_whole_words_a_short_way():
    rng = random.Random(0)
    results = [[slot.key for slot in Noise(0, 0, 1)(SLOTS, rng)] for _ in range(100)]
    assert all(right == left + 1 for keys in results for left, right in zip(keys[::2], keys[1::2], strict=True))
    assert max(abs(at - key) // 2 for keys in results for at, key in enumerate(keys)) == 2


def test_figure_1_as_a_warm_batch(tiny, tokenizer):
    batch = EditCLCollator(tokenizer, tiny("warm").config, RollIn(QUIET))([FIGURE_1, FIGURE_1])
    assert len(batch["input_ids"]) == len(batch["state_pieces"]) == 1
    assert batch["reposition_labels"].tolist() == [[-100, 0, 0, 3, 1, 0, -100]] * 2
    assert batch["gaps"].tolist() == [[0, 0, 3], [0, 3, 4], [0, 4, 6]] * 2
    assert batch["placeholder_labels"].tolist() == [0, 0, 1] * 2
    assert tokenizer.decode(batch["token_labels"]).split() == ["t", "t"]


def test_each_head_of_the_paper_has_its_own_input(tiny, tokenizer):
    batch = EditCLCollator(tokenizer, tiny("paper").config, RollIn(QUIET))([FIGURE_1])
    a, b, c, d, e = tokenizer.encode("a b c d e", add_special_tokens=False)
    assert batch["state_pieces"][..., 0].tolist() == [
        [BOS, a, b, c, d, e, EOS],
        [BOS, c, a, EOS, PAD, PAD, PAD],
        [BOS, c, a, PLACEHOLDER, EOS, PAD, PAD],
    ]


class Stubborn:
    """A learner that deletes all but the first slot, and fills in nothing but the source."""

    def reposition(self, pairs, states):
        return [[1] + [0] * (len(state) - 1) for state in states]

    def fill(self, pairs, insertions):
        return [pair.source[:2] for pair in pairs]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("editing", {("a b c d e", (0, 0, 3, 1, 0))}),
        ("from_input", {("a b c d e", (1, 0, 0, 0, 0)), ("a b", (1, 2, 3, 4, 5))}),
        ("from_reference", {("c a t", (1, 0, 0)), ("a b", (1, 2, 3))}),
    ],
)
def test_what_each_policy_shows_the_heads(tiny, tokenizer, policy, expected):
    pairs = [EditCLCollator(tokenizer, tiny("paper").config).pair(FIGURE_1)] * 20
    shown = RollIn(QUIET, **POLICIES[policy])(pairs, random.Random(0), Stubborn())
    found = {(tokenizer.decode([s.key for s in one.state]).strip(), tuple(one.insertion.labels)) for one in shown}
    assert found == expected


@pytest.mark.parametrize("preset", ["paper", "warm"])
@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_trains_every_parameter_in_a_plain_loop(tiny, tokenizer, pairs, preset, policy):
    model = tiny(preset).train()
    model.config.add_control("mode", ["compress"])
    collator = EditCLCollator(tokenizer, model.config, RollIn(**POLICIES[policy]), model)
    loss = model(**collator([*pairs, *[{"source": "a", "draft": "b the c", "target": "the one"}] * 4])).loss
    loss.backward()
    assert 0 < loss < 100
    assert [name for name, p in model.named_parameters() if p.grad is None or not p.grad.abs().sum() > 0] == []


def test_a_policy_that_needs_the_model_says_so(tiny, tokenizer):
    with pytest.raises(ValueError, match="give the collator the model"):
        EditCLCollator(tokenizer, tiny("warm").config, RollIn(**POLICIES["from_input"]))([FIGURE_1])
