"""Limits, dropped sentences, suggestions and documents through the pipeline, with a scorer whose answers are known."""

import re

import pytest
import stub_offers
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf import TextEditingPipeline, apply_edits
from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer

COUNTS = {"max_chars": len, "max_words": lambda text: len(text.split())}
SENTENCES = [
    "Ana really left the very old harbour.",
    "Ben subsequently sat down in a very empty garden.",
    "The market was shut.",
    "Cleo found a really odd school.",
]
texts = st.lists(
    st.tuples(st.sampled_from(SENTENCES), st.sampled_from([" ", "  ", "\n", "\r\n\r\n"])), min_size=1, max_size=5
).map(lambda parts: "".join(sentence + space for sentence, space in parts))
PROMPT = (
    "Answer from the very short notes. The ferry leaves at noon. The museum shuts on Mondays. "
    "Tickets for the zoo cost nine pounds. The ferry leaves at noon.\nWhen does the very old museum shut?"
)


@pytest.fixture(scope="module")
def stub(tiny_scorer, tokenizer):
    model = tiny_scorer()
    model.config.decoding = stub_offers.MODES
    model.find_offers = lambda *args, **tensors: stub_offers.find_offers(model, *args, **tensors)
    return TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu")


@pytest.fixture(scope="module", params=[("warm", "chain"), ("warm", "argmax"), ("paper", "argmax")], ids=" ".join)
def heads(request, tiny, tokenizer):
    preset, search = request.param
    options = {"search": search, "max_iterations": 1, "insertion_bias": -99}
    return TextEditingPipeline(model=tiny(preset), tokenizer=tokenizer, device="cpu", **options)


def counter(option, tokenizer):
    return COUNTS.get(option) or (lambda text: len(tokenizer.encode(text, add_special_tokens=False)))


@settings(max_examples=60)
@given(texts, st.sampled_from([*COUNTS, "max_tokens"]), st.floats(0.6, 1.1), st.sampled_from(["compress", "simplify"]))
def test_a_limit_is_met_whenever_the_shortest_safe_text_meets_it(stub, tokenizer, text, option, share, mode):
    count = counter(option, tokenizer)
    limit = max(1, int(share * count(text)))
    result, shortest = stub([{"text": text, option: most} for most in (limit, 1)], count_with=tokenizer, mode=mode)
    assert result["fits"] == (count(result["edited_text"]) <= limit) == (count(shortest["edited_text"]) <= limit)
    assert apply_edits(text, result["edits"]) == result["edited_text"]
    assert all(edit["score"] >= 0.6 for edit in shortest["edits"])
    assert count(text) > limit or not result["edits"]


def test_the_safest_edits_go_first_and_stop_once_it_fits(stub):
    text = " ".join(["The old cat sat.", "The very big dog ran.", "Ana really left."])
    outputs = [stub(text, max_words=most)["edited_text"] for most in (11, 10, 1)]
    assert outputs == [
        "The old cat sat. The very big dog ran. Ana left.",
        "The old cat sat. The big dog ran. Ana left.",
        "The cat sat. The big dog ran. Ana left.",
    ]


def test_all_limits_hold_at_once(stub):
    text = SENTENCES[1]
    result = stub(text, max_words=len(text.split()) - 1, max_chars=len(text) - 10, mode="simplify")
    assert (result["edited_text"], result["fits"]) == ("Ben later sat down in an empty garden.", True)


def test_tokens_are_those_of_the_final_text_though_savings_do_not_add_up(stub):
    def count(text):
        return len(text.split()) + 2 * ("Ana left the" in text and "sat" in text)

    text = "Ana really left the harbour. The very old cat sat. The very big dog ran."
    result = stub(text, max_tokens=count(text) - 1, count_with=count)
    assert result["fits"] and count(result["edited_text"]) < count(text)


def test_a_tokenizer_is_taken_in_any_form(stub, tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    text = " ".join(SENTENCES)
    most = counter("max_tokens", tokenizer)(text) - 2
    forms = [tokenizer, tokenizer.backend_tokenizer, tokenizer.tokenize, str(tmp_path)]
    first, *others = (stub(text, max_tokens=most, count_with=form) for form in forms)
    assert first["fits"] and first["edits"] and others == [first] * 3


@pytest.mark.parametrize("option", [*COUNTS, "max_tokens"])
def test_the_heads_honour_limits(heads, tokenizer, option):
    text, count = " ".join(SENTENCES), counter(option, tokenizer)
    limits = [count(text), int(0.7 * count(text)), 1]
    same, shorter, shortest = heads([{"text": text, option: most} for most in limits], count_with=tokenizer)
    assert (same["edited_text"], same["fits"]) == (text, True)
    assert shorter["fits"] and 0.75 * limits[1] <= count(shorter["edited_text"]) <= limits[1]
    assert {edit["kind"] for edit in shorter["edits"]} <= {"trim", "cut", "swap", "split"}
    assert not shortest["fits"] and re.search(r"\w", shortest["edited_text"])


def test_the_heads_drop_sentences_and_suggest(heads):
    result = heads(PROMPT, max_chars=len(PROMPT) - 20, drop_sentences=True, suggest=True)
    assert result["fits"] and result["edited_text"].count("ferry") == 1
    assert all(edit not in result["edits"] and "move" not in edit for edit in result["suggestions"])


@pytest.mark.parametrize("guards", [True, False])
def test_an_emoji_is_never_all_that_the_heads_leave(heads, guards):
    assert re.search(r"\w", heads("😀 The committee decided.", ratio=0.1, guards=guards)["edited_text"])


@pytest.mark.parametrize("guards", [True, False])
@pytest.mark.parametrize("text", ["😀 The committee decided.", "Members 😀 decided."])
@pytest.mark.parametrize("ratio", [0.1, None])
def test_an_emoji_is_never_all_that_the_scorer_leaves(stub, monkeypatch, text, guards, ratio):
    def every_span_without_it(vocabulary, sentences, **tensors):
        spans = [(1, 4), (1, 3)] if text[0] == "😀" else [(0, 1), (2, 3)]
        return [[Offer(Change(*span), 1.0, 1.0) for span in spans]]

    monkeypatch.setattr(stub.model, "find_offers", every_span_without_it)
    assert re.search(r"\w", stub(text, ratio=ratio, guards=guards)["edited_text"])


def test_a_mode_with_no_weight_for_cuts_cuts_only_to_reach_a_length(stub, monkeypatch):
    offers = [Offer(Change(1, 2, "later"), 1.0, 1.0), Offer(Change(2, 3), 1.0, 0.01), Offer(Change(4, 6), 1.0, 0.01)]
    monkeypatch.setattr(stub.model, "find_offers", lambda *args, **tensors: [offers])
    text = "Ben subsequently also left with friends."
    for options in ({}, {"grade": 2}, {"num_return_sequences": 4}):
        result = stub(text, mode="simplify", **options)
        assert result["edited_text"] == "Ben later also left with friends."
        assert all("with friends" in one["edited_text"] for one in result.get("candidates", []))
    assert [edit["kind"] for edit in stub(text, mode="simplify", max_words=4)["edits"]] == ["cut"]


def test_a_repeated_sentence_goes_first(stub):
    result = stub(PROMPT, max_chars=len(PROMPT) - 20, drop_sentences=True)
    assert result["edited_text"] == PROMPT.replace(" The ferry leaves at noon.\n", "\n")
    assert [(edit["kind"], edit["score"]) for edit in result["edits"]] == [("cut", 1.0)]


@pytest.mark.parametrize(("query", "kept"), [("When is the museum closed?", "Mondays"), ("zoo ticket", "nine pounds")])
def test_what_the_query_asks_about_stays(stub, query, kept):
    result = stub(PROMPT, max_words=21, drop_sentences=True, query=query)
    assert result["fits"] and kept in result["edited_text"] and "ferry" not in result["edited_text"]


def test_instructions_questions_and_protected_text_stay(stub):
    result = stub(PROMPT, max_chars=1, drop_sentences=True, protect="zoo")
    expected = (
        "Answer from the very short notes. Tickets for the zoo cost nine pounds.\nWhen does the very old museum shut?"
    )
    assert (result["edited_text"], result["fits"]) == (expected, False)


@settings(max_examples=40)
@given(texts, st.integers(1, 150))
def test_dropping_keeps_line_ends_and_a_sentence_and_strands_no_space(stub, text, most):
    result = stub(text.strip(), max_chars=most, drop_sentences=True)
    edited, offsets = result["edited_text"], [edit[side] for edit in result["edits"] for side in ("start", "end")]
    assert offsets == sorted(offsets) and result["fits"] == (len(edited) <= most)
    assert re.findall(r"[\r\n]", edited) == re.findall(r"[\r\n]", text.strip())
    assert "." in edited and all(line == line.strip() for line in edited.splitlines())


def test_each_suggestion_can_be_taken_alone(stub):
    text = "Ana really saw a very odd cat and an old dog lie down."
    result = stub(text, suggest=True)
    assert [apply_edits(text, [edit]) for edit in result["suggestions"]] == [text.replace("an old", "a")]
    assert result["suggestions"][0].keys() == result["edits"][0].keys()
    assert "suggestions" not in stub(text) and stub(text, suggest=True, protect="old")["suggestions"] == []
    fitting = stub(text, suggest=True, max_chars=99)
    assert not fitting["edits"] and [edit["kind"] for edit in fitting["suggestions"]] == ["trim"] * 3


DOCUMENT = """\
# A very good title

Ana REALLY left the
old harbour, with {"note": "a very big cat", "tags": ["very", {"a": "b"}]} and [1, 2] REALLY close by.

```python
print("a very old line")  # It is really very old.
```

["a very old", "list", really]

- The REALLY big dog ran to the old
  garden.
"""


def test_a_document_keeps_its_code_and_its_json(stub):
    text = DOCUMENT.replace("REALLY", "really")
    result = stub([{"text": text, "document": True}, "Ana really left."], suggest=True, guards=False)
    assert [one["edited_text"] for one in result] == [DOCUMENT.replace("REALLY ", ""), "Ana left."]
    taken = [apply_edits(text, [edit]) for edit in result[0]["suggestions"]]
    assert taken == [text.replace("old harbour", "harbour"), text.replace("the old\n", "the\n")]


@pytest.mark.parametrize("option", [*COUNTS, "max_tokens"])
def test_a_limit_is_the_whole_documents(stub, tokenizer, option):
    text, count = DOCUMENT.replace("REALLY", "really"), counter(option, tokenizer)
    same, shorter, shortest = (
        stub(text, document=True, count_with=tokenizer, **{option: most}) for most in (count(text), count(text) - 1, 1)
    )
    assert (same["edits"], same["fits"], len(shorter["edits"]), shorter["fits"]) == ([], True, 1, True)
    assert not shortest["fits"] and 'print("a very old line")  # It is really very old.' in shortest["edited_text"]


@pytest.mark.parametrize("protect", ["the very", "the\nvery", re.compile("the very"), (6, 14)])
def test_protection_reaches_into_a_wrapped_paragraph(stub, protect):
    text = "- See the\n  very big dog, a very big one."
    assert stub(text, document=True, protect=protect)["edited_text"] == text.replace("a very", "a")


def test_a_whole_paragraph_of_a_document_can_be_dropped(stub):
    text = "The ferry leaves\nat noon.\n\n```\ncode\n```\n\nThe museum shuts on Mondays.\n"
    result = stub(text, document=True, max_words=8, drop_sentences=True, query="museum")
    assert (result["edited_text"], result["fits"]) == ("\n\n\n```\ncode\n```\n\nThe museum shuts on Mondays.\n", True)


def test_saved_code_refuses_a_document(stub, monkeypatch):
    monkeypatch.setattr(TextEditingPipeline, "edit_document", None)
    with pytest.raises(ValueError, match="install and import editcl_hf"):
        stub("Go.", document=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_chars": 0}, "max_chars must be a whole number of 1 or more, not 0"),
        ({"max_words": 2.5}, "max_words must be a whole number"),
        ({"max_words": True}, "max_words must be a whole number"),
        ({"max_tokens": 5}, "max_tokens needs count_with"),
        ({"max_tokens": 5, "count_with": 7}, "count_with takes a tokenizer"),
        ({"max_tokens": 5, "count_with": str.upper}, "count_with must give"),
        ({"drop_sentences": True}, "needs a length to reach"),
        ({"max_words": 5, "query": "why"}, "needs drop_sentences"),
        ({"max_words": 5, "query": 7, "drop_sentences": True}, "query must be a string"),
        ({"suggest": "yes"}, "suggest must be true or false"),
        ({"document": True, "return_steps": True}, "document=True gives one result"),
    ],
)
def test_a_bad_option_is_named(stub, options, message):
    with pytest.raises(ValueError, match=message):
        stub("Go.", **options)


def test_part_of_an_edit_that_was_made_is_not_suggested(stub, monkeypatch):
    offers = [Offer(Change(1, 6), 0.999, 1.0), Offer(Change(5, 6), 0.95, 1.0)]
    monkeypatch.setattr(stub.model, "find_offers", lambda *args, **tensors: [offers])
    result = stub("Ana, of course, finally left.", suggest=True)
    assert (result["edited_text"], result["suggestions"]) == ("Ana left.", [])
