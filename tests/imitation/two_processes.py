"""What each process of test_distributed.py runs. One process does the same work by accumulation."""

import os
import sys

import torch
from datasets import load_from_disk
from forks import fork
from transformers import TrainerCallback

from editcl_hf import EditCLTrainer, EditCLTrainingArguments
from editcl_hf.imitation import finishing, streams


class Recording(EditCLTrainer):
    def compute_loss(self, model, inputs, **kwargs):
        batches.append(inputs.get("state_pieces", inputs["input_ids"]).tolist())
        return super().compute_loss(model, inputs, **kwargs)


class Gradients(TrainerCallback):
    def on_pre_optimizer_step(self, args, state, control, model, **kwargs):
        gradients.append(torch.cat([p.grad.flatten() for p in model.parameters() if p.grad is not None]))


def fit_differently(model, *args, **kwargs):
    model.config.decoding = {"compress": {"insertion_bias": 0.5 + int(os.environ.get("RANK", 0))}}
    return {}


def run(folder, name, resume=None, streamed=False):
    batches.clear(), gradients.clear()
    data = load_from_disk(f"{folder}/data")
    args = EditCLTrainingArguments(
        f"{folder}/{name}",
        use_cpu=True,
        max_steps=6,
        per_device_train_batch_size=5,
        per_device_eval_batch_size=4,
        gradient_accumulation_steps=2 // int(os.environ.get("WORLD_SIZE", 1)),
        curriculum_steps=4,
        optim="sgd",
        learning_rate=0.05,
        logging_steps=1,
        save_steps=3,
        disable_tqdm=True,
        state_cache=f"{folder}/{name}-cache",
    )
    sets = {"train_dataset": data.to_iterable_dataset() if streamed else data, "eval_dataset": data}
    trainer = Recording(f"{folder}/model", args, **sets, callbacks=[Gradients()])
    trainer.train(resume)
    predicted = trainer.predict(data.select(range(11)))
    found = {
        "world_size": args.world_size,
        "batches": batches,
        "gradients": gradients,
        "losses": [entry["loss"] for entry in trainer.state.log_history if "loss" in entry],
        "weights": trainer.model.state_dict(),
        "outputs": predicted.predictions,
        "bias": trainer.model.config.decoding_for().insertion_bias,
        "dev_loss": predicted.metrics["test_loss"],
    }
    torch.save(found, f"{folder}/{name}-{args.process_index}.pt")


def run_all(root, name):
    for folder in (f"{root}/pairs", f"{root}/marks"):
        run(folder, name)
        if name == "two":
            run(folder, "two-resumed", f"{folder}/two/checkpoint-3")
    run(f"{root}/pairs", f"{name}-stream", streamed=True)


batches, gradients = [], []
if __name__ == "__main__":
    finishing.fit_decoding, streams.BLOCK = fit_differently, 32
    for processes, name in ((1, "one"), (2, "two")):
        assert fork(processes, run_all, sys.argv[1], name) == [0] * processes
