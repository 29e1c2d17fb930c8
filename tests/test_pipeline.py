"""The pipeline's guarantees. They must hold for any weights, so untrained models, which edit wildly, test them too."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf import TextEditingPipeline, apply_edits
from editcl_hf.runtime.threads import torch_threads

PARTS = [
    "the",
    "ferry",
    "Ana",
    "was",
    "not",
    "late",
    "a",
    "$1,250.50",
    "Zoë",
    "東京",
    "🦉",
    "<mask>",
    "</s>",
    "“so”",
    "(it)",
]
SPACES = [" ", " ", " ", ", ", ". ", "\t", "\u00a0", "  ", "\n", "\r\n\r\n", "—"]
texts = st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from(SPACES)), max_size=16).map(
    lambda parts: "".join(word + space for word, space in parts)
)


@pytest.fixture(scope="module", params=["bundled", "bundled onnx", "warm", "warm argmax", "paper"])
def anyone(request, tiny, tokenizer):
    if request.param.startswith("bundled"):
        return request.getfixturevalue("onnx_editor" if "onnx" in request.param else "editor")
    options = {
        "warm": {"min_confidence": 0, "move_confidence": 0, "insertion_bias": 6},
        "warm argmax": {"search": "argmax", "deletion_bias": -1},
        "paper": {},
    }
    model = tiny(request.param.split()[0])
    if model.config.preset == "warm":
        model.heads.pointer.weight.data *= 8
    return TextEditingPipeline(model=model, tokenizer=tokenizer, max_iterations=3, **options[request.param])


@settings(max_examples=40)
@given(text=texts | st.text(max_size=30))
def test_edits_replay_and_line_ends_survive(anyone, text):
    result = anyone(text)
    edits = result["edits"]
    assert apply_edits(text, edits) == result["edited_text"]
    assert all(left["end"] <= right["start"] for left, right in zip(edits, edits[1:], strict=False))
    for edit in edits:
        old = text[edit["start"] : edit["end"]]
        assert old != edit["text"] and 0 <= edit["score"] <= 1
        assert edit["op"] == ("replace" if old and edit["text"] else "delete" if old else "insert")
    assert re.findall(r"[\r\n]", result["edited_text"]) == re.findall(r"[\r\n]", text)
    assert bool(result["edited_text"].strip()) == bool(text.strip())


@settings(max_examples=40)
@given(text=texts.filter(len), data=st.data(), ratio=st.sampled_from([None, 0.2]))
def test_no_edit_enters_a_protected_span(anyone, text, data, ratio):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    _, result = anyone(["the ferry was late", {"text": text, "protect": [(start, end)]}], ratio=ratio)
    assert text[start:end] in result["edited_text"]
    assert [edit for edit in result["edits"] if edit["start"] < end and edit["end"] > start] == []


@settings(max_examples=15)
@given(batch=st.lists(texts, min_size=2, max_size=5))
def test_a_result_does_not_depend_on_its_batch(anyone, batch):
    assert [result["edited_text"] for result in anyone(batch)] == [anyone(text)["edited_text"] for text in batch]


@settings(max_examples=15)
@given(text=texts)
def test_candidates_are_distinct_and_the_best_comes_first(anyone, text):
    result = anyone(text, num_return_sequences=4)
    outputs, scores = ([candidate[key] for candidate in result["candidates"]] for key in ("edited_text", "score"))
    assert outputs[0] == result["edited_text"] == anyone(text)["edited_text"]
    assert len(set(outputs)) == len(outputs) <= 4
    assert scores == sorted(scores, reverse=True)
    assert [apply_edits(text, candidate["edits"]) for candidate in result["candidates"]] == outputs


@pytest.mark.parametrize("ratio", [0.2, 0.5, 0.8])
@pytest.mark.parametrize(
    ("text", "partner", "keeper"),
    [
        ("The board did not approve the plan that the mayor had sent on Monday.", "approve", "did not approve"),
        ("After a long talk, Ana said she didn't agree with the very costly plan.", "agree", "didn't agree"),
        ("No cats, dogs or birds are allowed in the old hall, but fish are fine.", "allowed", "No "),
        ("The town finally paid $3 million for the old bridge over the river.", "$3", "$3 million"),
        ("The ferry (a rusty old boat from Leith) was late again this morning.", "(", ")"),
    ],
)
def test_what_belongs_together_stays_together(anyone, text, partner, keeper, ratio):
    edits = anyone(text, ratio=ratio, guards=True, insertion_bias=-99)["edits"]
    output = apply_edits(text, edits).lower()
    assert partner not in output or keeper.lower() in output


@pytest.mark.parametrize("ratio", [0.3, 0.7, None])
def test_addresses_and_numbers_are_whole_or_gone_and_none_is_new(anyone, ratio):
    wholes = ["https://example.org/a-1?b=2", "ana@example.org", "`rm -r 3`", "$1,250.50"]
    output = anyone("See {}, write to {} or run {} to pay the {} today.".format(*wholes), ratio=ratio, guards=True)
    rest = output["edited_text"]
    for whole in wholes:
        rest = rest.replace(whole, "")
    assert not re.search(r"[\d@/`$]|example", rest)


def test_options_of_one_text_hold_for_it_alone(editor):
    text = "The committee, which had already met several times, finally decided to postpone the vote."
    own, shared = editor([{"text": text, "ratio": 1, "protect": [re.compile("sever.l")]}, text], ratio=0.5)
    assert own["edited_text"] != shared["edited_text"] == editor(text, ratio=0.5)["edited_text"]


def test_steps(editor):
    text = "The committee, which had already met several times, finally decided to postpone the vote."
    result = editor(text, return_steps=True)
    assert len(result["steps"]) == result["iterations"] >= 1
    assert result["steps"][-1]["filled"] == result["edited_text"]
    assert len(result["steps"][0]["repositioned"]) < len(text)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ("Go.", {"ratio": 0}, "ratio .* not 0"),
        ("Go.", {"ratio": 3}, "ratio .* not 3"),
        ([], {"ratio": "half"}, "ratio .* not 'half'"),
        ("Go.", {"mode": "shout"}, "unknown mode 'shout': this model has compress, headline, simplify"),
        ("Go.", {"mode": "simplify", "grade": 1}, "grade must be a whole number from 2 to 12"),
        ("Go.", {"grade": 5}, "not trained with grades: use mode simplify"),
        ("Go.", {"temperature": 2}, "unknown option 'temperature'"),
        ("Go.", {"deletion_bias": "much"}, "deletion_bias must be a number"),
        ("Go.", {"controls": {"tone": "plain"}}, "unknown control 'tone'"),
        ("Go.", {"protect": [(0, 9)]}, r"span \(0, 9\) is not within"),
        ("Go.", {"protect": [7]}, "protect takes strings"),
        ("Go.", {"batch_size": 0}, "batch_size must be"),
        (["Go.", None], {}, "input 1 must be a string.*None"),
        (b"Go.", {}, "must be a string"),
        ({"text": "word " * 600, "draft": "Go."}, {}, "has a draft, so its source cannot be split"),
        pytest.param("a" * 10_000_001, {}, "limit for one text is 10,000,000", id="too long"),
    ],
)
def test_bad_input_is_named(editor, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        editor(inputs, **options)


@pytest.mark.parametrize(("preset", "search"), [("paper", "argmax"), ("warm", "argmax"), ("warm", "chain")])
def test_a_model_in_bfloat16(tiny, tokenizer, preset, search):
    editor = TextEditingPipeline(model=tiny(preset).bfloat16(), tokenizer=tokenizer)
    result = editor("Ana really left the garden.", search=search, insertion_bias=9, min_confidence=0, guards=False)
    assert apply_edits("Ana really left the garden.", result["edits"]) == result["edited_text"]
    assert result["edits"]


def test_batches_side_by_side_give_the_results_of_one_thread(editor, onnx_editor, varied):
    for each in (editor, onnx_editor):
        with torch_threads(1):
            alone = [result["edited_text"] for result in each(varied, batch_size=3)]
        with torch_threads(2):
            assert [result["edited_text"] for result in each(varied, batch_size=3)] == alone
