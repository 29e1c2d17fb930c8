import json
import sys
from pathlib import Path

import pytest
import stub_offers

from editcl_hf import EditCLForTextEditing
from editcl_hf.metrics.tuning import GRID

FORMAT_1 = Path(__file__).parents[1] / "saved/format_1/warm"


@pytest.fixture
def tune(editcl, scored):
    Path("dev.txt").write_text("The [very] big cat sat down.\nWe met the [old] dog.\nIt {subsequently|later} rained.\n")
    Path("dev.csv").write_text(
        "source,target\nWe met the old dog.,We met the dog.\nWe sat down here.,We sat down here.\n"
    )

    def run(*argv, model=scored):
        done = editcl("tune", "--model", model, "--output", "tuned", *argv)
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


def test_on_marked_sentences_it_edits_as_much_as_the_marks_allow(tune, editcl):
    report = tune("--data", "marked:dev.txt", "--limit", "allowed>=100")
    assert report["scores"]["allowed"] == 100 and report["scores"]["length_ratio"] < 1
    assert {"min_score", "trim_weight"} <= set(report["settings"]) <= {"min_score", "goal_min_score", "trim_weight"}
    edited = editcl("edit", "--model", "tuned", "The very big cat sat down.", "We met the old dog.").out
    assert edited == "The big cat sat down.\nWe met the dog.\n"
    saved = json.loads(Path("tuned/config.json").read_text())["decoding"]
    assert saved["simplify"] == stub_offers.MODES["simplify"]
    assert saved["compress"]["goal_min_score"] <= saved["compress"]["min_score"]


def test_simplifying_aims_at_lower_grades(tune):
    report = tune("--data", "marked:dev.txt", "--mode", "simplify")
    assert report["scores"]["grades_lower"] > 0 and "swap_weight" in report["settings"]


def test_on_pairs_the_network_scores_each_sentence_once(tune, monkeypatch):
    seen = []

    def find_offers(model, vocabulary, sentences, **tensors):
        seen.extend(sentences)
        return stub_offers.find_offers(model, vocabulary, sentences)

    monkeypatch.setattr(EditCLForTextEditing, "find_offers", find_offers)
    report = tune("--data", "dev.csv", "--no-fluency", "--metric", "word_f1", "--limit", "length_ratio<=0.95")
    assert (report["scores"]["word_f1"], len(seen)) == (100, 2)


def test_with_a_ratio_only_the_floor_for_goals_changes(tune):
    report = tune("--data", "marked:dev.txt", "--ratio", "0.5", "--limit", "allowed>=0")
    assert list(report["settings"]) == ["goal_min_score"] and report["settings"]["goal_min_score"] < 0.35


def test_a_format_1_model_searches_the_chains_settings(tune):
    loose = "--limit", "length_ratio<=9", "--limit", "damage<=100", "--limit", "broken_words<=100"
    report = tune("--data", "dev.csv", "--no-fluency", "--trials", "3", *loose, model=FORMAT_1)
    assert list(report["settings"]) == list(GRID)


def test_the_usual_limits_do_not_force_a_worse_score(tune):
    Path("same.csv").write_text("source,target\nWe met the old dog.,We met the old dog.\n")
    report = tune("--data", "same.csv", "--no-fluency", "--metric", "exact_match")
    assert report["changed"] == [] and report["scores"]["exact_match"] == report["before"]
    assert report["scores"]["length_ratio"] > 0.8


@pytest.mark.parametrize("argv", [[], ["--lower-is-better"]])
def test_the_metric_may_be_a_function_in_the_current_folder(tune, monkeypatch, argv):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("own_metrics.py").write_text("def size(sources, outputs, references):\n    return len(''.join(outputs))\n")
    report = tune("--data", "marked:dev.txt", "--metric", "own_metrics:size", "--limit", "allowed>=0", *argv)
    assert report["scores"]["size"] < report["before"] if argv else report["scores"]["size"] > report["before"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--data", "dev.txt"], "no references or marks"),
        (["--data", "marked:dev.txt", "--metric", "sari_paper"], "sari_paper needs references"),
        (["--data", "dev.csv", "--limit", "allowed>=90"], "allowed needs marked sentences"),
        (["--data", "marked:dev.txt", "--limit", "allowed>=101"], "no setting met the limit on allowed"),
        (["--data", "dev.csv", "--metric", "absent:size"], "No module named 'absent'"),
        (["--data", "dev.csv", "--metric", "math:pi"], "is not a function"),
        (["--data", "dev.csv", "--ratio", "3"], "ratio is the share"),
        (["--data", "dev.csv", "--ratio", "0.5", "--model", FORMAT_1], "compress is not one"),
    ],
)
def test_a_mistake_saves_nothing(tune, editcl, scored, argv, message):
    run = editcl("tune", "--model", scored, "--output", "tuned", *argv)
    assert run.status == 1 and message in run.err and not Path("tuned").exists()
