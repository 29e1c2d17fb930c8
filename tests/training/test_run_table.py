import itertools
import json
import sys
from pathlib import Path

import draw_figures
import pytest
import run_table
import side_by_side
import systems
import table_rows
import table_text
from scipy import stats

from editcl_hf.imitation.arguments import preset_roll_in
from editcl_hf.imitation.checkpoints import last_whole_checkpoint
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.recipe import parse_stages, read_recipe

TRAINING = Path(__file__).parents[2] / "training"
RECIPE = TRAINING / "recipes/paper_newsela.yaml"
PLAIN = ["Copy the input", "First 80% of words"]
TINY = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "encoder_layers": 1, "decoder_layers": 1}


@pytest.fixture(scope="module")
def newsela(tmp_path_factory):
    """Invented sentences in the layout of the paper's own files."""
    tmp_path = tmp_path_factory.mktemp("data")
    (tmp_path / "newsela").mkdir()
    for split, names in (("train", "Ana Ben Cleo Dev"), ("dev", "Eli Fay"), ("test", "Gus Hal Ida")):
        rows = [
            (f"<FOUR>\t{n} subsequently bought a boat.\n", f"{n} got {'a ' * len(n)}boat.\n") for n in names.split()
        ]
        for suffix, lines in zip(("src", "tgt"), zip(*rows, strict=True), strict=True):
            (tmp_path / "newsela" / f"{split}_en.{suffix}").write_text("".join(lines))
    return tmp_path


@pytest.fixture(scope="module")
def table(newsela):
    """Runs a table into one shared folder, and gives its cells by row and column."""

    def run(name, *flags, suffix=""):
        argv = [
            str(TRAINING / f"paper/tables/{name}.yaml"),
            "--data_dir",
            str(newsela),
            "--output_dir",
            str(newsela / "out"),
        ]
        argv += ["--model_settings", json.dumps(TINY), "--max_steps", "2", "--eval_steps", "1"]
        run_table.main([*argv, "--max_tokens_per_batch", "60", "--recipe", str(RECIPE), *flags])
        lines = (newsela / f"out/{name}{suffix}.md").read_text(encoding="utf-8").splitlines()
        lines = itertools.takewhile(bool, lines[2:])
        header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        return {row[0]: dict(zip(header, row, strict=True)) for row in rows}

    return run


def test_from_a_newsela_folder_to_table_3_and_tables_5_and_7_train_nothing_more(table, newsela, monkeypatch):
    found = table("table3")
    assert list(found) == [*PLAIN, "AR", "From Reference", "From Input", "Editing", "EditCL"]
    assert "target_grade=4" in json.loads((newsela / "out/seed-1/editcl/config.json").read_text())["control_tokens"]
    monkeypatch.delattr(table_rows, "train")
    monkeypatch.delattr(table_rows.autoregressive, "train")
    assert table("table3") == found
    dev = table("table7")
    assert list(dev) == list(found) and dev != found
    assert list(table("table5"))[2::3] == ["EditCL", "EditCL, lower-cased"]


def test_a_row_trains_the_one_that_it_comes_after_and_seeds_give_a_spread(table, newsela):
    found = table("table6", "--rows", "EditCL", "--seeds", "1", "2")
    assert found["EditCL"]["*r*"] == "1.00 ± 0.00"
    assert (newsela / "out/seed-2/from-reference/model.safetensors").exists()


def test_a_run_under_other_settings_is_refused(table):
    table("table3", "--rows", "From Reference")
    with pytest.raises(ValueError, match="holds a run with another --max_steps"):
        table("table3", "--max_steps", "3")


def test_other_decoding_settings_get_outputs_and_a_table_of_their_own(table, newsela):
    (newsela / "timid.yaml").write_text("model_settings: {decoding: {simplify: {max_iterations: 1}}}")
    table("table3", "--rows", "EditCL")
    table("table3", "--rows", "EditCL", "--decoding", str(newsela / "timid.yaml"))
    own, other = (json.loads((newsela / f"out/table3{end}.json").read_text())["EditCL"]["1"] for end in ("", "-timid"))
    assert other["actions"] <= 1 < own["actions"]


def test_every_row_has_the_same_noise_and_budget():
    for name, recipe in (("table4", "warm_msr"), ("table3", "warm_simplification"), ("table6", "warm_simplification")):
        plan = table_rows.read_plan(TRAINING / f"paper/tables/{name}.yaml")
        experiment = table_rows.Experiment(plan, read_recipe(str(TRAINING / f"recipes/{recipe}.yaml")), Path("out"), [])
        found = set()
        for row in plan["show"]:
            args = next(parse_stages(experiment.command(row, 1)))[2]
            found.add((preset_roll_in("warm", args).noise, args.max_steps, args.per_device_train_batch_size))
        assert [noise for noise, *_ in found] == [Noise()]


def test_tuning_takes_the_settings_that_score_best_on_dev():
    class Cutter:
        start, grid = {"words": 4, "idle": 0}, {"words": [1, 2, 3, 4], "idle": [0, 1]}
        leaps = [{"words": 3}]

        def __call__(self, rows, settings):
            return {"outputs": [" ".join(row["source"].split()[: settings["words"]]) for row in rows]}

    dev = [{"source": "a b c d", "target": "a b"}]
    assert systems.tune(Cutter(), dev, "exact_match", 30) == {"words": 2, "idle": 0}
    assert systems.tune(Cutter(), dev, "exact_match", 1) == Cutter.start
    assert systems.tune(Cutter(), [{"source": "a b c d", "target": "a b c"}], "exact_match", 1)["words"] == 3


def test_the_baseline_is_tuned_too_and_the_table_goes_into_a_page(table, newsela):
    (page := newsela / "page.md").write_text("Before\n<!-- three -->\nold\n<!-- /three -->\nAfter\n")
    found = table("table3", "--rows", "AR", "EditCL", "--tune", "2", "--into", str(page), "three", suffix="-tuned-2")
    assert all(found[row]["Untuned"] for row in ("AR", "EditCL"))
    text = page.read_text()
    assert "old" not in text.split() and "| EditCL beats AR | +3.7 |" in text and "Inconclusive: one seed" in text
    assert last_whole_checkpoint(newsela / "out/seed-1/ar")
    with pytest.raises(SystemExit):
        table("table7", "--tune")


@pytest.mark.parametrize(
    ("ours", "theirs", "sources_error", "verdict"),
    [
        ([41, 42, 43], [36, 37, 38], 0, "Held"),
        ([36, 37, 38], [41, 42, 43], 0, "Did not hold"),
        ([39, 42, 45], [37, 40, 43], 0, "Inconclusive"),
        ([41, 42, 43], [36, 37, 38], 3, "Inconclusive"),
        ([42, 42], [41, 41], 0.1, "Held"),
        ([50], [30], 0, "Inconclusive: one seed"),
    ],
)
def test_a_verdict_needs_an_interval_that_excludes_zero(ours, theirs, sources_error, verdict):
    assert table_text.gap_over_seeds(ours, theirs, sources_error).verdict == verdict


def test_the_interval_over_seeds_is_welchs():
    ours, theirs = [41.2, 42.5, 42.9], [38.0, 40.1, 43.3]
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert table_text.gap_over_seeds(ours, theirs, 0)[1:] == pytest.approx(tuple(expected))


def test_jobs_wait_for_what_they_need_and_stop_when_the_time_is_up(tmp_path):
    def job(name, code, needs=None):
        return side_by_side.Job([sys.executable, "-c", code], tmp_path / f"{name}.log", needs and tmp_path / needs)

    made = str(tmp_path / "made")
    jobs = [job("read", f"print(open({made!r}).read())", "made"), job("make", f"open({made!r}, 'w').close()")]
    jobs += [broken := job("broken", "1 / 0"), job("orphan", "pass", "never")]
    assert side_by_side.run_jobs(jobs, 2, None) == [broken]
    assert {file.stem for file in tmp_path.glob("*.log")} == {"read", "make", "broken"}
    assert side_by_side.run_jobs([job("slow", "import time; time.sleep(600)")], 1, 0.005) == []


def test_a_table_that_ran_out_of_time_is_finished_side_by_side(table, newsela, capsys):
    flags = ["--rows", "From Reference", "--seeds", "7"]
    with pytest.raises(FileNotFoundError):
        table("table7", *flags, "--split", "test", "--minutes", "0", suffix="-test")
    assert "go on with From Reference (seed 7)" in capsys.readouterr().out
    assert "From Reference" in table("table7", *flags, "--split", "test", "--jobs", "2", suffix="-test")
    assert (newsela / "out/seed-7/from-reference/log.txt").stat().st_size


def test_lower_casing_forgives_case_alone():
    rows, settings = [{"source": "The big cat sat", "target": "Cat sat"}], {"metrics": ["rouge_l_paper"]}
    runs = {"Ours": {1: {"outputs": ["cat sat"]}}}
    assert run_table.score_runs(settings, runs, rows)["Ours"][1]["rouge_l_paper"] == pytest.approx(50)
    lower = run_table.score_runs(settings, runs, rows, lower=True)
    assert lower["Ours, lower-cased"][1]["rouge_l_paper"] == pytest.approx(100)
    assert lower["Copy the input, lower-cased"][1]["gap"][0] == pytest.approx(200 / 3 - 100)


def test_the_figures(table, newsela, capsys):
    table("data_share", "--rows", "Easiest 40%", "Editing", "EditCL")
    corpus, study = str(newsela / "pairs.csv"), str(newsela / "out/data_share.json")
    Path(corpus).write_text("source,target\nAna subsequently bought a boat,Ana got a boat\nBen left early,Ben left\n")
    folder = newsela / "figures"
    draw_figures.main(
        ["--simplification", corpus, "--compression", corpus, "--study", study, "--output_dir", str(folder)]
    )
    assert sorted(file.name for file in folder.iterdir()) == [f"figure{number}.png" for number in range(3, 8)]
    assert "Inference: 1.5 deletions, 0.5 insertions, overlap 100%" in capsys.readouterr().out
