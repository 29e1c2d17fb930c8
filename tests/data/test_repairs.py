import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.data.repairs import detokenize, restore_apostrophes


@pytest.mark.parametrize(
    "tokenized, text",
    [
        ("'' Do n't Go '' ( 1990 ) is Al 's B - side .", "\"Don't Go\" (1990) is Al's B-side."),
        ("The boys ' and girls ' teams won ' best act ' .", "The boys' and girls' teams won 'best act'."),
        ("It rose 5 % to US $ 3 in 1990 -- 91 ; R & B / soul fell .", "It rose 5% to US$3 in 1990–91; R&B/soul fell."),
        ("A state - of - the - art mill - the first -- shut .", "A state-of-the-art mill – the first – shut."),
        ("She said : '' A .45 from ' 39 .", "She said: \"A .45 from '39."),
    ],
)
def test_detokenize(tokenized, text):
    assert detokenize(tokenized) == text


@given(st.lists(st.sampled_from(["cats", "A", "1", "'", "'s", "n't", '"', "(", ")", ",", ".", "/", "$"])).map(" ".join))
def test_detokenizing_only_removes_spaces(text):
    assert detokenize(text).replace(" ", "") == text.replace(" ", "")


def test_only_sure_apostrophes_are_restored():
    assert restore_apostrophes("Theyre sure it isnt, Im not: its a womens club.") == (
        "They're sure it isn't, I'm not: it's a women's club."
    )
    unsure = "We were ill, well, and its shell lets the peoples want a front shed."
    assert restore_apostrophes(unsure) == unsure
