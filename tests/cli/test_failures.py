"""A run that is cut short says why in one line, and leaves nothing behind."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from editcl_hf.data import output


@contextmanager
def little_room():
    """Writing fails as on a full disk, in the middle of a file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("writer", ["torch", "safetensors", "tokenizers", "python"])
def test_training_without_room_gets_one_line(editcl, monkeypatch, tokenizer, writer):
    def train(*_):
        with little_room():
            {
                "torch": lambda: torch.save(torch.zeros(9999), "file"),
                "safetensors": lambda: save_file({"weight": torch.zeros(9999)}, "file"),
                "tokenizers": lambda: tokenizer.backend_tokenizer.save("file"),
                "python": lambda: Path("file").write_bytes(bytes(9999)),
            }[writer]()

    monkeypatch.setattr("editcl_hf.cli.train.main", train)
    run = editcl("train")
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert run.err.startswith("editcl train: could not write") and "make room" in run.err


@pytest.mark.parametrize("allocate", [bytearray, torch.empty])
def test_running_out_of_memory_gets_one_line(editcl, monkeypatch, allocate):
    monkeypatch.setattr("editcl_hf.cli.edit.load_quickest", lambda *_: allocate(2**60))
    run = editcl("edit", "text", "--output", "out.txt")
    assert (run.status, run.err.count("\n"), os.listdir()) == (1, 1, [])
    assert "ran out of memory" in run.err


def test_a_bug_keeps_its_traceback(editcl, monkeypatch):
    monkeypatch.setattr("editcl_hf.cli.edit.load_quickest", lambda *_: torch.zeros(2) @ torch.zeros(3))
    with pytest.raises(RuntimeError):
        editcl("edit", "text")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_partial_file(tmp_path, number):
    (tmp_path / "out").write_text("old")
    script = (
        f"import runpy, signal; signal.signal({int(number)}, signal.SIG_DFL)\n"
        f"with runpy.run_path({output.__file__!r})['open_output']('out') as stream:\n"
        f"    stream.write(b'new'); signal.raise_signal({int(number)})"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -number
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize("argv", ["tune --data none.csv", "tune --data none.csv --output new", "export --output new"])
def test_an_adapter_is_refused_before_any_work(editcl, argv):
    Path("lora").mkdir()
    Path("lora/adapter_config.json").write_text('{"base_model_name_or_path": "base"}')
    run = editcl(*argv.split(), "--model", "lora")
    assert (run.status, os.listdir()) == (1, ["lora"])
    assert "lora holds an adapter" in run.err


@pytest.mark.parametrize(
    ("argv", "file"),
    [
        ("--data e.src --references e.ref", "e.ref"),
        ("--data e.src --references e.ref", "hard.link"),
        ("--data e.src --references e.ref", "soft.link"),
        ("--data e.src --references e.src --drafts e.ref", "e.ref"),
        ("--data msr:. --split dev", "valid.tgt"),
        ("--data asset:.", "asset.test.simp.3"),
        ("--data set", "set/data/test-00000.jsonl"),
        ("--data e.src --model set", "set/config.json"),
    ],
)
def test_outputs_are_saved_over_no_input(editcl, argv, file):
    Path("set/data").mkdir(parents=True)
    for name in {"e.src", "e.ref", file} - {"hard.link", "soft.link"}:
        Path(name).write_text("a cat\n")
    os.link("e.ref", "hard.link")
    os.symlink("e.ref", "soft.link")
    assert "would overwrite" in editcl("evaluate", *argv.split(), "--save-outputs", file).err
    assert Path(file).read_text() == "a cat\n"
