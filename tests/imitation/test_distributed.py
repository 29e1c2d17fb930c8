import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from ports import free_port


@pytest.fixture(scope="module", params=["pairs", "marks"])
def runs(request, tiny, tiny_scorer, tokenizer, pairs, marked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    model, data = (tiny("warm"), pairs) if request.param == "pairs" else (tiny_scorer(), marked)
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    data.save_to_disk(folder / "data")
    script = str(Path(__file__).with_name("two_processes.py"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    port = free_port()
    torchrun = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={port}"]
    for name, launcher in (("one", []), ("two", torchrun)):
        command = [sys.executable, *launcher, script, str(folder), name]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert run.returncode == 0, run.stderr[-3000:]
    return {file.stem: torch.load(file) for file in folder.glob("*.pt")}


def test_ranks_share_out_the_batches_of_one_process(runs):
    assert [runs[name]["world_size"] for name in ("one-0", "two-0", "two-1")] == [1, 2, 2]
    assert runs["one-0"]["batches"][::2] == runs["two-0"]["batches"] != runs["two-1"]["batches"]
    assert runs["one-0"]["batches"][1::2] == runs["two-1"]["batches"]


def test_two_processes_match_the_loss_and_gradient_of_one(runs):
    assert runs["two-0"]["losses"] == pytest.approx(runs["one-0"]["losses"], rel=1e-4)
    torch.testing.assert_close(runs["two-0"]["gradients"], runs["one-0"]["gradients"], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("other", ["two-1", "two-resumed-0", "two-resumed-1"])
def test_ranks_and_resumed_runs_end_with_the_same_weights(runs, other):
    torch.testing.assert_close(runs["two-0"]["weights"], runs[other]["weights"], rtol=0, atol=0)


def test_each_example_is_evaluated_once(runs):
    assert len(runs["two-0"]["outputs"]) == 11
    assert runs["two-0"]["outputs"] == runs["two-1"]["outputs"] == runs["one-0"]["outputs"]
    assert runs["two-0"]["dev_loss"] == pytest.approx(runs["one-0"]["dev_loss"], rel=1e-4)
