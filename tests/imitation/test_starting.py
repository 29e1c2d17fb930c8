"""Building a Trainer changes nothing. Training changes the model once, and resumes only on the same data."""

import copy

import pytest
import torch
from datasets import Dataset, concatenate_datasets
from peft import LoraConfig, get_peft_model


def all_of(model):
    weights = {name: tensor.tolist() for name, tensor in model.state_dict().items()}
    return weights, [weight.requires_grad for weight in model.parameters()], copy.deepcopy(model.config.to_dict())


@pytest.fixture
def toned(pairs):
    return pairs.select(range(8)).add_column("mode", ["reorder"] * 8).add_column("tone", ["plain", "stiff"] * 4)


@pytest.mark.parametrize("kind", ["pairs", "marks"])
def test_building_and_evaluating_change_nothing(make_trainer, tiny, tiny_scorer, toned, marked, kind):
    model = tiny_scorer() if kind == "pairs" else tiny("warm")
    before = all_of(model)
    trainer = make_trainer(model, toned, control_columns=["tone"]) if kind == "pairs" else make_trainer(model, marked)
    assert trainer.evaluate(toned.select([0]) if kind == "pairs" else toned.select([0]).remove_columns("mode"))
    assert all_of(model) == before
    trainer.train()
    assert all(now != then for now, then in zip(all_of(model), before, strict=True))


@pytest.mark.parametrize("adapted", [False, True])
def test_the_insertions_are_counted_once(make_trainer, tiny, pairs, adapted):
    model = get_peft_model(tiny("warm"), LoraConfig(target_modules=["q"])) if adapted else tiny("warm")
    trainer = make_trainer(model, pairs, max_steps=1)
    wanted = trainer.model.insertion_counts + torch.from_numpy(trainer.plan.found.insertion_counts)
    assert wanted.sum() > trainer.model.insertion_counts.sum()
    trainer.create_optimizer(), trainer.get_train_dataloader(), trainer.train()
    trainer.args.save_strategy = "epoch"
    trainer.train()
    assert torch.equal(model.insertion_counts, wanted)
    make_trainer(model, pairs, max_steps=2).train(resume_from_checkpoint=True)
    assert torch.equal(model.insertion_counts, wanted)


@pytest.mark.parametrize("kind", ["pairs", "marks"])
def test_an_optimizer_made_beforehand_trains_what_the_trainers_own_would(make_trainer, tiny, pairs, marked, kind):
    own, usual = (
        make_trainer(tiny("warm"), pairs if kind == "pairs" else marked, max_steps=1, optim="sgd", **settings)
        for settings in ({}, {"new_layers_lr_factor": 1})
    )
    own.optimizer = torch.optim.SGD(own.model.parameters(), 1e-2)
    own.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(own.optimizer, lambda step: 1)
    for trainer in (own, usual):
        torch.manual_seed(0)
        trainer.train()
    torch.testing.assert_close(own.model.state_dict(), usual.model.state_dict())


def test_a_writer_takes_the_encoders_learning_rate(make_trainer, tiny, pairs):
    model = tiny("warm")
    model.writer = torch.nn.Linear(2, 2)
    groups = make_trainer(model, pairs).create_optimizer().param_groups
    rates = {weight: group["lr"] for group in groups for weight in group["params"]}
    assert rates[model.writer.weight] == rates[model.encoder.final_layer_norm.weight] == 1e-2
    assert rates[model.markers.weight] == 2e-2


def test_resuming_on_other_data_is_refused_before_anything_changes(make_trainer, tiny, pairs):
    make_trainer(tiny("warm"), pairs, max_steps=1, save_strategy="epoch").train()
    others = {
        "it had 32 rows, and this has 31": pairs.select(range(31)),
        "order of rows: source, target": pairs.shuffle(0),
        "order of rows: mode": pairs.add_column("mode", ["headline"] * 32),
    }
    model = tiny("warm")
    before = all_of(model)
    for cause, other in others.items():
        with pytest.raises(ValueError, match=f"checkpoint-1 was trained on other data .*{cause}"):
            make_trainer(model, other).train(resume_from_checkpoint=True)
    assert all_of(model) == before
    rebuilt = concatenate_datasets([Dataset.from_dict(pairs[:5]), Dataset.from_dict(pairs[5:])])
    rebuilt = rebuilt.add_column("note", list(range(32))).add_column("draft", [None] * 32)
    assert make_trainer(model, rebuilt, max_steps=2).train(resume_from_checkpoint=True).global_step == 2
