from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from offered import TASTES, are_apart, every_choice, offered_sentences

from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer, Size, Taste, admissible
from editcl_hf.text.readability import GRADES, grade
from editcl_hf.text.rules import find_rules
from editcl_hf.text.selection import Goal, Plan, free_plans, goal_plans, share_out, size_of
from editcl_hf.text.words import split_words

GOALS = st.sampled_from([Goal(characters=20), Goal(grade=4), Goal(20, 4)])


def price(text, offers, taste):
    words = split_words(text)
    return admissible(text, words, find_rules(words, guards=False), offers, taste)


@given(offered_sentences(), TASTES, GOALS)
def test_plans_keep_the_floor_and_never_touch(sentence, taste, goal):
    priced = price(*sentence, taste)
    savings = {tuple(one.offer for one in chosen): [one.saving for one in chosen] for chosen in every_choice(priced)}
    for plans in (
        free_plans(priced, taste),
        free_plans(priced, taste, True),
        goal_plans(priced, size_of(sentence[0]), taste, goal),
    ):
        assert [plan.cost for plan in plans] == sorted(plan.cost for plan in plans)
        for plan in plans:
            assert are_apart(plan.offers) and all(offer.score >= taste.min_score for offer in plan.offers)
            assert plan.saving == Size(*map(sum, zip(*savings[plan.offers], strict=True)))


@given(offered_sentences(), TASTES)
def test_with_no_goal_the_plan_is_the_best_of_all_choices(sentence, taste):
    taste = taste._replace(first_weight=0)
    priced = price(*sentence, taste)
    costs = {one: free_plans([one], taste)[0].cost for one in priced}
    best = min(sum(map(costs.get, chosen)) for chosen in every_choice(priced))
    assert [free_plans(priced, taste, several)[0].cost for several in (False, True)] == pytest.approx([best, best])


def test_a_first_edit_may_be_less_sure_than_a_second():
    sure, fair, other = (Offer(Change(at, at + 1), score, 1) for at, score in ((1, 0.999), (3, 0.92), (5, 0.91)))
    text, taste = "The very old and rather slow ferry left.", Taste(0.9, 0.3, 0, 0, 0, 1)
    assert free_plans(price(text, [fair, other], taste), taste._replace(first_weight=0))[0].offers == ()
    for several in (False, True):
        assert free_plans(price(text, [fair, other], taste), taste, several)[0].offers == (fair,)
        assert free_plans(price(text, [sure, fair], taste), taste, several)[0].offers == (sure,)


@given(offered_sentences(8), TASTES)
def test_some_plan_is_as_short_as_any_choice(sentence, taste):
    priced = price(*sentence, taste)
    plans = goal_plans(priced, size_of(sentence[0]), taste, Goal(characters=1))
    most = max(sum(one.saving.characters for one in chosen) for chosen in every_choice(priced))
    assert max(plan.saving.characters for plan in plans) == most


def test_the_shortest_plan_of_a_long_sentence_survives_a_safer_one_that_is_nearly_as_short():
    text, taste = "We saw brown ox " + "and so on " * 200 + "today.", Taste(0.5, 1, 1, 0, 0)
    priced = price(text, [Offer(Change(2, 3), 0.99, 1), Offer(Change(2, 4), 0.6, 1)], taste)
    plans = goal_plans(priced, size_of(text), taste, Goal(characters=1))
    assert max(plan.saving.characters for plan in plans) == len("brown ox ")


def plans_of(pairs):
    return [Plan(), *(Plan(cost / 10, saved / 20, Size(saved)) for cost, saved in sorted(pairs))]


PLANS = st.lists(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), max_size=3).map(plans_of), max_size=4)


@given(PLANS, st.integers(0, 80))
def test_sharing_out_meets_a_length_if_any_choice_does_and_costs_at_most_one_plan_more(plans, wanted):
    def saved(chosen):
        return sum(plan.saving.characters for plan in chosen)

    chosen = share_out(plans, Size(1000), Goal(1000 - wanted))
    assert all(plan in own for plan, own in zip(chosen, plans, strict=True))
    if costs := [sum(plan.cost for plan in other) for other in product(*plans) if saved(other) >= wanted]:
        dearest = max((plan.cost for own in plans for plan in own), default=0)
        assert saved(chosen) >= wanted and sum(plan.cost for plan in chosen) <= min(costs) + dearest + 1e-9
    else:
        assert saved(chosen) == max(map(saved, product(*plans)))


@given(offered_sentences(0), st.sampled_from(GRADES))
def test_a_goal_agrees_with_a_texts_grade_and_length(sentence, wanted):
    text, size = sentence[0], size_of(sentence[0])
    assert Goal(grade=wanted).met(size) == (grade(text) <= wanted)
    assert Goal(len(text)).met(size) and not Goal(len(text) - 1).met(size)
