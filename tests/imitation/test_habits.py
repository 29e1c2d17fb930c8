"""What users of Transformers' own Trainer expect of this one."""

import pickle
import shutil

import optuna
import pytest
import torch
from datasets import IterableDataset
from transformers import DataCollatorForSeq2Seq

from editcl_hf import EditCLCollator, EditCLTrainer, EditCLTrainingArguments
from editcl_hf.imitation import streams


@pytest.fixture
def make(tiny, tokenizer, pairs, tmp_path):
    def trainer(folder="run", hooks=None, data=pairs, **settings):
        defaults = {"max_steps": 2, "per_device_train_batch_size": 4, "save_strategy": "no", "fit_decoding": False}
        args = EditCLTrainingArguments(str(tmp_path / folder), use_cpu=True, disable_tqdm=True, **defaults | settings)
        hooks = {"eval_dataset": pairs.select(range(2))} | (hooks or {})
        model = None if "model_init" in hooks else tiny("warm")
        return EditCLTrainer(model, args, train_dataset=data, processing_class=tokenizer, **hooks)

    return trainer


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 10)


def test_a_search_finds_the_better_rate_and_a_last_run_repeats_it(make, tiny, tmp_path):
    def space(trial):
        return {"learning_rate": trial.suggest_categorical("learning_rate", rates)}

    rates, hooks = [1e-9, 1e-3], {"model_init": lambda: tiny("warm")}
    trainer = make(hooks=hooks, save_strategy="epoch", eval_strategy="epoch", logging_steps=1)
    grid = optuna.samplers.GridSampler({"learning_rate": rates}, seed=0)
    best = trainer.hyperparameter_search(space, n_trials=2, backend="optuna", sampler=grid)
    assert best.hyperparameters == {"learning_rate": 1e-3}
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["run-0", "run-1"]
    trainer.args.learning_rate = 1e-3
    trainer.train()
    assert trainer.evaluate()["eval_loss"] == pytest.approx(best.objective)


def test_a_collator_of_ones_own_makes_every_batch(make, tiny, tokenizer, pairs):
    def wrapped(rows):
        sizes.append(len(rows))
        return other(rows)

    sizes, other = [], EditCLCollator(tokenizer, tiny("warm").config)
    trainer = make(hooks={"data_collator": wrapped})
    trainer.train(), trainer.evaluate()
    assert sizes[:2] == [4, 4] and sizes[-1] == 2
    # One that was made for another copy of the model learns this one's new mode.
    data = pairs.add_column("mode", ["reorder"] * len(pairs))
    own, usual = make(data=data, hooks={"data_collator": other}), make(data=data)
    assert own.train().training_loss == usual.train().training_loss and own.data_collator is other
    for wrong in (DataCollatorForSeq2Seq(tokenizer), lambda rows: {"input_ids": torch.ones(1, 1)}):
        with pytest.raises(ValueError, match="data_collator gets rows of raw text"):
            make(hooks={"data_collator": wrong}).train()


def test_options_hold_for_one_call_and_stay_off_the_card(make, pairs, tmp_path):
    trainer, dev = make(predict_with_generate=True), pairs.select(range(2))
    usual = trainer.predict(dev).predictions
    assert trainer.predict(dev, min_score=1).predictions == list(dev["source"]) != usual
    assert trainer.evaluate({"some": dev}, min_score=1)["eval_some_copy_rate"] == 100
    assert trainer.predict(dev.to_iterable_dataset(), num_beams=1).predictions == usual
    assert trainer.predict(dev, min_score=1, max_length=1).predictions == ["Ana", "Ana"]
    trainer.create_model_card()
    assert "copy_rate" not in (tmp_path / "run/README.md").read_text()
    with pytest.raises(ValueError, match="unknown option 'colour'"):
        trainer.evaluate(colour=1)
    assert "eval_copy_rate" not in make(predict_with_generate=False).evaluate()


def test_a_stream_trains_in_its_own_order_and_resumes(make, pairs, tmp_path, caplog):
    def rows():
        yield from ({**row, "weight": 2 if i == 1 else 1} for i, row in enumerate(pairs.select(range(6))))
        yield {"source": "", "target": "a", "weight": 1}

    settings = {"data": IterableDataset.from_generator(rows), "max_steps": 3, "save_strategy": "steps", "save_steps": 2}
    whole = make("whole", **settings)
    assert "without the curriculum" in caplog.text
    whole.train()
    drawn = [[list(pairs["source"]).index(draw.row["source"]) for draw in batch] for batch in whole.sampler]
    assert drawn == [[0, 1, 1, 2], [3, 4, 5, 0], [1, 1, 2, 3]]
    shutil.copytree(tmp_path / "whole/checkpoint-2", tmp_path / "cut/checkpoint-2")
    resumed = make("cut", **settings)
    resumed.train(resume_from_checkpoint=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_what_a_stream_cannot_do_is_refused(make, pairs, marked):
    late = pairs.add_column("mode", ["early"] * 10 + ["late"] * 22).to_iterable_dataset()
    with pytest.raises(ValueError, match="unknown mode 'late'.* must be in the first 10 rows"):
        make(data=late, max_steps=4).train()
    with pytest.raises(ValueError, match="marked sentences cannot be streamed"):
        make(data=marked.to_iterable_dataset())


def test_neftune_noises_training_and_not_evaluation(make):
    plain, noised = (make(max_steps=1, learning_rate=0, neftune_noise_alpha=alpha) for alpha in (None, 50))
    assert plain.train().training_loss != noised.train().training_loss
    assert plain.evaluate()["eval_loss"] == noised.evaluate()["eval_loss"]


def test_a_full_evaluation_in_bf16_leaves_the_weights_whole(make):
    full, half = make(), make(bf16_full_eval=True)
    loss = full.evaluate()["eval_loss"]
    assert loss != half.evaluate()["eval_loss"] == pytest.approx(loss, rel=0.05)
    torch.testing.assert_close(half.model.state_dict(), full.model.state_dict(), rtol=0, atol=0)


def test_workers_can_be_spawned_and_are_sent_no_model(make):
    loader = make(dataloader_num_workers=1, dataloader_multiprocessing_context="spawn").get_train_dataloader()
    assert loader.multiprocessing_context.get_start_method() == "spawn"
    sent, draws = pickle.loads(pickle.dumps(loader.dataset)), next(iter(loader.batch_sampler))
    assert sent.collator.learner is None
    torch.testing.assert_close(sent.__getitems__(draws), loader.dataset.__getitems__(draws))


def test_batched_metrics_get_one_last_batch(make):
    hooks = {"compute_metrics": lambda found, compute_result: {"rows": len(found.inputs) * compute_result}}
    assert make(hooks=hooks, batch_eval_metrics=True).evaluate()["eval_rows"] == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fsdp", True),
        ("deepspeed", "zero.json"),
        ("generation_num_beams", 4),
        ("use_liger_kernel", True),
        ("include_for_metrics", ["loss"]),
        ("accelerator_config", {"split_batches": True}),
    ],
)
def test_what_is_not_supported_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        EditCLTrainingArguments(**{name: value})


def test_what_has_no_effect_is_named(caplog):
    EditCLTrainingArguments()
    assert "no effect" not in caplog.text
    EditCLTrainingArguments(train_sampling_strategy="sequential")
    assert "train_sampling_strategy has no effect" in caplog.text
