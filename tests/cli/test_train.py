"""`editcl train` and `editcl tune`, on a user's own table."""

import json
from pathlib import Path

import pytest

from editcl_hf.imitation.recipe import DataArguments

RECIPE = """
preset: paper
model_settings: {hidden_size: 32, intermediate_size: 32, num_attention_heads: 2, encoder_layers: 1, decoder_layers: 1}
train_data: [pairs.csv]
source_column: before
target_column: after
max_steps: 3
save_strategy: no
stages: [{roll_in: from_reference}, {roll_in: editing, max_steps: 2}]
"""


@pytest.fixture
def files(editcl, pairs):
    rows = [f"{row['source']},{row['target']}\n" for row in pairs]
    Path("pairs.csv").write_text("Before,After\n" + "".join(rows[4:]))
    Path("dev.csv").write_text("Before,After\n" + "".join(rows[:4]))
    Path("recipe.yaml").write_text(RECIPE)


def test_a_recipe_in_two_stages_with_flags_over_it(editcl, files):
    argv = ["train", "recipe.yaml", "--output-dir", "run", "--dev_data", "dev.csv", "--metrics", "word_f1"]
    assert editcl(*argv).status == 0
    steps = [json.loads(Path(run, "trainer_state.json").read_text())["global_step"] for run in ("run/stage-1", "run")]
    assert steps == [3, 2]
    assert {"eval_word_f1", "eval_copy_rate"} <= json.loads(Path("run/train_results.json").read_text()).keys()
    assert editcl("edit", "Ana left.", "--model", "run").out.strip()

    assert "holds another run" in editcl(*argv).err
    assert editcl(*argv, "--resume_from_checkpoint", "last").err.count("already trained") == 2


@pytest.mark.parametrize("targets", ["out.txt", ["out.txt"]])
def test_line_aligned_files_are_all_found_under_the_data_folder(tmp_path, targets):
    (tmp_path / "in.txt").write_text("Ana left early.\n")
    (tmp_path / "out.txt").write_text("Ana left.\n")
    spec = json.dumps({"path": "in.txt", "target_file": targets})
    train, _ = DataArguments(train_data=[spec], data_dir=str(tmp_path)).load(None)
    assert train[0]["target"] == "Ana left."


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("recipe.yaml", "--output_dir is needed"),
        ("missing.yaml --output_dir run", "missing.yaml"),
        ("recipe.yaml --output_dir run --speed 9", "--speed"),
        ("recipe.yaml --output_dir run --source_column text", "text"),
        ('recipe.yaml --output_dir run --model_settings {"depth":2}', "'depth'"),
        ("recipe.yaml --output_dir run --model .", "holds no EditCL model"),
        ("--output_dir run", "no training data"),
    ],
)
def test_a_mistake_gets_one_line(editcl, files, argv, message):
    run = editcl("train", *argv.split())
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert message in run.err


def test_tune_saves_settings_that_meet_the_limits(editcl, files):
    long = "The {}, which had already met several times this spring, finally decided to postpone the vote."
    rows = [f'"{long.format(who)}",The {who} postponed the vote.\n' for who in ("board", "council")]
    Path("long.csv").write_text("source,target\n" + "".join(rows))
    argv = ["tune", "--data", "long.csv", "--no-fluency", "--trials", "12"]
    assert "--output is needed" in editcl(*argv).err

    impossible = editcl(*argv, "--output", "never", "--limit", "length_ratio>=3")
    assert "no setting met the limit on length_ratio" in impossible.err and not Path("never").exists()

    report = json.loads(editcl(*argv, "--output", "tuned", "--limit", "length_ratio<=0.6").out)
    scores = json.loads(editcl("evaluate", "--data", "long.csv", "--model", "tuned", "--json").out)["scores"]["system"]
    assert scores["length_ratio"]["score"] == pytest.approx(report["scores"]["length_ratio"])
    assert scores["length_ratio"]["score"] <= 0.6
    assert Path("tuned/model.safetensors").stat().st_size < 45_000_000


def test_int8_leaves_a_whole_model_with_its_results(editcl, files):
    run = editcl("train", "recipe.yaml", "--dev_data", "dev.csv", "--int8", "true", "--output_dir", "run")
    assert run.status == 0, run.err
    assert json.loads(Path("run/config.json").read_text())["int8_on_disk"]
    assert "| `dev.csv` | `loss` |" in Path("run/README.md").read_text()
    assert editcl("edit", "Ana left.", "--model", "run").status == 0
