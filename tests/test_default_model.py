"""What the bundled model does to real sentences."""

import re

import pytest

from editcl_hf import apply_edits
from editcl_hf.metrics import score
from editcl_hf.text.readability import ari

FILLER = "The old keeper, who had lived on the island for many years, walked slowly down to the shore every evening."


def texts(results):
    return [result["edited_text"] for result in results]


def test_a_short_sentence_alone_and_beside_a_long_one(editor):
    long = ", and then ".join([FILLER[:-1].lower()] * 4) + " before the ferry left."
    assert len(long.split()) == 90
    alone, (beside, other) = editor("The ferry was postponed."), editor(["The ferry was postponed.", long])
    assert alone == beside == {"edited_text": "The ferry was postponed.", "iterations": 0, "edits": [], "fits": True}
    assert len(other["edited_text"]) < 0.9 * len(long)


def test_empty_blank_and_foreign_texts_come_back_unchanged(editor):
    inputs = [
        "",
        " ",
        "Go.",
        "\n\t\n",
        "?!",
        "東京は日本の首都であり、人口が多い。",
        "Паром, который опоздал, был отменён.",
    ]
    assert texts(editor(inputs)) == texts(editor(inputs[:3], mode="simplify")) + inputs[3:] == inputs
    assert texts(editor(inputs[3:], ratio=0.3)) == inputs[3:]


@pytest.mark.parametrize("mode", ["compress", "headline", "simplify"])
def test_prices_paragraphs_and_negations(editor, mode):
    first, second = editor("Ana's bill was $1.25 (approx.).\n\nShe didn't pay.", mode=mode)["edited_text"].split("\n\n")
    assert first in ("Ana's bill was $1.25.", "Ana's bill was $1.25 (approx.).")
    assert second == "She didn't pay."


@pytest.mark.parametrize("ratio", [None, 0.7])
def test_characters_that_the_tokenizer_lacks(editor, ratio):
    text = "Zoë wrote 東京, 🦉 and <mask>."
    output = editor(text, ratio=ratio)["edited_text"]
    assert output.startswith("Zoë wrote ")
    assert set(re.split("[ ,.]+", output)) <= set(re.split("[ ,.]+", text))


@pytest.mark.parametrize("mode", ["compress", "headline", "simplify"])
def test_a_name_and_a_dose_are_protected(editor, mode):
    protect = ["Dr Okonjo", re.compile(r"[\d.]+ mg")]
    output = editor("Dr Okonjo gave 2.5 mg on 3 May.", mode=mode, ratio=0.3, protect=protect)["edited_text"]
    assert "Dr Okonjo" in output and "2.5 mg" in output and "May" not in output


@pytest.mark.parametrize("stop", [". ", " "], ids=["sentences", "run-on"])
def test_2000_words_are_edited_to_the_end(editor, stop):
    text = (FILLER[:-1] + stop) * 100 + "Bring the lantern."
    result = editor(text, protect=["Bring the lantern."])
    assert result["edited_text"].endswith("Bring the lantern.")
    assert apply_edits(text, result["edits"]) == result["edited_text"]
    assert 0.5 < len(result["edited_text"]) / len(text) < 0.9
    assert result["edits"][-1]["end"] > 0.95 * len(text)


@pytest.mark.parametrize("ratio", [0.5, 0.7])
def test_the_ratio_is_met(editor, varied, ratio):
    outputs = texts(editor(varied, ratio=ratio))
    assert sum(abs(len(out) / len(text) - ratio) <= 0.1 for text, out in zip(varied, outputs, strict=True)) >= 17


@pytest.mark.parametrize("mode", ["compress", "headline", "simplify"])
def test_outputs_are_shorter_and_undamaged(editor, varied, mode):
    outputs, same = texts(editor(varied, mode=mode)), [[text] for text in varied]
    scores = score(varied, outputs, same, ["length_ratio", "broken_words", "damage"])
    assert scores.pop("length_ratio") < 0.9
    assert scores == {"broken_words": 0, "damage": 0}


def test_lower_grades_read_more_easily(editor, varied):
    low, middle, high = (sum(map(ari, texts(editor(varied, mode="simplify", grade=g)))) / 20 for g in (3, 6, 9))
    assert low + 1.5 <= middle <= high - 1.5


def test_simplifying_substitutes_words_and_splits_sentences(editor):
    text = "The album was released in May 2003, and it subsequently sold approximately 40,000 copies in Norway."
    output = editor(text, mode="simplify", grade=4)["edited_text"]
    assert "2003. It " in output and "about 40,000" in output


def test_candidates(editor, varied):
    assert len({candidate["edited_text"] for candidate in editor(varied[0], num_return_sequences=5)["candidates"]}) >= 4
