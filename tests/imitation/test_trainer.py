import json
import logging
import shutil

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import AutoModel, TrainerCallback, pipeline

from editcl_hf import DEFAULT_MODEL, EditCLCollator, EditCLForTextEditing, EditCLTrainer, EditCLTrainingArguments
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.roll_in import RollIn

NO_NOISE = {"drop_probability": 0, "shuffle_probability": 0, "finished_share": 0.25, "curriculum_steps": 0}
NO_NOISE["clean_share"] = 0


@pytest.fixture
def make(tiny, tokenizer, pairs, tmp_path):
    def trainer(model="warm", folder="run", data=pairs, dev=None, hooks=None, **settings):
        defaults = {"max_steps": 4, "per_device_train_batch_size": 8, "save_strategy": "no", "disable_tqdm": True}
        defaults["fit_decoding"] = False
        args = EditCLTrainingArguments(str(tmp_path / folder), **defaults | settings)
        model = tiny(model) if isinstance(model, str) else model
        return EditCLTrainer(
            model, args, train_dataset=data, eval_dataset=dev, processing_class=tokenizer, **hooks or {}
        )

    return trainer


def same_weights(left, right, **tolerance):
    theirs = right.model.state_dict()
    for name, mine in left.model.state_dict().items():
        torch.testing.assert_close(mine, theirs[name], **tolerance or {"rtol": 0, "atol": 0}, msg=name)


@pytest.mark.parametrize("preset", ["paper", "warm"])
def test_a_tiny_model_learns_to_delete_insert_and_reorder(make, pairs, preset):
    trainer = make(
        preset, max_steps=220, learning_rate=4e-3, per_device_train_batch_size=16, warmup_steps=20, **NO_NOISE
    )
    trainer.train()
    trainer.save_model()
    results = pipeline("text-editing", model=trainer.args.output_dir)(list(pairs["source"]), guards=False)
    assert [result["edited_text"] for result in results] == list(pairs["target"])
    assert all(result["iterations"] == 1 and any("move" in edit for edit in result["edits"]) for result in results)


def test_the_logs(make, pairs):
    def compute_metrics(found):
        assert (found.inputs, found.label_ids) == (list(pairs["source"]), [[text] for text in pairs["target"]])
        return {"outputs": len(found.predictions)}

    hooks = {"compute_metrics": compute_metrics}
    trainer = make(dev=pairs, hooks=hooks, logging_steps=2, eval_strategy="epoch", curriculum_steps=8)
    trainer.train()
    first, _, dev, _ = trainer.state.log_history
    heads = first["reposition_loss"] + 0.7 * first["placeholder_loss"] + 0.15 * first["token_loss"]
    assert first["loss"] == pytest.approx(heads, rel=1e-4)
    assert first["competence"] == pytest.approx((2 * 0.99 / 8 + 0.01) ** 0.5)
    outputs = trainer.predict(pairs.remove_columns("target")).predictions
    assert dev["eval_copy_rate"] == 100 * sum(map(str.__eq__, outputs, pairs["source"])) / 32
    assert (dev["eval_outputs"], dev["epoch"]) == (32, 1)


def test_patience_starts_at_full_competence_and_the_best_model_is_kept(make, pairs):
    class Remember(TrainerCallback):
        def on_evaluate(self, args, state, control, model, **kwargs):
            weights.append(model.markers.weight.detach().clone())

    weights, scores = [], iter([5, 9, 4, 3, 2, 1, 0])
    hooks = {"compute_metrics": lambda found: {"quality": next(scores)}, "callbacks": [Remember()]}
    stopping = {
        "early_stopping_patience": 2,
        "eval_strategy": "steps",
        "eval_steps": 1,
        "metric_for_best_model": "quality",
    }
    trainer = make(dev=pairs.select(range(2)), hooks=hooks, max_steps=50, curriculum_steps=5, **stopping)
    trainer.train()
    assert trainer.state.global_step == 6
    assert torch.equal(trainer.model.markers.weight, weights[1]) and not torch.equal(weights[1], weights[-1])


@pytest.mark.parametrize(("preset", "roll_in"), [("warm", "editing"), ("paper", "from_input")])
def test_a_resumed_run_ends_as_an_unbroken_one(make, tiny, tmp_path, preset, roll_in):
    settings = {"max_steps": 9, "save_strategy": "steps", "save_steps": 3, "curriculum_steps": 6, "roll_in": roll_in}
    settings["use_cpu"] = True  # A GPU adds up gradients in no fixed order.
    whole = make(tiny(preset, dropout=0.1), "whole", **settings)
    whole.train()
    shutil.copytree(tmp_path / "whole", tmp_path / "cut")
    (tmp_path / "cut/checkpoint-9/trainer_state.json").write_text('{"global_st')
    for folder in ("cut", "whole"):
        resumed = make(tiny(preset, seed=1, dropout=0.1), folder, **settings)
        assert resumed.train(resume_from_checkpoint=True).global_step == 9
        same_weights(whole, resumed)


def test_one_seed_gives_one_result(make):
    first, again, other = (make(folder=str(i), seed=seed, use_cpu=True) for i, seed in enumerate([1, 1, 2]))
    first.train(), again.train(), other.train()
    same_weights(first, again)
    assert not torch.equal(first.model.markers.weight, other.model.markers.weight)


def test_accumulation_gives_the_gradient_of_one_large_batch(make):
    settings = {"max_steps": 2, "optim": "sgd", "learning_rate": 0.1, **NO_NOISE, "finished_share": 0}
    pairs = Dataset.from_list([{"source": "a b c d e " * n, "target": "c a t " * (n % 3 + 1)} for n in range(1, 9)])
    large = make(data=pairs, folder="large", **settings)
    small = make(
        data=pairs, per_device_train_batch_size=2, gradient_accumulation_steps=4, **settings | {"max_steps": 2}
    )
    large.train(), small.train()
    same_weights(large, small, rtol=1e-4, atol=1e-5)


def test_workers_and_activation_checkpointing_change_nothing(make):
    plain = make(max_steps=6, use_cpu=True)
    other = make(folder="other", max_steps=6, use_cpu=True, dataloader_num_workers=1, gradient_checkpointing=True)
    plain.train(), other.train()
    same_weights(plain, other, rtol=1e-5, atol=1e-6)


def test_a_users_own_roll_in_difficulty_and_competence(make):
    def roll_in(pairs, rng, learner):
        seen.update(pair.source[0].key for pair in pairs)
        return RollIn(Noise(0, 0, 0))(pairs, rng, learner)

    seen = set()
    hooks = {"roll_in": roll_in, "difficulty": lambda pair, row: row["source"] < "D", "competence": lambda step: 0.25}
    make(hooks=hooks).train()
    assert seen == {"dev"}


def test_tensorboard_gets_each_heads_loss_and_the_competence(make, pairs, tmp_path):
    trainer = make(dev=pairs.select(range(2)), report_to="tensorboard", logging_steps=2, eval_strategy="steps")
    trainer.train()
    events = EventAccumulator(str(next(tmp_path.rglob("events.out.*")))).Reload()
    for tag in ("train/token_loss", "train/competence", "eval/copy_rate"):
        key = tag.removeprefix("train/").replace("/", "_")
        logged = [entry[key] for entry in trainer.state.log_history if key in entry]
        assert logged and [event.value for event in events.Scalars(tag)] == pytest.approx(logged)


def test_a_lora_adapter_trains_alone_and_reloads_in_every_way(make, tiny, tokenizer, pairs, tmp_path):
    base = tiny("warm")
    base.config.add_control("mode", ["compress"])
    base.save_pretrained(tmp_path / "base", int8=True)
    tokenizer.save_pretrained(tmp_path / "base")

    def load():
        return EditCLForTextEditing.from_pretrained(tmp_path / "base")

    model = get_peft_model(load(), LoraConfig(r=4, target_modules="all-linear"))
    trainer = make(model, dev=pairs, max_steps=20, learning_rate=1e-2, save_strategy="steps", save_steps=10)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.8 * before
    trainer.save_model()
    folder, batch = trainer.args.output_dir, EditCLCollator(tokenizer, base.config)(list(pairs))
    wanted = model.cpu().eval()(**batch).loss.item()
    untrained = load()
    untrained.insertion_counts.copy_(model.insertion_counts)  # The adapter's own words, which are no weights.
    with model.disable_adapter():
        assert model(**batch).loss.item() == pytest.approx(untrained(**batch).loss.item()) != wanted
    editor = pipeline("text-editing", model=folder, device="cpu")
    merged = PeftModel.from_pretrained(load(), folder).merge_and_unload()
    for loaded in (editor.model, merged, *(way.from_pretrained(folder) for way in (AutoModel, EditCLForTextEditing))):
        assert loaded(**batch).loss.item() == pytest.approx(wanted, rel=1e-4)
    assert [result["edited_text"] for result in editor(list(pairs["source"]))] == trainer.predict(pairs).predictions


def test_controls_and_drafts_are_learned_and_saved(make, tmp_path):
    rows = [
        {"source": f"{name} left.", "draft": f"{name} found school garden.", "tone": tone, "target": f"{name} {end}."}
        for name in ("Ana", "Ben")
        for tone, end in (("plain", "found school"), ("green", "found garden"))
    ]
    trainer = make(data=Dataset.from_list(rows), control_columns=["tone"], max_steps=80, learning_rate=4e-3, **NO_NOISE)
    trainer.train()
    trainer.save_model()
    editor = pipeline("text-editing", model=trainer.args.output_dir)
    inputs = [{"text": row["source"], "draft": row["draft"], "controls": {"tone": row["tone"]}} for row in rows]
    results = editor(inputs)
    assert [result["edited_text"] for result in results] == [row["target"] for row in rows]
    assert [rows[0]["draft"][edit["start"] : edit["end"]] for edit in results[0]["edits"]] == [" garden"]
    with pytest.raises(ValueError, match="unknown tone 'loud': this model has plain, green"):
        editor("Ana left.", controls={"tone": "loud"})


def test_unusable_pairs_are_counted(make, caplog):
    rows = [("a b", "a b"), ("", "a"), ("a", None), ("a " * 200, "a")]
    with caplog.at_level(logging.WARNING):
        trainer = make(data=Dataset.from_list([{"source": source, "target": target} for source, target in rows]))
    assert "2 of the 4 pairs in the training set: they are empty" in caplog.text
    assert "1 of the 4 pairs in the training set: they are longer than 160" in caplog.text
    assert trainer.train().global_step == 4


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoints(make, tmp_path):
    class Poison(TrainerCallback):
        def on_save(self, args, state, control, model, **kwargs):
            model.markers.weight.data.fill_(torch.nan)

    with pytest.raises(FloatingPointError, match="not finite at step 3"):
        make(save_strategy="steps", save_steps=2, hooks={"callbacks": [Poison()]}).train()
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["checkpoint-2"]


def test_weights_that_are_not_finite_never_replace_a_checkpoint(make, tmp_path):
    class Poison(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, model, **kwargs):
            if state.global_step == 3:
                model.markers.weight.grad.fill_(torch.nan)

    with pytest.raises(FloatingPointError, match="a weight is not finite at step 4"):
        make(save_strategy="steps", save_steps=2, save_total_limit=1, hooks={"callbacks": [Poison()]}).train()
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["checkpoint-2"]


def test_another_runs_folder_is_refused(make):
    make(save_strategy="steps", save_steps=4).train()
    with pytest.raises(FileExistsError, match="holds another run"):
        make().train()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label_smoothing_factor": 0.1}, "label_smoothing_factor"),
        ({"roll_in": "teacher"}, "unknown roll_in 'teacher'"),
        ({"early_stopping_patience": 3}, "needs a dev set"),
        ({"control_columns": ["tone"]}, "no column 'tone'"),
        ({"data": Dataset.from_dict({"source": ["a"], "target": [7]})}, "row 0 .* has 7 as its target"),
    ],
)
def test_bad_arguments_are_refused_by_name(make, settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings)


def test_the_bundled_model_can_be_fine_tuned(pairs, tmp_path):
    args = EditCLTrainingArguments(str(tmp_path), max_steps=8, per_device_train_batch_size=8, save_strategy="no")
    trainer = EditCLTrainer(DEFAULT_MODEL, args, train_dataset=pairs, eval_dataset=pairs)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before / 2
    trainer.save_model()
    assert json.loads((tmp_path / "config.json").read_text())["int8_on_disk"] is False
    assert pipeline("text-editing", model=str(tmp_path)).config.modes == ["custom", "compress", "headline", "simplify"]


@pytest.mark.parametrize("preset", ["paper", "warm"])
def test_bf16_training_starts_from_the_loss_of_float32(make, pairs, preset):
    settings = {"max_steps": 1, "roll_in": "from_input", "use_cpu": not torch.cuda.is_available(), "dev": pairs}
    full, half = make(preset, **settings), make(preset, bf16=True, **settings)
    loss = full.train().training_loss
    assert loss != half.train().training_loss == pytest.approx(loss, rel=0.1)
    dev_loss = full.evaluate()["eval_loss"]
    assert dev_loss != half.evaluate()["eval_loss"] == pytest.approx(dev_loss, rel=0.05)


def test_a_dev_set_is_surveyed_once_and_another_afresh(make, caplog):
    dev = Dataset.from_dict({"source": ["a b", "a"], "target": ["a", ""]})
    trainer = make(dev=dev)
    loss = trainer.evaluate()["eval_loss"]
    assert trainer.evaluate()["eval_loss"] == loss
    assert caplog.text.count("1 of the 2 pairs in the evaluation set") == 1
    assert trainer.evaluate(dev.select([1, 0]))["eval_loss"] == loss
