"""What release 110824b saved still loads, edits as it did, and resumes."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from transformers import AutoModel, pipeline

from editcl_hf import EditCLTrainer, EditCLTrainingArguments
from editcl_hf.saved.fingerprint import fingerprint

SAVED = Path(__file__).with_name("format_1")
CHECKPOINT = "run/checkpoint-3"
PINNED = json.loads((SAVED / "outputs.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("folder", ["warm", "paper", CHECKPOINT])
def test_every_weight_and_every_field_is_read(folder):
    model, report = AutoModel.from_pretrained(SAVED / folder, output_loading_info=True)
    assert not any(report.values())
    saved = json.loads((SAVED / folder / "config.json").read_text(encoding="utf-8"))
    fields = saved.keys() - {"auto_map", "custom_pipelines", "int8_on_disk", "transformers_version", "use_cache"}
    loaded = json.loads(model.config.to_json_string())
    assert {name: loaded[name] for name in fields} == {name: saved[name] for name in fields}


@pytest.mark.parametrize("case", PINNED["edits"], ids=lambda case: f"{case['model']} {case['options']}")
def test_the_edits_are_those_of_the_release(case):
    editor = pipeline("text-editing", model=str(SAVED / case["model"]), device="cpu")
    for found, pinned in zip(editor(PINNED["inputs"], **case["options"]), case["results"], strict=True):
        edits = [pytest.approx(edit, abs=1e-3) for edit in pinned["edits"]]
        assert {edit.pop("kind") for edit in found["edits"]} <= {"trim", "cut", "swap", "split"}
        assert {name: found[name] for name in found.keys() - {"fits"}} == pinned | {"edits": edits}


def test_the_fingerprint_is_the_one_in_the_releases_exports():
    assert fingerprint(AutoModel.from_pretrained(SAVED / "warm")) == "8a06626f71426375cd97cd3ace4cb461"


def test_a_checkpoint_resumes_to_the_losses_of_the_unbroken_run(tmp_path):
    run = PINNED["run"]
    shutil.copytree(SAVED / CHECKPOINT, tmp_path / CHECKPOINT)
    args = EditCLTrainingArguments(str(tmp_path / "run"), **run["arguments"])
    trainer = EditCLTrainer(str(tmp_path / CHECKPOINT), args, train_dataset=Dataset.from_list(run["pairs"]))
    trainer.train(resume_from_checkpoint=True)
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses == pytest.approx(run["losses"], rel=1e-4)


def test_the_pickled_arguments_open():
    args = torch.load(SAVED / CHECKPOINT / "training_args.bin", weights_only=False)
    assert isinstance(args, EditCLTrainingArguments)
    assert {name: getattr(args, name) for name in PINNED["run"]["arguments"]} == PINNED["run"]["arguments"]
