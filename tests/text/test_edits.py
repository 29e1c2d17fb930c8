"""From the words that a model chose to the edits that a user sees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf import apply_edits
from editcl_hf.text.edits import find_edits
from editcl_hf.text.kinds import word_kinds
from editcl_hf.text.mending import EditedWord, mend, separator
from editcl_hf.text.words import split_words


def to_edited(text, chosen):
    """`chosen` lists words of the text by number, and new words as themselves."""
    words = split_words(text)
    kinds = word_kinds(words)
    edited = [
        EditedWord(words[c].text, kinds[c], c)
        if isinstance(c, int)
        else EditedWord(c, word_kinds(split_words(c))[0], None)
        for c in chosen
    ]
    return words, kinds, edited


def edits_for(text, chosen, protected=()):
    words, kinds, edited = to_edited(text, chosen)
    return find_edits(text, words, mend(edited, words, kinds, set(protected)), [0.5] * len(words), protected)


@pytest.mark.parametrize(
    ("text", "chosen", "expected"),
    [
        ("In fact, the ferry sank.", [3, 4, 5, 6], "The ferry sank."),
        ("It is a large agency.", [0, 1, 2, 4, 5], "It is an agency."),
        ("It is an old university.", [0, 1, 2, 4, 5], "It is a university."),
        ("We met a new FBI agent.", [0, 1, 2, 4, 5, 6], "We met an FBI agent."),
        ("Ana left, and she wept.", [0, 1, ".", 4, 5, 6], "Ana left. She wept."),
        ("Ana left. She wept.", [0, 1, "and", 3, 4, 5], "Ana left and she wept."),
        ("Ana left. Ben wept.", [0, 1, "and", 3, 4, 5], "Ana left and Ben wept."),
        ('He said "very well" (as ever).', [0, 1, 2, 4, 5, 10], 'He said "well".'),
        ("Sadly, iPhones broke.", [2, 3, 4], "iPhones broke."),
        ("They left the U.S. today.", [0, 1, 2, 3, 5], "They left the U.S."),
        ("so um we left", [2, 3], "we left"),
        ("a\tbig  dog\u00a0ran  off", [0, 2, 3, 4], "a dog\u00a0ran  off"),
    ],
)
def test_the_edges_of_edits_are_mended(text, chosen, expected):
    assert apply_edits(text, edits_for(text, chosen)) == expected


def test_a_protected_word_is_not_mended():
    assert apply_edits("Sadly, numpy broke.", edits_for("Sadly, numpy broke.", [2, 3, 4], [2])) == "numpy broke."


def test_the_three_kinds_of_edit():
    assert edits_for("We purchased very old maps", [0, "bought", 2, 4, "today"]) == [
        {"op": "replace", "start": 3, "end": 12, "text": "bought", "score": 0.75},
        {"op": "delete", "start": 18, "end": 22, "text": "", "score": 0.5},
        {"op": "insert", "start": 26, "end": 26, "text": " today", "score": 1.0},
    ]


def test_a_move_is_a_delete_and_an_insert_with_one_number():
    text = "Ana left the school late today."
    edits = edits_for(text, [0, 5, 1, 2, 3, 6])
    assert apply_edits(text, edits) == "Ana today left the school."
    assert [(e["op"], e["text"] or text[e["start"] : e["end"]], e.get("move")) for e in edits] == [
        ("insert", " today", 0),
        ("delete", " late", None),
        ("delete", " today", 0),
    ]


@given(st.data())
def test_edits_replay_to_the_chosen_words(data):
    text = "".join(data.draw(st.lists(st.sampled_from(["a ", "The ", "owl", ",", " ", "\t", "(", ".", "7"]))) + ["z"])
    chosen = data.draw(st.lists(st.integers(0, len(split_words(text)) - 1) | st.sampled_from(["new", "."]), min_size=1))
    words, _, edited = to_edited(text, chosen)
    edits = find_edits(text, words, edited, [0.5] * len(words), ())
    spaced = [separator(text, words, left, right) + right.text for left, right in zip(edited, edited[1:], strict=False)]
    assert apply_edits(text, edits) == "".join([text[: words[0].start], edited[0].text, *spaced])
    assert all(left["end"] <= right["start"] for left, right in zip(edits, edits[1:], strict=False))
    for move in {edit["move"] for edit in edits if "move" in edit}:
        assert sorted(edit["op"] for edit in edits if edit.get("move") == move) == ["delete", "insert"]
