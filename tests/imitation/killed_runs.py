"""What test_kills.py runs: one unbroken run, and one that gets SIGKILL again and again."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import torch
from datasets import load_from_disk
from forks import fork
from transformers import TrainerCallback

from editcl_hf import EditCLTrainer, EditCLTrainingArguments

QUALITY = {2: 1, 4: 2, 6: 9, 8: 5, 10: 4, 12: 3, 14: 99}  # With a patience of 3, the run ends at step 12.
MOMENTS = ["first weights", "step 4", "optimizer", "last random state", "trainer state", "clearing up", "final save"]


def die():
    os.killpg(0, signal.SIGKILL)


def cut_off_and_die(path):
    os.truncate(path, os.path.getsize(path) // 2)
    die()


def sabotage(moment, trainer):
    def after(owner, name, act):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: (original(*args, **kwargs), act(*args))[0])

    def at_file(ending):
        return lambda *args: str(args[-1]).endswith(ending) and cut_off_and_die(args[-1])

    if moment == "first weights":
        after(trainer.model, "save_pretrained", lambda folder: cut_off_and_die(f"{folder}/model.safetensors"))
    elif moment == "step 4":
        after(trainer, "training_step", lambda *_: trainer.state.global_step == 3 and die())
    elif moment == "optimizer":
        after(torch, "save", at_file("checkpoint-6/optimizer.pt"))
    elif moment == "last random state" and trainer.args.process_index == trainer.args.world_size - 1:
        # Any other process has time to finish its part of the checkpoint.
        after(torch, "save", lambda _, path: "8/rng_state" in str(path) and (time.sleep(1), cut_off_and_die(path)))
    elif moment == "trainer state":
        after(type(trainer.state), "save_to_json", at_file("checkpoint-10/trainer_state.json"))
    elif moment == "clearing up":
        remove = shutil.rmtree
        shutil.rmtree = lambda path, **options: (
            (os.remove(f"{path}/optimizer.pt"), die()) if str(path).endswith("-12") else remove(path, **options)
        )
    elif moment == "final save":
        after(trainer, "_load_best_model", die)


class Record(TrainerCallback):
    def __init__(self, folder):
        self.folder = folder

    def on_train_begin(self, args, state, control, **kwargs):
        if state.is_world_process_zero:
            with open(f"{self.folder}.starts", "a") as file:
                print(state.global_step, file=file)

    def on_step_end(self, args, state, control, model, **kwargs):
        torch.save(model.state_dict(), f"{self.folder}.step-{state.global_step}-{args.process_index}")


def train(folder, name, moment):
    pairs = load_from_disk(f"{folder}/pairs")
    args = EditCLTrainingArguments(
        f"{folder}/{name}",
        use_cpu=True,
        max_steps=30,
        per_device_train_batch_size=3,
        roll_in="from_input",
        drop_probability=0.5,
        curriculum_steps=7,
        eval_strategy="steps",
        eval_steps=2,
        early_stopping_patience=3,
        metric_for_best_model="quality",
        save_total_limit=1,
        fit_decoding=False,
        disable_tqdm=True,
    )
    trainer = EditCLTrainer(
        f"{folder}/model",
        args,
        train_dataset=pairs,
        eval_dataset=pairs.select(range(2)),
        compute_metrics=lambda _: {"quality": QUALITY[trainer.state.global_step]},
        callbacks=[Record(args.output_dir)],
    )
    sabotage(moment, trainer)
    trainer.train(resume_from_checkpoint=True)
    trainer.save_model()
    if trainer.is_world_process_zero():
        Path(f"{args.output_dir}.json").write_text(json.dumps([args.world_size, trainer.state.global_step]))


if __name__ == "__main__":
    folder = sys.argv[1]
    for processes in (1, 2):
        assert fork(processes, train, folder, f"whole-{processes}", None) == [0] * processes
        for moment in MOMENTS:
            assert fork(processes, train, folder, f"killed-{processes}", moment)[0] == -signal.SIGKILL, moment
        assert fork(processes, train, folder, f"killed-{processes}", None) == [0] * processes
