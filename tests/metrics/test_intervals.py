import pytest

from editcl_hf.metrics import bootstrap, paired_bootstrap, score

SOURCES = [f"line {n} is very long" for n in range(100)]
TARGETS = [f"line {n} is long" for n in range(100)]


def copying(lines):
    return SOURCES[:lines] + TARGETS[lines:]


def test_interval_of_a_share_is_binomial():
    assert bootstrap(SOURCES, copying(50), None, ["copy_rate"])["copy_rate"] == pytest.approx((50, 40, 60), abs=1)


def test_intervals_surround_the_scores_and_follow_the_seed():
    corpus = SOURCES, copying(30), TARGETS, ["sari_easse", "length_ratio"]
    intervals = bootstrap(*corpus, samples=50)
    assert {key: interval.score for key, interval in intervals.items()} == pytest.approx(score(*corpus))
    assert all(low < value < high for value, low, high in intervals.values())
    assert intervals == bootstrap(*corpus, samples=50) != bootstrap(*corpus, samples=50, seed=1)


def test_repeating_sources_does_not_narrow_the_interval():
    once, often = (bootstrap(SOURCES * n, copying(50) * n, None, ["copy_rate"])["copy_rate"] for n in (1, 9))
    assert often == pytest.approx(once)


def test_pairing_finds_a_difference_that_the_intervals_hide():
    def compare(lines):
        return paired_bootstrap(SOURCES, copying(lines), copying(50), None, ["copy_rate"])["copy_rate"]

    assert compare(58)[:3] == pytest.approx((8, 3, 14), abs=1)
    assert compare(58).p_value < 0.02 < 0.2 < compare(51).p_value
    assert compare(50) == (0, 0, 0, 1)
