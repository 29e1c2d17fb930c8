import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.text.readability import ari, grade


@pytest.mark.parametrize(
    ("text", "characters", "words", "sentences"),
    [
        ("The cat sat.", 9, 3, 1),
        ("The cat sat", 9, 3, 1),
        ("However ,  the plan failed .", 20, 4, 1),
        ("Are you coming? We must go!", 20, 6, 2),
        ("Dr. Lee left at 7 a.m. on Jan. 5.", 20, 9, 1),
        ("J. K. Smith paid $3.50 in the U.S. Then he left.", 32, 11, 2),
        ("it rained. we left.", 14, 4, 2),
        ("Zoë - the café's owner", 17, 4, 1),
    ],
)
def test_ari_counts(text, characters, words, sentences):
    assert ari(text) == pytest.approx(4.71 * characters / words + 0.5 * words / sentences - 21.43)


@pytest.mark.parametrize("text", ["", " \n", ".", "— …"])
def test_text_without_words(text):
    assert (ari(text), grade(text)) == (0, 2)


def test_grade_is_rounded_and_clamped():
    middling = "The storm, which began on Monday, closed the harbour and delayed every ferry."  # ARI 7.53
    assert [grade("Go."), grade(middling), grade("Unquestionably")] == [2, 8, 12]


@given(st.text())
def test_every_text_has_a_grade(text):
    assert grade(text) in range(2, 13)


def test_ari_is_close_to_the_papers(shared):
    for case in json.loads((shared / "reference/metric_values.json").read_text("utf-8"))["corpus"]:
        if expected := case.get("ari_vs_reference_0"):
            lines = (shared / case["output"]).read_text("utf-8").splitlines()
            assert sum(map(ari, lines)) / len(lines) == pytest.approx(expected["mean_output"], abs=0.14)
