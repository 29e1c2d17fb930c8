import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.text.changes import Change, find_change, is_plain_deletion
from editcl_hf.text.marks import read_marks
from editcl_hf.text.words import split_words


def change_of(marked):
    source, [mark] = read_marks(marked)
    return find_change(split_words(source), *mark[1:])


@pytest.mark.parametrize(
    ("markings", "expected"),
    [
        (["It is [very] old.", "It is[ very] old.", "It {is very old|is old}."], Change(2, 3)),
        (["Al, [a cook,] left.", "Al[, a cook], left."], Change(1, 4)),
        (["[Well], it is.", "[Well,] it is."], Change(0, 2)),
        (["He left, [at last].", "He left[, at last]."], Change(2, 5)),
        (["We sat{, and the|. The} dog ran.", "We sat{, and|.} the dog ran."], Change(2, 4, ".")),
        (["We sat{, but|. But} it ran."], Change(2, 4, ". But")),
        (["It is {an enormous|a big} cat.", "It is an {enormous|big} cat."], Change(3, 4, "big")),
        (["{Numerous|Many} cats sat.", "{Numerous cats|many cats} sat."], Change(0, 1, "many")),
        (["{One|I} sat."], Change(0, 1, "I")),
        (["We {left|went  away}."], Change(1, 2, "went away")),
        (["The cat[s] sat.", "The[ ]cat sat.", "[It is.]", "It {is|is} old.", "It {|so }is."], None),
    ],
)
def test_all_ways_of_writing_an_edit_give_one_change(markings, expected):
    assert [change_of(marked) for marked in markings] == [expected] * len(markings)


@st.composite
def spans(draw, vocabulary):
    words = split_words(" ".join(draw(st.lists(st.sampled_from(vocabulary), min_size=2, max_size=7))))
    first = draw(st.integers(0, len(words) - 1))
    return words, first, draw(st.integers(first + 1, len(words)))


def after(words, first, end, new):
    return [word.text for word in (*words[:first], *split_words(new), *words[end:]) if word.text != ","]


@given(spans(["x", "y", "z", ","]), st.lists(st.sampled_from("xyz"), max_size=3).map(" ".join))
def test_the_change_gives_the_words_that_the_edit_gives(span, new):
    words, first, end = span
    wanted, change = after(words, first, end, new), find_change(words, words[first].start, words[end - 1].end, new)
    if change is None:
        assert wanted in ([], after(words, 0, 0, ""))
    else:
        assert 0 <= change.first < change.end <= len(words) and after(words, *change) == wanted


@given(spans("xy"))
def test_deletions_with_the_same_result_have_one_plain_form(span):
    words, first, end = span
    alike = [Change(at, at + end - first) for at in range(len(words) - (end - first) + 1)]
    alike = [change for change in alike if after(words, *change) == after(words, first, end, "")]
    found = {find_change(words, words[one.first].start, words[one.end - 1].end, "") for one in alike}
    assert len(found) == 1
    assert {change for change in alike if is_plain_deletion(words, change)} == found - {None}


def test_punctuation_alone_is_no_plain_deletion():
    assert not is_plain_deletion(split_words("We sat, and ate."), Change(2, 3))
