import json
from pathlib import Path

import draw_figures
import pytest
import run_table
import table_rows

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

    def run(name, *flags):
        argv = [
            str(TRAINING / f"paper/tables/{name}.yaml"),
            "--data_dir",
            str(newsela),
            "--output_dir",
            str(newsela / "out"),
        ]
        argv += ["--model_settings", json.dumps(TINY), "--max_steps", "2", "--eval_steps", "1"]
        run_table.main([*argv, "--max_tokens_per_batch", "60", "--recipe", str(RECIPE), *flags])
        lines = (newsela / f"out/{name}.md").read_text(encoding="utf-8").splitlines()
        header, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| "))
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
    assert found["EditCL"]["correlation"] == "1.00 ± 0.00"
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
