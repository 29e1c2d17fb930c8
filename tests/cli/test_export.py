import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def model(tiny, tokenizer, editcl):
    tiny("warm").save_pretrained("model")
    tokenizer.save_pretrained("model")


def test_a_copy_or_the_folder_itself_gets_graphs_that_edit_uses(editcl, model, monkeypatch):
    monkeypatch.setenv("EDITCL_CACHE", "cache")
    assert editcl("export", "--model", "model", "--output", "copy", "--precision", "fp32").status == 0
    assert not Path("model/onnx").exists()
    assert editcl("export", "--model", "model").status == 0
    precisions = [json.loads(Path(name, "onnx/export.json").read_text())["precision"] for name in ("copy", "model")]
    assert precisions == ["fp32", "int8"]
    text = "Ana really left the harbour yesterday."
    runs = [editcl("edit", text, "--model", "copy", "--backend", backend) for backend in ("torch", "onnx", "auto")]
    assert len({run.out for run in runs}) == 1 and runs[0].out.strip() not in ("", text)
    assert not Path("cache").exists()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("export", "--output is needed"),
        ("export --output model", "is not empty"),
        ("export --model model --precision int4", "invalid choice"),
        ("edit a --backend tensorrt", "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line(editcl, model, capsys, argv, message):
    capsys.readouterr()
    run = editcl(*argv.split())
    assert (run.status, run.err.count("\n")) == (1, 1) and message in run.err


def test_editing_loads_no_training_code(model):
    script = (
        "import sys, editcl_hf.documents.editing; from editcl_hf.cli import main\n"
        "assert main(['edit', 'Ana left.', '--model', 'model', '--backend', 'auto']) == 0; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in loaded
    assert not {"datasets", "evaluate", "editcl_hf.imitation", "editcl_hf.metrics", "transformers.trainer"} & {*loaded}
