import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from editcl_hf.text import sentences as module
from editcl_hf.text.sentences import split_sentences

PIECES = [*".!?…\"'“”()[]`* \t\xa0\x1c∯ȸ♨☝&ᓴ東🦉", ". ", " Dr. ", "a.m.", "It", "go", "1", "2. ", "a) ", "e.g", "[1]"]


@pytest.fixture(params=["pysbd", "rule"])
def either_splitter(request, monkeypatch):
    if request.param == "rule":
        monkeypatch.setattr(module, "pysbd", None)


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        [],
        ["no full stop at all"],
        ["Dr. Lee left at 7 a.m. on Monday.", "We stayed."],
        ["Ana's bill was $1.25 (approx.).", "She didn't pay."],
        ["It took approx. five hours.", "Why?", "Nobody knows!"],
        ["J. K. Smith lives in the U.S.", "He likes it."],
        ['"Go home."', "She went.[12]", "**It was late.**", "Zoë wrote 東京 and ∯.", "So did I."],
        ["The tenant shall (a) pay, (b) clean and (c) leave.", "See http://a.org/B.html for more."],
    ],
)
def test_sentences(either_splitter, expected):
    assert sentences(" " + " \t".join(expected) + "\xa0") == expected


@pytest.mark.parametrize("first", ['She said "Stop. Go home." and left.', "Run `make. All` now."])
def test_quotations_and_code_stay_whole(first):
    assert sentences(f"{first} We did.") == [first, "We did."]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.booleans())
@example("See.[" + "111 " * 40 + "x. It ends.", True)
@example("Item \x1c1. One \x1c2. Two. Three", True)
def test_spans_cover_everything_but_space_once(text, use_pysbd):
    with pytest.MonkeyPatch.context() as patch:
        if not use_pysbd:
            patch.setattr(module, "pysbd", None)
        spans = split_sentences(text)
    offsets = [offset for span in spans for offset in span]
    assert offsets == sorted(offsets)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


def test_long_text_is_split_in_bounded_windows(monkeypatch):
    windows, cuts = [], module._pysbd_cuts
    monkeypatch.setattr(module, "_pysbd_cuts", lambda window: windows.append(len(window)) or cuts(window))
    assert len(sentences("One sentence, " + "and on " * 5000 + "to the end. ")) == 1
    assert windows == []

    expected = [f'Dr. Lee saw "the map" number {n} at 7 a.m. on Monday.' for n in range(200)]
    expected[100] = "It ran " + "on and " * 1000 + "on."
    assert sentences(" ".join(expected)) == expected
    assert max(windows) <= 1600


@given(
    st.lists(
        st.sampled_from([*PIECES, " the", " Gov", " ended", ". The", ". A ", " U.S", ", ", "'s", " 3"]), max_size=12
    )
)
@example([" the", " Gov", ". The", " ended", ". A ", "go"])
def test_a_plain_end_is_one_that_pysbd_finds(pieces):
    text = "It ended. Then" + "".join(pieces)
    quick = split_sentences(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_is_plain_end", lambda mark: False)
        assert split_sentences(text) == quick
