import itertools
from collections import Counter

import numpy as np
import pytest

from editcl_hf import EditCLCollator
from editcl_hf.imitation.curriculum import DIFFICULTIES, CurriculumSampler, SqrtCompetence


def sampler(difficulties, steps=0, budget=20, in_tokens=False, groups=None, weights=None, seed=0):
    count = len(difficulties)
    made = CurriculumSampler(
        np.asarray(difficulties),
        np.random.default_rng(0).integers(5, 40, count),
        np.arange(count) if groups is None else groups,
        np.ones(count) if weights is None else weights,
        budget,
        in_tokens,
        seed,
    )
    made.competence = SqrtCompetence(steps)
    return made


def batches(made, count):
    return [[draw.row for draw in batch] for batch in itertools.islice(made.stream(), count)]


@pytest.mark.parametrize(("step", "expected"), [(0, 0.1), (1250, 0.50744), (4999, 0.9999), (5000, 1), (9000, 1)])
def test_competence(step, expected):
    assert SqrtCompetence()(step) == pytest.approx(expected, abs=1e-5)


def test_the_pool_follows_the_competence():
    made = sampler(np.arange(1000), steps=200, budget=50)
    for step, batch in enumerate(batches(made, 260)):
        size = int(1000 * min(1, (step * 0.99 / 200 + 0.01) ** 0.5) + 1e-9)
        assert abs(len(made.pool(step)) - size) <= 1
        assert 0.8 * size < max(batch) < size + 1


def test_a_curriculum_can_end_on_a_share_of_the_pairs():
    made = sampler(np.arange(100))
    made.competence = SqrtCompetence(10, final=0.4)
    assert set(itertools.chain(*batches(made, 30))) == set(range(40))


def test_ties_never_empty_the_first_pool():
    made = sampler([0] * 30 + [5] * 70, steps=1000)
    assert made.pool(0).tolist() == list(range(30))
    assert set(itertools.chain(*batches(made, 5))) == set(range(30))


def test_an_epoch_shows_each_pair_as_often_as_its_weight():
    made = sampler(np.zeros(400), weights=np.repeat([3.0, 1.0], 200))
    seen = Counter(draw.row for batch in made for draw in batch)
    assert seen == {row: 3 if row < 200 else 1 for row in range(400)}


def test_batches_fill_the_token_budget():
    made = sampler(np.zeros(500), budget=300, in_tokens=True)
    totals = [made.lengths[batch].sum() for batch in batches(made, 100)]
    assert min(totals) > 300 - 40 and max(totals) <= 300


def test_a_pair_over_the_budget_goes_alone():
    assert {len(batch) for batch in batches(sampler(np.zeros(9), budget=3, in_tokens=True), 20)} == {1}


def test_references_of_one_source_travel_together():
    for batch in batches(sampler(np.zeros(400), groups=np.arange(400) // 4), 10):
        assert set(Counter(row // 4 for row in batch).values()) == {4}


def test_the_seed_decides_the_stream():
    first, again, other = (batches(sampler(np.arange(99), steps=9, seed=seed), 20) for seed in (1, 1, 2))
    assert first == again != other


def test_the_difficulty_criteria(tiny, tokenizer):
    row = {"source": "a b c d e", "target": "a c", "source_grade": 9, "target_grade": 4}
    pair = EditCLCollator(tokenizer, tiny("paper").config).read(row)
    found = {name: difficulty(pair, row) for name, difficulty in DIFFICULTIES.items()}
    assert 0 <= found.pop("random") < 1
    assert found == {"edit_distance": 3, "length_ratio": 2.5, "grade_difference": 5}
