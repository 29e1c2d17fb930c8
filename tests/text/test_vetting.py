"""The rules on written words, directly and under the chain and argmax searches with weights that edit wildly."""

import re

import pytest

from editcl_hf import TextEditingPipeline
from editcl_hf.text.kinds import word_kinds
from editcl_hf.text.mending import EditedWord
from editcl_hf.text.rules import find_rules
from editcl_hf.text.vetting import vet
from editcl_hf.text.words import split_words


def vetted(text, chosen, source=frozenset()):
    """`chosen` lists words of the text by number, and new words as themselves."""
    words = split_words(text)
    rules = find_rules(words)
    edited = [
        EditedWord(words[c].text, rules.kinds[c], c)
        if isinstance(c, int)
        else EditedWord(c, word_kinds(split_words(c))[0], None)
        for c in chosen
    ]
    return " ".join(item.text for item in vet(edited, words, rules, source))


@pytest.mark.parametrize(
    ("text", "chosen", "expected"),
    [
        ("We really like the United Kingdom", [0, 2, 3, "US"], "We like the United Kingdom"),
        ("We like the United Kingdom", [0, 1, 2, "country"], "We like the United Kingdom"),
        ("We like the United Kingdom", [0, 1, 2, 4], "We like the United Kingdom"),
        ("We like the coast", [0, 1, 2, "French", 3], "We like the coast"),
        ("Then Ana Moss left", [0, "he", 3], "Then Ana Moss left"),
        ("The nurse left and then slept", [0, 1, 2, ".", "She", 4, 5], "The nurse left and then slept"),
        ("The nurse left and then slept", [0, 1, 2, ".", 4, "she", 5], "The nurse left and then slept"),
        ("The nurse left and we slept", [0, 1, 2, ".", 4, 5], "The nurse left . we slept"),
        ("We won. Nice work.", [0, 1, 2, 5], "We won . Nice work ."),
        ("Members can vote", ["only", 0, 1, 2], "Members can vote"),
        ("We purchased bread", [0, "bought", 2], "We bought bread"),
        ("We sang in New York then left", [0, 1, "and", 6], "We sang and left"),
        ("We left the town today", [4, 0, 1, 2, 3], "today We left the town"),
        ("We left the town today", [4, "NATO", 0, 1, 2, 3], "We left the town today"),
    ],
)
def test_only_the_edits_that_break_a_rule_are_taken_back(text, chosen, expected):
    assert vetted(text, chosen) == expected


def test_a_draft_may_regain_a_name_from_its_source():
    assert vetted("We met today", [0, 1, "Ana", 2], {"We", "met", "Ana", "today"}) == "We met Ana today"


@pytest.fixture(scope="module", params=[("warm", "chain"), ("warm", "argmax"), ("paper", "argmax")], ids=" ".join)
def outputs(request, tiny, tokenizer):
    """Gives a text's outputs under several weights and lengths, with insertions and without."""
    preset, search = request.param
    options = {"search": search, "guards": True, "mend": True, "max_iterations": 2, "min_confidence": 0}
    editors = [TextEditingPipeline(model=tiny(preset, seed), tokenizer=tokenizer, **options) for seed in (0, 1)]

    def edit(text):
        items = [{"text": text, "ratio": ratio} for ratio in (0.3, 0.6, 0.85)]
        results = [result for editor in editors for bias in (-99, 6) for result in editor(items, insertion_bias=bias)]
        found = {result["edited_text"] for result in results}
        assert found != {text}
        return found

    return edit


@pytest.mark.parametrize(
    ("whole", "trace"),
    [
        ('"very big dogs"', r'very|big|dogs|"'),
        ("(Moss et al., 2004)", r"Moss|2004|[()]"),
        ("rule 4 (b) (ii)", r"rule|4|[()]"),
        ("85 °C", "85|°"),
        ("$x + y$", r"[$+]"),
        ("{{ user }}", r"user|[{}]"),
        ("<unk>", r"unk|[<>]"),
        ("Royal Mint Court", "Royal|Mint|Court"),
        ("at least 40", "least|40"),
    ],
)
def test_a_whole_is_kept_or_dropped(outputs, whole, trace):
    for output in outputs(f"So the ferry left with {whole} near the old harbour yesterday."):
        assert not re.search(trace, output.replace(whole, "").replace(whole[0].upper() + whole[1:], "")), output


@pytest.mark.parametrize(
    ("text", "if_left", "then"),
    [
        ("So we pay for the garden only if it floods, which is rare in the north.", r"\bpay\b", "only.* if"),
        ("The new pills scarcely helped the old man at the school.", "helped", "scarcely"),
        ("The revenue rose 12% to $4.2 billion at the old market.", r"4\.2", r"to.*\$4\.2 billion"),
        ("So please bring all of these things to the school:", "", ":$"),
        ("The ferry sank near us. Nobody was hurt there.", "", r"(?:the|ferry|sank|near|us).*\. .*nobody"),
    ],
)
def test_what_governs_stays_with_what_it_governs(outputs, text, if_left, then):
    kept = [output for output in outputs(text) if re.search(if_left, output, re.IGNORECASE)]
    assert [output for output in kept if not re.search(then, output, re.IGNORECASE)] == []


def test_no_split_brings_a_pronoun(outputs):
    for output in outputs("The nurse left the garden, and found the market near the school."):
        assert not re.search(r"\. It\b", output)
