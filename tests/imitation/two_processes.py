"""What each process of test_distributed.py runs. One process does the same work by accumulation."""

import os
import sys

import torch
from datasets import load_from_disk
from transformers import TrainerCallback

from editcl_hf import EditCLTrainer, EditCLTrainingArguments


class Recording(EditCLTrainer):
    def compute_loss(self, model, inputs, **kwargs):
        batches.append(inputs.get("state_pieces", inputs["input_ids"]).tolist())
        return super().compute_loss(model, inputs, **kwargs)


class Gradients(TrainerCallback):
    def on_pre_optimizer_step(self, args, state, control, model, **kwargs):
        gradients.append(torch.cat([p.grad.flatten() for p in model.parameters() if p.grad is not None]))


def run(folder, name, resume=None):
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
    trainer = Recording(f"{folder}/model", args, train_dataset=data, callbacks=[Gradients()])
    trainer.train(resume)
    predicted = trainer.predict(data.select(range(11)))
    found = {
        "world_size": args.world_size,
        "batches": batches,
        "gradients": gradients,
        "losses": [entry["loss"] for entry in trainer.state.log_history if "loss" in entry],
        "weights": trainer.model.state_dict(),
        "outputs": predicted.predictions,
        "dev_loss": predicted.metrics["test_loss"],
    }
    torch.save(found, f"{folder}/{name}-{args.process_index}.pt")


batches, gradients = [], []
if __name__ == "__main__":
    folder, name = sys.argv[1:]
    run(folder, name)
    run(folder, f"{name}-resumed", f"{folder}/{name}/checkpoint-3")
