"""What the page answers, without a browser."""

import html
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.cli.demo import AUTOMATIC, LONGEST_TEXT, show
from editcl_hf.cli.demo.answering import decide
from editcl_hf.cli.demo.panel import marked_text, render, shown_grade
from editcl_hf.cli.demo.review import Review
from editcl_hf.cli.loading import load_editor

CAT = "The very old cat sat down."


@pytest.fixture
def ask(scored):
    editor = load_editor(str(scored), "cpu")

    def ask(text, mode="compress", grade=AUTOMATIC, protect="", **options):
        return show(editor, text, mode, AUTOMATIC, grade, protect, **options)

    return ask


def state(answer):
    return json.loads(html.unescape(re.search('data-review="(.*?)"', answer)[1]))


def edited(answer):
    return html.unescape(re.search('<p id="edited" dir="auto">(.*?)</p>', answer, re.DOTALL)[1])


def change(start, end, text="", **more):
    return {"kind": "swap", "start": start, "end": end, "text": text, "score": 0.5} | more


def test_a_suggestion_takes_the_place_of_the_edits_that_it_overlaps():
    review = Review(CAT, [change(4, 9), change(20, 25), change(4, 12, "ancient")], 2, [0, 1]).toggled(2)
    assert (review.taken, review.edited) == ([1, 2], "The ancient cat sat.")
    assert review.toggled(0).edited == "The old cat sat."


def test_the_halves_of_a_move_go_together():
    review = Review("a b c", [change(0, 2, move=1), change(5, 5, " a", move=1), change(0, 1, "d")], 2, [0, 1])
    assert [review.edited, review.toggled(1).edited, review.toggled(2).edited] == ["b c a", "a b c", "d b c"]
    assert review.toggled(1).toggled(0) == review


@pytest.mark.parametrize(
    ("text", "changes", "wanted"),
    [
        ("It is a very old cat.", [change(6, 12, "an"), change(13, 17)], "It is a cat."),
        ("A really very old cat.", [change(2, 9), change(9, 14)], "An old cat."),
    ],
)
def test_changes_that_touch_get_the_right_article(text, changes, wanted):
    assert Review(text, changes, 1, [0, 1]).edited == wanted


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 6), st.sampled_from(["", "x", "<y>"])), max_size=6),
    st.lists(st.integers(0, 20), max_size=6),
)
def test_after_any_clicks_each_change_has_one_button_and_the_marks_show_both_texts(spans, clicks):
    changes = [change(4, 9), change(9, 9, "z"), *(change(start, start + size, new) for start, size, new in spans)]
    review = Review(CAT, changes, 2, [0, 1])
    for click in clicks:
        review = review.toggled(click % len(changes))
    marked = marked_text(review)
    assert sorted(map(int, re.findall(r'data-action="(\d+)"', marked))) == list(range(len(changes)))
    marked = re.sub(r'<button.*?</button>|<span[^>]* aside".*?</span>|<small>.*?</small>|␣', "", marked)
    for hidden, wanted in (("ins", CAT), ("del", review.edited)):
        assert html.unescape(re.sub(f"<{hidden}>.*?</{hidden}>|<.*?>", "", marked)) == wanted


def test_reject_all_and_reset():
    review = state(render(Review(CAT, [change(4, 9), change(20, 25)], 1, [1])))
    assert edited(decide({"review": review, "action": "none"})) == CAT
    assert edited(decide({"review": review, "action": "reset"})) == "The old cat sat down."


def test_a_limit_counts_words_or_characters(ask):
    assert edited(ask(CAT, limit="6")) == CAT
    assert edited(ask(CAT, limit="21", unit="characters")) == "The old cat sat down."
    assert "The limit of 6 characters was not reached" in ask(CAT, limit="6", unit="characters")
    assert state(ask(CAT, limit=" 1,500 "))["max_words"] == 1500


def test_sentences_are_dropped_only_if_that_is_allowed(ask):
    text = "The cat sat on the mat. The cat sat on a mat. Rain fell in Spain."
    assert "not reached" in ask(text, limit="12")
    assert len(edited(ask(text, limit="12", drop_sentences=True)).split()) <= 12


def test_a_grade_out_of_reach_is_reported_only_for_a_mode_that_takes_one(ask):
    hard = "Intergovernmental organisations deliberate."
    assert "The grade that you asked for was not reached" in ask(hard, "simplify", "2")
    assert "not reached" not in ask(hard, "compress", "2")


def test_grades_are_shown_only_within_their_range():
    texts = ["Go on.", "The bridge was later widened by the council.", "Intergovernmental deliberation.", "..."]
    assert list(map(shown_grade, texts)) == ["under 2", "3.8", "over 12", "–"]


def test_wrapped_lines_are_joined_unless_that_is_turned_off(ask):
    text = "The very large cat sat on the mat in\r\nthe hall by the door.\r\n\r\n```\r\nIt is very odd.\r\n```"
    answer = ask(text)
    assert edited(answer) == "The large cat sat on the mat in the hall by the door.\n\n```\nIt is very odd.\n```"
    assert "Removed 1 line break from" in answer
    assert "in\nthe hall" in edited(ask(text, join_lines=False))


def test_a_phrase_is_protected_loosely_and_a_missing_one_is_named(ask):
    answer = ask("Ann’s very large cat is really calm.", protect="ANN'S  Very\n\nbig dog")
    assert edited(answer) == "Ann’s very large cat is calm."
    assert state(answer)["notes"] == ["Not found in the text, so not protected: “big dog”."]


def test_another_language_is_named_and_has_no_grade(ask):
    french = "Le comité a finalement décidé de reporter le vote."
    answer = ask(french, "simplify", "2")
    assert "This text does not look like English" in answer and "not reached" not in answer
    assert answer.count("<td>–</td>") == 2
    assert "Part of this text does not look like English" in ask(f"{CAT} {CAT} {CAT}\n\n{french}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": " "}, "Type or paste"),
        ({"text": "a" * (LONGEST_TEXT + 1)}, "has 20,001 characters, and this page takes 20,000 at most"),
        ({"text": CAT, "protect": "a" * (LONGEST_TEXT + 1)}, "The list to protect has"),
        *(({"text": CAT, "limit": limit}, "whole number of 1 or more") for limit in ("0", "-3", "2.5", "1,5", "<b>")),
    ],
)
def test_a_mistake_is_explained(options, message):
    answer = show(None, mode="compress", percent=AUTOMATIC, grade=AUTOMATIC, **{"protect": ""} | options)
    assert answer.startswith('<p role="alert">') and message in answer and "<b>" not in answer
