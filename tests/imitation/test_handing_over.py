"""Pairs train the three heads of a model that has a scorer, and the modes that they do not train stay as they were."""

import shutil

import pytest
import torch
from transformers import AutoModel

from editcl_hf import EditCLCollator


@pytest.fixture
def headlines(pairs):
    return pairs.add_column("mode", ["headline"] * len(pairs))


def searches(model):
    return {mode: model.config.decoding_for(mode).search for mode in model.config.modes}


HANDED = {"compress": "scored", "headline": "chain", "simplify": "scored"}


@pytest.mark.parametrize("frozen", [-1, 0, 1])
def test_the_other_modes_keep_their_scores(make_trainer, tiny_scorer, headlines, scores_of, tmp_path, frozen):
    model = tiny_scorer(backbone_dropout=0.1)
    before, weight = scores_of(model), model.encoder.final_layer_norm.weight.clone()
    trainer = make_trainer(model, headlines, frozen_encoder_layers=frozen, weight_decay=0.1)
    trainer.train()
    trainer.save_model()
    assert not torch.equal(weight, model.encoder.final_layer_norm.weight)
    loaded, report = AutoModel.from_pretrained(tmp_path / "run", output_loading_info=True)
    assert not any(report.values())
    assert searches(loaded) == HANDED
    assert scores_of(model.eval()) == scores_of(loaded) == before

    again = make_trainer(loaded, headlines, "again", frozen_encoder_layers=frozen)
    again.train()
    assert scores_of(loaded.eval()) == before


def test_int8_keeps_the_scores_of_an_int8_start(make_trainer, tiny_scorer, headlines, scores_of, tmp_path):
    tiny_scorer().save_pretrained(tmp_path / "start", int8=True)
    trainer = make_trainer(tmp_path / "start", headlines)
    trainer.train()
    trainer.model.save_pretrained(tmp_path / "end", int8=True)
    start, end = (AutoModel.from_pretrained(tmp_path / name) for name in ("start", "end"))
    assert scores_of(end) == scores_of(start)


def test_no_copy_is_kept_of_a_frozen_encoder_or_for_no_mode(make_trainer, tiny_scorer, pairs, headlines, scores_of):
    trainer = make_trainer(tiny_scorer(), headlines, frozen_encoder_layers=2)
    trainer.train()
    assert scores_of(trainer.model.eval()) == scores_of(tiny_scorer())
    every_mode = pairs.select(range(3)).add_column("mode", list(HANDED))
    for model in (trainer.model, make_trainer(tiny_scorer(), every_mode).model):
        assert not any(name.startswith("scorer_encoder") for name in model.state_dict())


def test_a_resumed_run_ends_as_an_unbroken_one(make_trainer, tiny_scorer, headlines, tmp_path):
    settings = {"max_steps": 4, "save_strategy": "steps", "save_steps": 2}
    whole = make_trainer(tiny_scorer(backbone_dropout=0.1), headlines, "whole", **settings)
    whole.train()
    for name, start in (("first", tiny_scorer(backbone_dropout=0.1)), ("saved", tmp_path / "whole/checkpoint-2")):
        shutil.copytree(tmp_path / "whole/checkpoint-2", tmp_path / name / "checkpoint-2")
        resumed = make_trainer(start, headlines, name, **settings)
        resumed.train(resume_from_checkpoint=True)
        torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("training", [True, False])
def test_a_users_own_loop(tiny_scorer, tokenizer, headlines, scores_of, training):
    model = tiny_scorer()
    before, optimizer = scores_of(model), torch.optim.AdamW(model.parameters(), 1e-2)
    batch = EditCLCollator(tokenizer, model.config)(list(headlines)[:4])
    first = model(**batch).loss.item()
    assert set(searches(model).values()) == {"scored"}  # A loss that is only looked at teaches nothing.
    model.train(training)
    for _ in range(3):
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    assert model.eval()(**batch).loss < first
    assert (searches(model), scores_of(model)) == (HANDED, before)


def test_marks_take_a_mode_back_and_train_over_the_copy(make_trainer, tiny_scorer, headlines, marked, scores_of):
    handed = make_trainer(tiny_scorer(), headlines)
    handed.train()
    runs = [make_trainer(model, marked) for model in (handed.model, tiny_scorer())]
    for run in runs:
        run.train()
    assert set(searches(handed.model).values()) == {"scored"}
    assert scores_of(runs[0].model.eval()) == scores_of(runs[1].model.eval())
