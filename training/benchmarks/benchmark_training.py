"""Where a training step's time goes: pairs a second, the matrix rate, the oracle, and waiting for batches.

python training/benchmarks/benchmark_training.py training/recipes/research.yaml --data_dir data --max_steps 20

It takes the arguments of `editcl train`, runs a recipe's last stage from a new model, and saves nothing.
"""

import argparse
import dataclasses
import itertools
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from editcl_hf import EditCLTrainer
from editcl_hf.imitation.recipe import parse_stages
from editcl_hf.imitation.stages import build_model, suit_varying_shapes
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table

WARM_UP = 10  # steps


class TimedTrainer(EditCLTrainer):
    """Notes when each step asked for its batches, when it got them, and how many pairs they held."""

    marks: list[tuple[float, float, int]]

    def get_batch_samples(self, *args: Any) -> tuple[list, Any]:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        asked = time.perf_counter()
        batches, counts = super().get_batch_samples(*args)
        self.marks.append((asked, time.perf_counter(), sum(len(batch["reposition_states"]) for batch in batches)))
        return batches, counts


def oracle_seconds_per_pair(trainer: EditCLTrainer) -> float:
    collator, rng = trainer.data_collator, random.Random(0)
    rows = trainer.train_dataset.shuffle(0).select(range(min(2000, len(trainer.train_dataset))))
    pairs = [collator.pair(row) for row in rows]
    states = [collator.roll_in.noise(pair.start, rng) for pair in pairs]
    start = time.perf_counter()
    for state, pair in zip(states, pairs, strict=True):
        collator.roll_in.demonstrate(state, pair.target)
    return (time.perf_counter() - start) / len(pairs)


def operations_per_pair(trainer: EditCLTrainer) -> float:
    """In the dense matrix products of a forward and a backward pass. Skipped zeros are not counted."""
    batches, _ = trainer.get_batch_samples(
        itertools.cycle(trainer.get_train_dataloader()), WARM_UP, trainer.args.device
    )
    with FlopCounterMode(display=False) as counter:
        for batch in batches:
            trainer.model.train()(**trainer._prepare_inputs(batch)).loss.backward()
    return counter.get_total_flops() / sum(len(batch["reposition_states"]) for batch in batches)


def matrix_rate(args: Any) -> float:
    """Operations a second in the best of ten large products."""
    size, seconds = 2048 if args.device.type == "cpu" else 8192, []
    matrix = torch.randn(size, size, device=args.device, dtype=torch.bfloat16 if args.bf16 else torch.float32)
    for _ in range(10):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--into", nargs=2, metavar=("PAGE", "PART"), help="write the table into that part of a page")
    options, flags = parser.parse_known_args()
    suit_varying_shapes()
    with tempfile.TemporaryDirectory() as folder:
        *_, (model_args, data_args, args) = parse_stages([*flags, "--output_dir", folder])
        args.eval_strategy = args.save_strategy = "no"
        args.early_stopping_patience, args.load_best_model_at_end, args.curriculum_steps = None, False, 0
        pairs, _ = data_args.load(args.control_columns)
        model, tokenizer = build_model(dataclasses.replace(model_args, model_name_or_path=None), pairs)
        trainer = TimedTrainer(model, args, train_dataset=pairs, processing_class=tokenizer)
        trainer.marks = []
        trainer.train()
    *steps, (end, _, _) = trainer.marks[WARM_UP:]
    seconds, count = end - steps[0][0], sum(pairs for _, _, pairs in steps)
    used, best = operations_per_pair(trainer) * count / seconds, matrix_rate(args)
    hardware = torch.cuda.get_device_name() if args.device.type == "cuda" else f"{torch.get_num_threads()} CPU threads"
    row = {
        "Hardware": hardware,
        "Roll-in": args.roll_in,
        "Workers": str(args.dataloader_num_workers),
        "Pairs a batch": f"{count / len(steps):.0f}",
        "Pairs/s": f"{count / seconds:,.0f}",
        "Dense products": f"{used / best:.0%} of {best / 1e9:,.0f} GFLOP/s",
        "Waiting for batches": f"{sum(got - asked for asked, got, _ in steps) / seconds:.1%} of a step",
        "The oracle": f"{oracle_seconds_per_pair(trainer) * count / seconds:.1%} of a core",
    }
    print(text := markdown_table(list(row), [list(row.values())]))
    if options.into:
        write_part(Path(options.into[0]), options.into[1], text)


if __name__ == "__main__":
    main()
