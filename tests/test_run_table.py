import json
from pathlib import Path

import pytest

TRAINING = Path(__file__).parents[1] / "training"
TINY = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "encoder_layers": 1, "decoder_layers": 1}


@pytest.fixture
def newsela(tmp_path):
    """Invented sentences in the layout of the paper's own files."""
    (tmp_path / "newsela").mkdir()
    for split, names in (("train", "Ana Ben Cleo Dev"), ("dev", "Eli Fay"), ("test", "Gus Hal Ida")):
        rows = [
            (f"<FOUR>\t{n} subsequently bought a boat.\n", f"{n} got {'a ' * len(n)}boat.\n") for n in names.split()
        ]
        for suffix, lines in zip(("src", "tgt"), zip(*rows, strict=True), strict=True):
            (tmp_path / "newsela" / f"{split}_en.{suffix}").write_text("".join(lines))
    return tmp_path


def test_from_a_newsela_folder_to_table_3_and_a_second_run_trains_nothing(newsela, monkeypatch):
    monkeypatch.syspath_prepend(TRAINING)
    import run_table

    out = newsela / "out"
    argv = [str(TRAINING / "tables/table3.yaml"), "--data_dir", str(newsela), "--output_dir", str(out)]
    argv += ["--model_settings", json.dumps(TINY), "--max_steps", "2", "--eval_steps", "2"]
    argv += ["--max_tokens_per_batch", "60"]
    run_table.main(argv)
    table = (out / "table.md").read_text()
    names = [line.split(" | ")[0][2:] for line in table.splitlines() if line.startswith("| ")][1:]
    assert names == ["Copy the input", "First 80% of words", "AR", "From Reference", "From Input", "Editing", "EditCL"]
    assert "target_grade=4" in json.loads((out / "seed-1/editcl/config.json").read_text())["control_tokens"]

    monkeypatch.delattr(run_table, "run_row")
    run_table.main(argv)
    assert (out / "table.md").read_text() == table
