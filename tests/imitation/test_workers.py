import pickle
from multiprocessing.reduction import ForkingPickler

import pytest
import torch
from transformers import TrainerCallback

from editcl_hf import EditCLCollator, EditCLTrainingArguments
from editcl_hf.imitation.batches import collate
from editcl_hf.imitation.curriculum import CurriculumSampler

LASTING = {"dataloader_num_workers": 1, "dataloader_persistent_workers": True}
LIVE = {"roll_in": "from_reference", "roll_in_in_workers": True, "dataloader_num_workers": 1}


def test_lasting_workers_read_across_epochs_and_change_nothing(make_trainer, tiny, pairs, monkeypatch):
    class CountEpochs(TrainerCallback):
        def on_epoch_end(self, args, state, control, **kwargs):
            ends.append(state.global_step)

    settings = {"max_steps": 10, "curriculum_steps": 6, "save_strategy": "steps", "save_steps": 3}
    plain = make_trainer(tiny("paper"), pairs, "plain", **settings)
    plain.train()
    ends, starts, start = [], [], CurriculumSampler.__iter__
    monkeypatch.setattr(CurriculumSampler, "__iter__", lambda self: starts.append(self.epoch) or start(self))
    lasting = make_trainer(tiny("paper"), pairs, "lasting", **settings, **LASTING)
    lasting.add_callback(CountEpochs())
    lasting.train()
    assert (ends, set(starts)) == ([4, 8, 10], {0})
    assert len(list(lasting.get_train_dataloader())) == 4
    resumed = make_trainer(tiny("paper", seed=1), pairs, "lasting", **settings, **LASTING)
    resumed.train(f"{lasting.args.output_dir}/checkpoint-3")
    for trainer in (lasting, resumed):
        torch.testing.assert_close(trainer.model.state_dict(), plain.model.state_dict(), rtol=0, atol=0)


def test_an_epoch_does_not_replay_those_before_it(make_trainer, tiny, pairs, monkeypatch):
    streams, stream = [], CurriculumSampler.stream
    monkeypatch.setattr(CurriculumSampler, "stream", lambda self: streams.append(self.epoch) or stream(self))
    make_trainer(tiny("paper"), pairs, max_steps=10).train()
    assert streams == [0]


@pytest.mark.parametrize("preset", ["paper", "warm"])
def test_a_worker_rolls_in_with_the_latest_weights(make_trainer, tiny, pairs, preset):
    trainer = make_trainer(tiny(preset), pairs, drop_probability=1, max_drop=1, **LIVE)
    loader = trainer.get_train_dataloader()
    sent, draws = pickle.loads(ForkingPickler.dumps(loader.dataset)), next(iter(loader.batch_sampler))
    before = sent.__getitems__(draws)
    trainer.model.load_state_dict(dict(tiny(preset, seed=1).named_parameters()), strict=False)
    after = sent.__getitems__(draws)
    torch.testing.assert_close(after, collate(trainer.data_collator, sent.read(draws), draws[0].seed))
    assert after["state_pieces"].tolist() != before["state_pieces"].tolist()


def test_a_run_whose_workers_ask_the_model(make_trainer, tiny, pairs, monkeypatch):
    trainer = make_trainer(tiny("paper"), pairs, max_steps=6, bf16=True, **LIVE | LASTING)
    monkeypatch.delattr(EditCLCollator, "tensors")  # In this process only.
    assert trainer.train().global_step == 6


def test_what_workers_cannot_do_is_refused(make_trainer, tiny, pairs):
    with pytest.raises(ValueError, match="needs dataloader_num_workers"):
        EditCLTrainingArguments("unused", roll_in_in_workers=True)
    peft = pytest.importorskip("peft")
    adapted = peft.get_peft_model(tiny("warm"), peft.LoraConfig(target_modules=["up"]))
    with pytest.raises(ValueError, match="neither an adapter"):
        make_trainer(adapted, pairs, **LIVE).train()
