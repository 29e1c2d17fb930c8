from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.text.protection import Protection

TEXTS = st.text("ab ", max_size=7)


@given(st.lists(TEXTS, max_size=6), st.lists(TEXTS, max_size=5).map("".join))
def test_every_occurrence_of_every_term_is_found(terms, text):
    found = {(at, at + len(term)) for term in terms if term for at in range(len(text)) if text.startswith(term, at)}
    assert sorted(Protection.read(terms).find(text)) == sorted(found)


def test_a_glossary_is_indexed_once():
    terms = [f"term {number}." for number in range(10_000)]
    first, second = Protection.read(terms), Protection.read([*terms, (0, 1)])
    assert first.glossary is second.glossary
    assert second.find("A term 9999. Not term 10000.") == [(2, 12), (0, 1)]
