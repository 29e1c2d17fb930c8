"""What mending does beside quotes, emphasis, currency signs and placeholders."""

import re

import pytest

from editcl_hf.text.edits import apply_edits, find_edits
from editcl_hf.text.kinds import word_kinds
from editcl_hf.text.mending import EditedWord, mend
from editcl_hf.text.words import split_words


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ('It was a ⟦truly⟧ "awful" day.', 'It was an "awful" day.'),
        ("It was an ⟦utterly⟧ “bad” day.", "It was a “bad” day."),
        ('It was a "⟦truly⟧ awful" day.', 'It was an "awful" day.'),
        ("It is a ⟦very⟧ **urgent** job.", "It is an **urgent** job."),
        ("It is an ⟦extremely⟧ _slow_ job.", "It is a _slow_ job."),
        ("It takes a ⟦plain⟧ `int` here.", "It takes an `int` here."),
        ("It was a ⟦huge⟧ $80 fine.", "It was an $80 fine."),
        ("It was a ⟦huge⟧ £ 11 million fine.", "It was an £ 11 million fine."),
        ("It was an ⟦extra⟧ €110 fine.", "It was a €110 fine."),
        ("She had a ⟦quick⟧ x-ray.", "She had an x-ray."),
        ("You have a ⟦new⟧ {item} here.", "You have a {item} here."),
        ("You have an ⟦old⟧ %s here.", "You have an %s here."),
        ('It was a "odd" day ⟦again⟧.', 'It was a "odd" day.'),
        ("⟦Also,⟧ **never** run it.", "**Never** run it."),
        ("⟦Also,⟧ {name} has left.", "{name} has left."),
    ],
)
def test_a_deletion_is_mended(marked, expected):
    before, old, after = re.split("[⟦⟧]", marked)
    text = before + old + after
    words = split_words(text)
    kinds = word_kinds(words)
    kept = [i for i, word in enumerate(words) if not len(before) <= word.start < len(before + old)]
    mended = mend([EditedWord(words[i].text, kinds[i], i) for i in kept], words, kinds, set())
    assert apply_edits(text, find_edits(text, words, mended, [1.0] * len(words), ())) == expected
