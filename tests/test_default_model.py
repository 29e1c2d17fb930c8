"""What the bundled model does to real sentences."""

import re
from pathlib import Path

import pytest

from editcl_hf import DEFAULT_MODEL, apply_edits
from editcl_hf.metrics import score
from editcl_hf.saved.card import RESTRICTED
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
    output = editor("Dr Okonjo gave 2.5 mg on 3 May.", mode=mode, ratio=0.3, min_score=0, protect=protect)[
        "edited_text"
    ]
    assert "Dr Okonjo" in output and "2.5 mg" in output and "May" not in output


@pytest.mark.parametrize("stop", [". ", " "], ids=["sentences", "run-on"])
def test_2000_words_are_edited_to_the_end(editor, stop):
    text = (FILLER[:-1] + stop) * 100 + "Bring the lantern."
    result = editor(text, protect=["Bring the lantern."])
    assert result["edited_text"].endswith("Bring the lantern.")
    assert apply_edits(text, result["edits"]) == result["edited_text"]
    assert 0.3 < len(result["edited_text"]) / len(text) < 0.9
    assert result["edits"][-1]["end"] > 0.95 * len(text)


@pytest.mark.parametrize("ratio", [0.5, 0.7])
def test_with_no_floor_the_ratio_is_met(editor, varied, ratio):
    outputs = texts(editor(varied, ratio=ratio, min_score=0))
    assert sum(abs(len(out) / len(text) - ratio) <= 0.1 for text, out in zip(varied, outputs, strict=True)) >= 17


@pytest.mark.parametrize("mode", ["compress", "headline", "simplify"])
def test_outputs_are_shorter_and_undamaged(editor, varied, mode):
    outputs, same = texts(editor(varied, mode=mode)), [[text] for text in varied]
    scores = score(varied, outputs, same, ["length_ratio", "broken_words", "damage"])
    assert scores.pop("length_ratio") < 0.9
    assert scores == {"broken_words": 0, "damage": 0}


def test_lower_grades_read_more_easily(editor, varied):
    low, middle, high = (sum(map(ari, texts(editor(varied, mode="simplify", grade=g)))) / 20 for g in (3, 6, 9))
    assert low + 0.5 <= middle <= high - 0.5


def test_simplifying_substitutes_words_and_splits_sentences(editor):
    text = "The album was released in May 2003, and it subsequently sold approximately 40,000 copies in Norway."
    output = editor(text, mode="simplify", grade=4)["edited_text"]
    assert "2003. It " in output and "about 40,000" in output


def test_candidates(editor, varied):
    assert len({candidate["edited_text"] for candidate in editor(varied[0], num_return_sequences=5)["candidates"]}) >= 4


def test_a_whole_text_reaches_a_ratio_by_surer_edits_than_its_sentences(editor, varied):
    whole, apart = editor(" ".join(varied), ratio=0.7, min_score=0), editor(varied, ratio=0.7, min_score=0)
    assert whole["fits"] and len(whole["edited_text"]) > 0.63 * len(" ".join(varied))
    assert min(edit["score"] for edit in whole["edits"]) > 0.2 + min(e["score"] for one in apart for e in one["edits"])


@pytest.mark.parametrize("mode", ["compress", "headline", "simplify"])
def test_a_higher_floor_makes_fewer_and_surer_edits(editor, varied, mode):
    bold, careful = ([e for r in editor(varied, mode=mode, min_score=p) for e in r["edits"]] for p in (0.4, 0.95))
    assert 0 < len(careful) < len(bold)
    assert min(edit["score"] for edit in careful) >= 0.95


def test_its_terms_allow_commercial_use_and_it_is_small(editor):
    config = editor.model.config
    assert (config.format_version, config.scored_modes) == (2, ["compress", "headline", "simplify"])
    assert config.training_data and not any(map(RESTRICTED.search, config.training_data))
    assert sum(file.stat().st_size for file in Path(DEFAULT_MODEL).iterdir()) <= 45_000_000
