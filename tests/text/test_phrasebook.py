import math

from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.text.changes import Change
from editcl_hf.text.phrasebook import FEATURES, LONGEST_PHRASE, RAREST, Evidence, PackedPhrasebook, Phrasebook, Tally
from editcl_hf.text.words import split_words


@st.composite
def evidence(draw):
    words = split_words(" ".join(draw(st.lists(st.sampled_from(["x", "X", "y"]), min_size=1, max_size=4))))
    spans = [(first, end) for end in range(len(words) + 1) for first in range(end)]
    changes = st.sampled_from([Change(*span, new) for span in spans for new in ("", "p", "q")])
    marked = draw(st.none() | st.lists(changes, max_size=3))
    return Evidence(words, marked, draw(st.dictionaries(changes, st.booleans(), max_size=2)))


CORPUS = st.lists(evidence(), min_size=1, max_size=6)
LISTED = st.lists(st.sampled_from([("x", "p"), ("x y", "r")]), max_size=2)


def learned(sentences, listed=()):
    book = Phrasebook()
    book.learn(sentences, dict.fromkeys(listed, Tally(listed=1)))
    return book


def said(text, marked=(), verdicts=None):
    return Evidence(split_words(text), marked, verdicts or {})


def test_tallies_count_sentences():
    use = Change(1, 2, "use")
    sentences = [
        said("We utilise and utilise it.", [use, Change(3, 4, "use")]),
        said("We utilise it.", [Change(1, 2, "try")], {use: False}),
        said("Utilise it."),
        said("We utilise it.", None, {use: True}),
    ]
    assert learned(sentences, [("utilise", "use")]).swaps == {
        "utilise": {
            "use": Tally(listed=1, marked=1, safe=1, unsafe=1, seen=3, swapped=2),
            "try": Tally(marked=1, seen=3, swapped=2),
        }
    }


@given(CORPUS, LISTED)
def test_a_sentence_left_out_meets_a_phrasebook_that_never_saw_it(sentences, listed):
    book = learned(sentences, listed)
    for number, own in enumerate(sentences):
        without = learned(sentences[:number] + sentences[number + 1 :], listed)
        assert book.look_up(own.words, own) == without.look_up(own.words)


@given(CORPUS, LISTED)
def test_saving_loses_nothing_and_order_does_not_matter(sentences, listed):
    book = learned(sentences, listed)
    loaded = Phrasebook.from_bytes(book.to_bytes())
    assert loaded.swaps == book.swaps and learned(sentences[::-1], listed).to_bytes() == book.to_bytes()
    for words, _, _ in sentences:
        assert loaded.look_up(words) == (found := book.look_up(words))
        assert all(len(row) == FEATURES and all(map(math.isfinite, row)) for row in found.values())


def test_learning_again_adds_to_the_tallies():
    book = learned([said("We utilise it.", [Change(1, 2, "use")])])
    book.learn([said("We utilise it.", [Change(1, 2, "try")])])
    assert book.swaps["utilise"] == dict.fromkeys(["use", "try"], Tally(marked=1, seen=2, swapped=2))


def test_phrases_may_overlap_and_a_name_is_not_a_common_word():
    book = learned([], [("prior", "past"), ("prior to", "before")])
    found = book.look_up(split_words("Prior to that, Ann Prior left."))
    assert set(found) == {Change(0, 1, "past"), Change(0, 2, "before")}


def test_rare_swaps_and_long_phrases_are_not_offered():
    swapped = said("We ran.", [Change(1, 2, "went")])
    assert learned([swapped]).look_up(swapped.words)
    assert not learned([swapped, *[said("We ran.")] * math.ceil(1 / RAREST)]).look_up(swapped.words)
    assert len(learned([], [(" ".join("x" * count), "y") for count in (LONGEST_PHRASE, LONGEST_PHRASE + 1)])) == 1


def test_no_bytes_are_an_empty_phrasebook():
    assert len(Phrasebook.from_bytes(b"")) == 0


@given(st.lists(evidence(), min_size=1, max_size=6))
def test_a_packed_phrasebook_offers_the_same_in_the_same_order(sentences):
    phrasebook = learned(sentences)
    packed = PackedPhrasebook(phrasebook.to_index())
    for words, *_ in sentences:
        assert list(packed.look_up(words).items()) == list(phrasebook.look_up(words).items())


def test_learning_more_changes_what_a_phrase_that_was_met_offers():
    swapped = said("We ran.", [Change(1, 2, "went")])
    phrasebook = learned([swapped])
    before = phrasebook.look_up(swapped.words)
    phrasebook.learn([swapped])
    assert phrasebook.look_up(swapped.words) == learned([swapped] * 2).look_up(swapped.words) != before
