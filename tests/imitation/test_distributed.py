import sys
from pathlib import Path

import pytest
import torch
from forks import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded PyTorch")


@pytest.fixture(scope="module")
def folder(tiny, tiny_scorer, tokenizer, pairs, marked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for kind, model, data in (("pairs", tiny("warm"), pairs), ("marks", tiny_scorer(), marked)):
        model.save_pretrained(folder / kind / "model")
        tokenizer.save_pretrained(folder / kind / "model")
        data.save_to_disk(folder / kind / "data")
    run_script(Path(__file__).with_name("two_processes.py"), folder)
    return folder


@pytest.fixture(scope="module", params=["pairs", "marks"])
def runs(request, folder):
    return {file.stem: torch.load(file) for file in (folder / request.param).glob("*.pt")}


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


def test_every_process_takes_the_decoding_that_the_first_one_fitted(folder):
    assert [torch.load(folder / f"pairs/two-{rank}.pt")["bias"] for rank in (0, 1)] == [0.5, 0.5]


def test_ranks_share_out_a_stream_too(folder):
    one, *two = (torch.load(folder / f"pairs/{name}.pt") for name in ("one-stream-0", "two-stream-0", "two-stream-1"))
    assert [one["batches"][::2], one["batches"][1::2]] == [run["batches"] for run in two]
    torch.testing.assert_close(two[0]["weights"], two[1]["weights"], rtol=0, atol=0)
