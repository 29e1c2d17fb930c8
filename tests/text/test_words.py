import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.network.vocabulary import Vocabulary
from editcl_hf.text.words import split_words


@pytest.mark.parametrize(
    "words",
    [
        "Pay |$1,250.50 |(|approx.|)|.",
        "See |https://example.org/a_(b)?c=1,d|, |or |ana@example.org|.",
        "Run |`ls -l, now`|; |it |didn't |work|!",
        "“|Well-known|,|” |said |Dr. |Lee |of |the |U.S. |at |7:30 |a.m.",
        "So|—|the |students' |f(x) |fell|--|50%|...|again",
        "Zoë |wrote |東京|, |🦉 |and |<mask> |</s> |--force|.",
    ],
)
def test_what_stays_whole(words):
    assert [word.text for word in split_words(words.replace("|", ""))] == [word.strip() for word in words.split("|")]


@given(st.text() | st.text(" a1.,'\"()`-—s\t"))
def test_words_cover_all_but_the_spaces(text):
    words = split_words(text)
    assert all(word.text and text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())


def test_a_special_tokens_name_is_only_text(tokenizer):
    slots = Vocabulary(tokenizer).slots(split_words("a </s> <pad>"))
    assert not {piece for slot in slots for piece in slot.pieces} & {tokenizer.eos_token_id, tokenizer.pad_token_id}
