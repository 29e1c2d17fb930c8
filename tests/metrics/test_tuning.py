import pytest

from editcl_hf.metrics.tuning import Limit, fit, search_space
from editcl_hf.text.decoding import Decoding

GRID = {"x": [0, 1, 2, 3, 4, 5], "y": [0, 1, 2, 3]}


def run(start, *limits, trials=99):
    def scorer(settings):
        x, y = settings["x"], settings["y"]
        scores = {"quality": x - (y - 2) ** 2, "damage": x}
        return lambda metric: asked.append(metric) or scores[metric]

    asked = []
    return list(fit(start, scorer, "quality", list(map(Limit.parse, limits)), GRID, trials)), asked


@pytest.mark.parametrize("start", [{"x": 0, "y": 0}, {"x": 5, "y": 3}])
def test_the_best_settings_within_the_limits_are_found_from_either_side(start):
    best = run(start, "damage<=3")[0][-1]
    assert (best.settings, best.excess, best.scores) == ({"x": 3, "y": 2}, 0, {"quality": 3, "damage": 3})


def test_a_trial_that_has_lost_is_not_scored_further():
    _, asked = run({"x": 5, "y": 2}, "damage<=9")
    assert asked == ["quality", "damage", "quality", "quality", "quality"]


def test_a_gain_that_needs_two_settings_moved_at_once_is_found():
    def scorer(settings):
        return lambda metric: float(settings["copy_weight"] == 1 and settings["fill_weight"] < 0.5)

    start, grid = search_space(Decoding(), with_goal=False, without_goal=True)
    assert [trial.scores["quality"] for trial in fit(start, scorer, "quality", [], grid, 3)] == [0, 1]


def test_the_number_of_trials_is_capped():
    assert run({"x": 0, "y": 0}, trials=3)[0][-1].settings == {"x": 2, "y": 0}


def test_a_limit_out_of_reach_leaves_an_excess():
    assert run({"x": 0, "y": 0}, "damage>=10")[0][-1].excess == 0.5
