import pytest

from editcl_hf.text.dropping import standings
from editcl_hf.text.edits import guess_kind
from editcl_hf.text.instructions import is_instruction
from editcl_hf.text.worth import novelties, relevances


@pytest.mark.parametrize(
    "sentence",
    [
        "Summarise the notes below.",
        "You are a helpful assistant.",
        "Do not make anything up.",
        "Don’t guess.",
        "If the answer is missing, say so.",
        "Using the context, briefly explain why.",
        "2. Then tighten the bolts.",
        "The answer must be in French.",
        "Be brief.",
    ],
)
def test_instructions(sentence):
    assert is_instruction(sentence)


@pytest.mark.parametrize(
    "sentence",
    ["Use of the hall is free.", "Today the ferry is late.", "Work started in May.", "They read, write and count."],
)
def test_statements(sentence):
    assert not is_instruction(sentence)


def test_of_two_that_say_the_same_one_is_redundant():
    sentences = [
        "Ferries leave at noon.",
        "The zoo is shut.",
        "The ferry leaves at noon from pier 4.",
        "The zoo is shut.",
    ]
    first, zoo, longer, again = novelties(sentences, set())
    assert (first, zoo, longer, again) == (0, 1, 1, 0)
    assert novelties(sentences, {3})[1] == 0


def test_a_pronoun_carries_relevance_on():
    before, named, pointing, far = relevances(
        ["Cats nap.", "Ana bakes.", "She is 40.", "Dogs run."], "Ana's age", set()
    )
    assert named > pointing > before > far == 0


def test_only_whole_statements_may_be_dropped():
    sentences = ["Notes", "It holds:", "He said “It is late.", "We left.”", "Why?", "It rained."]
    assert [one.price is not None for one in standings(sentences, [False] * 6, None)] == [False] * 5 + [True]


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("a very", "an", "trim"),
        (" on the old pier", "", "cut"),
        ("utilise", "use", "swap"),
        (", and it", ". It", "split"),
    ],
)
def test_the_kind_of_an_edit_of_the_heads(old, new, kind):
    assert guess_kind(old, {"start": 0, "end": len(old), "text": new}) == kind
