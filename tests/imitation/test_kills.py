import json
import sys
from pathlib import Path

import pytest
import torch
from forks import run_script

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded PyTorch"),
    pytest.mark.parametrize("processes", [1, 2]),
]


@pytest.fixture(scope="module")
def folder(tiny, tokenizer, pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kills")
    tiny("warm", dropout=0.1).save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    pairs.save_to_disk(folder / "pairs")
    run_script(Path(__file__).with_name("killed_runs.py"), folder)
    return folder


def test_each_attempt_starts_from_the_last_whole_checkpoint(folder, processes):
    starts = list(map(int, (folder / f"killed-{processes}.starts").read_text().split()))
    assert starts == [0, 0, 2, 4, 6, 8, 6, 12]


def test_the_run_ends_bit_for_bit_as_an_unbroken_one_and_its_patience_at_the_same_step(folder, processes):
    whole, killed = (folder / f"{name}-{processes}" for name in ("whole", "killed"))
    for run in (whole, killed):
        assert json.loads(run.with_suffix(".json").read_text()) == [processes, 12]
    assert (whole / "model.safetensors").read_bytes() == (killed / "model.safetensors").read_bytes()
    for rank in range(processes):
        last = [torch.load(run.with_suffix(f".step-12-{rank}")) for run in (whole, killed)]
        torch.testing.assert_close(*last, rtol=0, atol=0)
