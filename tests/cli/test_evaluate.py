import json
from pathlib import Path

import pytest

from editcl_hf import EditCLConfig

pytestmark = pytest.mark.usefixtures("fake_editor")

PAIRS = "source,target\na very old cat,a old cat\na very old cat,a cat\nwe see dogs,we see dogs\n"


def write(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)


def report(editcl, *argv):
    run = editcl("evaluate", "--json", *argv)
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_report_names_variants_and_shows_length_intervals_and_copying(editcl):
    write(pairs_csv=PAIRS)
    assert editcl("evaluate", "--data", "pairs.csv", "--metrics", "rouge_l").out.splitlines() == [
        "the bundled model on pairs.csv (test, 2 lines), with 95% bootstrap intervals",
        "",
        "rouge_l (rouge-score: lower-cased, no stemming, best reference)",
        "  system   90.00  [80.00, 100.00]   precision 100.00  recall 83.33",
        "  copy     92.86  [85.71, 100.00]   precision 87.50  recall 100.00",
        "",
        "length_ratio (characters out over characters in)",
        "  system   0.640  [0.636, 0.643]",
        "  copy     1.000  [1.000, 1.000]",
    ]


def test_each_distinct_input_is_edited_once_and_saved_outputs_score_the_same(editcl, fake_editor):
    write(
        dev_src="a very old cat\nwe see dogs\na very old cat\n",
        dev_tgt="a cat\ndogs\nold cat\n",
        short="a old cat\nwe dogs",
    )
    data = "--data", "msr:.", "--split", "dev"
    first = report(editcl, *data, "--save-outputs", "out", "--ratio", "0.5")
    [(items, options)] = fake_editor.calls
    assert items == [{"text": text, "mode": "compress"} for text in ("a very old cat", "we see dogs")]
    assert options["ratio"] == 0.5
    assert list(first["variants"])[:3] == ["sari_paper", "rouge_l_paper", "rouge_l"]
    assert Path("out").read_text() == "a old cat\nwe dogs\na old cat\n"
    assert first["scores"] == report(editcl, *data, "--outputs", "out")["scores"]
    assert first["scores"] == report(editcl, *data, "--outputs", "short")["scores"]


@pytest.mark.parametrize("data", [["pairs.csv"], ["src", "--references", "tgt"]])
def test_outputs_may_follow_a_file_that_repeats_sources(editcl, data):
    write(pairs_csv=PAIRS, src="a b\na b\nc d\n", tgt="a cat\na\nwe see dogs\n", out="a cat\na cat\n\n")
    scores = report(editcl, "--data", *data, "--outputs", "out", "--metrics", "word_f1,ter")["scores"]
    assert scores["system"]["word_f1"] == {"score": 50, "low": 0, "high": 100}


@pytest.mark.parametrize(("argv", "expected"), [([], 7), (["--grade", "5"], 5), (["--grade", "reference"], 2)])
def test_grades_and_controls(editcl, fake_editor, argv, expected):
    write(own_csv="hard,easy,other,target_grade,tone\nIt is very big.,It is big.,Unquestionably enormous.,7,plain\n")
    columns = "--source-column", "hard", "--reference-columns", "easy", "other", "--control-columns", "tone"
    assert "pcc" in report(editcl, "--data", "own.csv", *columns, "--mode", "simplify", *argv)["variants"]
    item = {"text": "It is very big.", "mode": "simplify", "grade": expected, "controls": {"tone": "plain"}}
    assert fake_editor.calls[0][0] == [item]


@pytest.mark.parametrize("argv", [[], ["--mode", "plain"]])
def test_any_mode_that_was_taught_with_grades_gets_them(editcl, fake_editor, argv):
    fake_editor.model.config = EditCLConfig(control_tokens=["mode=plain"], graded_modes=["plain"])
    write(own_csv="source,target,target_grade\nIt is very big.,It is big.,7\n")
    report(editcl, "--data", "own.csv", *argv)
    assert fake_editor.calls[0][0][0]["grade"] == 7


def test_the_default_mode_stands_in_for_one_that_the_model_lacks(editcl, fake_editor):
    write(test_json='{"1": {"disfluent": "Who is very old?", "original": "Who is old?"}}')
    run = editcl("evaluate", "--data", "disfl_qa:.")
    assert "using compress" in run.err and "exact_match" in run.out
    assert fake_editor.calls[0][0] == [{"text": "Who is very old?", "mode": "compress"}]
    write(two_csv="source,target,mode\na b,a,headline\nc d,c,formal\n")
    run = editcl("evaluate", "--data", "two.csv")
    assert run.status == 1 and "'formal'" in run.err and "pass --mode" in run.err


def test_drafts_are_compared_with_leaving_them_alone(editcl):
    write(src="o pisică bătrână\n", mt="a very old grey cat\n", pe="a old grey cat\n")
    scores = report(editcl, "--data", "src", "--references", "pe", "--drafts", "mt")["scores"]
    assert [scores[row]["ter"]["score"] for row in ("system", "draft")] == [0, 25]
    assert scores["system"]["length_ratio"]["score"] == pytest.approx(14 / 19)


def figures(report):
    return {name: interval["score"] for name, interval in report["scores"]["system"].items()}


def test_marked_sentences_are_scored_by_what_their_marks_allow(editcl, fake_editor):
    write(
        dev_tsv="1\tnews\ta [very] old cat\ta very <old> cat\n2\tnews\twe see {dogs|pups}\twe see dogs\n",
        out="a very cat\nwe see pups\n",
    )
    data = "--data", "marked:.", "--split", "dev"
    ours = figures(report(editcl, *data, "--mode", "headline", "--min-score", "0.4"))
    [(items, options)] = fake_editor.calls
    assert (items[0], options["min_score"]) == ({"text": "a very old cat", "mode": "headline"}, 0.4)
    assert [ours[name] for name in ("allowed", "edit_rate", "length_ratio", "new_words")] == [50, 100, 16 / 25, 0]
    theirs = figures(report(editcl, *data, "--outputs", "out"))
    assert (theirs["allowed"], theirs["new_words"]) == (100, 0.5)
    assert theirs["grades_lower"] == pytest.approx((4.71 * (11 / 4 - 8 / 3) + 0.5) / 2)


def test_a_plain_file_gets_the_measures_that_need_no_references(editcl):
    write(plain_txt='"Look, we see dogs\n\na cat; a dog\n', out="Look\n\na cat; a dog\n")
    ours = figures(report(editcl, "--data", "plain.txt"))
    assert list(ours) == ["edit_rate", "length_ratio", "grades_lower", "new_words", "broken_words", "damage"]
    assert ours["length_ratio"] == pytest.approx(26 / 30)
    assert figures(report(editcl, "--data", "plain.txt", "--outputs", "out"))["length_ratio"] == pytest.approx(16 / 30)


def test_a_table_is_known_by_its_header_whatever_its_suffix(editcl):
    write(pairs_txt=PAIRS)
    assert "sari_paper" in report(editcl, "--data", "pairs.txt")["variants"]


@pytest.mark.parametrize("data", ["dev.txt", "marked:dev.txt", "marked:. --split dev"])
def test_outputs_are_not_saved_over_the_data(editcl, data):
    write(dev_txt="a very old cat\n")
    assert "would overwrite" in editcl("evaluate", "--data", *data.split(), "--save-outputs", "./dev.txt").err
    assert Path("dev.txt").read_text() == "a very old cat\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--data pairs.csv --metrics blue", "unknown metric 'blue'"),
        ("--data pairs.csv --outputs one", "one has 1 lines, but the data has 2 rows"),
        ("--data pairs.csv --outputs three", "three, line 2: this source had another output"),
        ("--data pairs.csv --outputs one --ratio 0.5", "takes no --ratio"),
        ("--data pairs.csv --grade easy", "--grade"),
        ("--data pairs.csv --ratio 3 --save-outputs out", "ratio must be"),
        ("--data missing.csv", "no such file"),
        ("--data pairs.csv --outputs one --min-score 0", "takes no --min-score"),
        ("--data pairs.csv --metrics allowed", "allowed needs marked sentences"),
        ("--data marked:one --metrics rouge_l", "rouge_l needs references, and marked:one has none"),
        ("--data one --grade reference", "--grade reference needs references"),
        ("--data empty", "the file is empty"),
        ("--split dev", "required: --data"),
    ],
)
def test_a_mistake_gets_one_line(editcl, argv, message):
    write(pairs_csv=PAIRS, empty="\n", one="a\n", three="a\nb\nc\n")
    run = editcl("evaluate", *argv.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err
    assert not Path("out").exists()
