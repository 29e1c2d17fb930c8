"""Made-up sentences with made-up offers, and every way to choose among them."""

from itertools import combinations, pairwise

from hypothesis import strategies as st

from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer, Taste

# None starts with a vowel, and none is repeated in a sentence, so that no edit needs more mending than a capital.
VOCABULARY = """go we cat dog bird fish river table window garden morning village mountain children yesterday
beautiful government technology development responsibility characteristically telecommunications""".split()  # noqa: SIM905
FLOORS = st.sampled_from([0.0, 0.5, 0.8])
WEIGHTS = st.sampled_from([0.0, 0.3, 1.0, 3.0])
TASTES = st.builds(Taste, FLOORS, WEIGHTS, WEIGHTS, WEIGHTS, WEIGHTS, st.sampled_from([0, 0, 1]))


@st.composite
def offered_sentences(draw, most_offers=5):
    """A sentence, and deletions, swaps and splits of its words."""
    words = draw(st.permutations(VOCABULARY))[: draw(st.integers(4, 20))]
    offers = {}
    for _ in range(draw(st.integers(0, most_offers))):
        first = draw(st.integers(0, len(words) - 2))
        end = min(first + draw(st.integers(1, 3)), len(words) - 1)
        change = Change(first, end, draw(st.sampled_from(["", "", "", "big", "rather long", "." * (first > 1)])))
        offers[change] = Offer(change, draw(st.integers(30, 100)) / 100, draw(st.sampled_from([0.1, 0.6, 1.0])))
    return " ".join(words).capitalize() + ".", list(offers.values())


def are_apart(offers):
    return all(left.change.end < right.change.first for left, right in pairwise(offers))


def every_choice(priced):
    """Each set of priced offers that do not touch, in the sentence's order."""
    ordered = sorted(priced, key=lambda one: one.offer.change)
    choices = (chosen for count in range(len(ordered) + 1) for chosen in combinations(ordered, count))
    return [chosen for chosen in choices if are_apart([one.offer for one in chosen])]
