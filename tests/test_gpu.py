"""What only a GPU can show. The rest of the suite also uses one where Transformers would."""

import pytest
import torch
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL, EditCLTrainer, EditCLTrainingArguments, apply_edits

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

REQUESTS = [{}, {"ratio": 0.6}, {"mode": "headline"}, {"mode": "simplify"}, {"search": "chain"}]


@pytest.fixture(scope="module")
def on_cpu(varied):
    editor = pipeline("text-editing", model=DEFAULT_MODEL, device="cpu")
    return [result for options in REQUESTS for result in editor(varied, **options)]


@pytest.mark.parametrize(("dtype", "least_alike"), [("float32", 0.99), ("float16", 0.9), ("bfloat16", 0.8)])
def test_the_default_model_edits_as_on_a_cpu(varied, on_cpu, dtype, least_alike):
    editor = pipeline("text-editing", model=DEFAULT_MODEL, device="cuda", dtype=dtype)
    results = [result for options in REQUESTS for result in editor(varied, **options)]
    for text, result in zip(varied * len(REQUESTS), results, strict=True):
        assert apply_edits(text, result["edits"]) == result["edited_text"]
    alike = sum(ours["edited_text"] == theirs["edited_text"] for ours, theirs in zip(results, on_cpu, strict=True))
    assert alike / len(results) >= least_alike


@pytest.mark.parametrize("data", ["pairs", "marked"])
@pytest.mark.parametrize("precision", [{}, {"bf16": True, "bf16_full_eval": True}, {"fp16": True}])
def test_fine_tuning_lowers_the_loss(request, tmp_path, data, precision):
    rows = request.getfixturevalue(data)
    settings = {"max_steps": 12, "save_strategy": "no", "fit_trials": 2, "disable_tqdm": True} | precision
    args = EditCLTrainingArguments(str(tmp_path), **settings)
    trainer = EditCLTrainer(DEFAULT_MODEL, args, train_dataset=rows, eval_dataset=rows)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.model.device.type == "cuda" and trainer.evaluate()["eval_loss"] < before


def test_an_evaluation_in_float16(tmp_path, pairs):
    def loss(**settings):
        args = EditCLTrainingArguments(str(tmp_path), **settings)
        return EditCLTrainer(DEFAULT_MODEL, args, eval_dataset=pairs).evaluate()["eval_loss"]

    assert loss(fp16_full_eval=True) == pytest.approx(loss(), rel=0.02)


@pytest.mark.parametrize("preset", ["paper", "warm"])
def test_workers_share_the_weights_on_the_card(tiny, tokenizer, pairs, tmp_path, preset):
    settings = {"roll_in": "from_input", "roll_in_in_workers": True, "dataloader_num_workers": 1, "bf16": True}
    args = EditCLTrainingArguments(str(tmp_path), max_steps=8, dataloader_persistent_workers=True, **settings)
    trainer = EditCLTrainer(tiny(preset), args, train_dataset=pairs, processing_class=tokenizer)
    assert trainer.train().global_step == 8
