from hypothesis import example, given
from hypothesis import strategies as st
from offered import TASTES, every_choice, offered_sentences

from editcl_hf.text.changes import Change
from editcl_hf.text.choosing import Chooser
from editcl_hf.text.edits import apply_edits
from editcl_hf.text.offers import Offer, Taste
from editcl_hf.text.readability import GRADES, ari, grade
from editcl_hf.text.rendering import render
from editcl_hf.text.results import assemble
from editcl_hf.text.rules import find_rules
from editcl_hf.text.selection import Goal
from editcl_hf.text.words import split_words

TEXTS = st.lists(offered_sentences(), min_size=1, max_size=3)
GOALS = st.tuples(st.none() | st.integers(1, 300), st.none() | st.sampled_from(GRADES)).map(lambda pair: Goal(*pair))
TRIMMING = Taste(0.5, 1, 1, 0, 0)


def prepare(offered, taste, goal, count=1):
    text = " ".join(sentence for sentence, _ in offered)
    chooser, sentences, at = Chooser(text, taste, goal, True, count, True), [], 0
    for sentence, offers in offered:
        words = split_words(text, at, at + len(sentence))
        sentences.append(chooser.sentence(words, find_rules(words, guards=False), offers))
        at += len(sentence) + 1
    return chooser, sentences


def edit(offered, taste, goal, count=1):
    chooser, sentences = prepare(offered, taste, goal, count)
    parts = list(map(chooser.alone, sentences)) if goal == Goal() else chooser.together(sentences)
    return chooser.text, assemble(chooser.text, parts, goal, count, True)


@given(TEXTS, TASTES, GOALS)
def test_every_candidate_keeps_the_floor_and_tells_the_truth(offered, taste, goal):
    text, result = edit(offered, taste, goal, 3)
    assert result["candidates"][0]["edits"] == result["edits"]
    assert [step["filled"] for step in result["steps"]] == [result["edited_text"]] * bool(result["edits"])
    for candidate in result["candidates"]:
        edited, edits = candidate["edited_text"], candidate["edits"]
        offsets = [edit[side] for edit in edits for side in ("start", "end")]
        assert offsets == sorted(offsets) and apply_edits(text, edits) == edited
        assert all(taste.min_score <= edit["score"] <= 1 for edit in edits)
        short, easy = len(edited) <= (goal.characters or len(edited)), grade(edited) <= (goal.grade or GRADES[-1])
        assert candidate["fits"] == (short and easy)


@given(TEXTS, TASTES, st.integers(-2, 30))
def test_a_length_is_met_exactly_when_some_choice_meets_it(offered, taste, room):
    chooser, sentences = prepare(offered, taste, Goal(1))
    shortest = text = chooser.text
    for words, rules, priced, _ in reversed(sentences):
        ways = (render(text, words, rules, [one.offer for one in chosen], True) for chosen in every_choice(priced))
        shortest = min((apply_edits(shortest, edits) for edits in ways), key=len)
    result = edit(offered, taste, Goal(len(shortest) + room))[1]
    assert result["fits"] == (room >= 0)
    assert len(result["edited_text"]) <= len(shortest) + max(room, 0)


# What each of these edits does to its own sentence's grade misleads about the text's.
MISLEADING = [
    (
        "Children we morning mountain yesterday garden village.",
        [(5, 6, "big", 1.0), (3, 6, "", 0.72), (5, 6, "", 0.71), (2, 3, "", 0.42), (4, 5, "big", 0.77)],
    ),
    (
        "Morning table village responsibility bird garden technology window fish government dog development "
        "yesterday mountain children.",
        [(4, 7, "", 0.62), (10, 11, ".", 0.86), (7, 9, ".", 0.39), (2, 5, "", 0.5), (10, 11, "", 0.59)],
    ),
    (
        "Table technology yesterday telecommunications morning.",
        [(2, 4, "rather long", 0.67), (1, 2, "big", 0.91), (2, 3, ".", 0.91), (3, 4, "", 0.51)],
    ),
]


@given(TEXTS, TASTES)
@example(
    [(text, [Offer(Change(*row[:3]), row[3], 0.6) for row in rows]) for text, rows in MISLEADING],
    Taste(0, 0.3, 1, 3, 0.3),
)
def test_a_lower_grade_never_gives_harder_text(offered, taste):
    levels = [ari(edit(offered, taste, Goal(grade=wanted))[1]["edited_text"]) for wanted in GRADES]
    assert levels == sorted(levels)


@given(TEXTS, TASTES, st.integers(0, 200))
def test_a_text_that_already_fits_is_unchanged(offered, taste, room):
    """Under a length alone, a mode that wants plainer words still writes them."""
    text = " ".join(sentence for sentence, _ in offered)
    length, shortening = len(text) + room, taste._replace(swap_weight=0, split_weight=0)
    for own, goal in ((taste, Goal(grade=grade(text))), (taste, Goal(length, grade(text))), (shortening, Goal(length))):
        result = edit(offered, own, goal)[1]
        assert result["fits"] and not result["edits"]


@given(st.lists(st.integers(60, 99), min_size=2, max_size=6, unique=True), st.data())
def test_work_goes_to_the_safest_sentences(scores, data):
    sentence, count = "The very old cat sat on the mat by the door.", data.draw(st.integers(1, len(scores)))
    offered = [(sentence, [Offer(Change(1, 2), score / 100, 1)]) for score in scores]
    length = len(" ".join([sentence] * len(scores))) - count * len("very ")
    edits = edit(offered, TRIMMING, Goal(length))[1]["edits"]
    assert sorted(round(100 * edit["score"]) for edit in edits) == sorted(scores)[-count:]


def test_two_edits_that_touch_must_reach_the_floor_together():
    offered = [("The big grey cat sat.", [Offer(Change(1, 2), 0.7, 1), Offer(Change(2, 3), 0.7, 1)])]
    assert edit(offered, TRIMMING, Goal(1))[1]["edited_text"] == "The big cat sat."
    assert edit(offered, TRIMMING._replace(min_score=0.2), Goal(1))[1]["edited_text"] == "The cat sat."


def test_a_length_allows_for_the_letter_that_mending_adds():
    offered = [("We saw a big owl by the old barn.", [Offer(Change(3, 4), 0.99, 1), Offer(Change(7, 8), 0.8, 1)])]
    assert edit(offered, TRIMMING, Goal(len(offered[0][0]) - len("big ")))[1]["fits"]
