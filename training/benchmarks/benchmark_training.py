"""Where a training step's time goes: pairs a second, the matrix rate, the oracle, and waiting for batches.

python training/benchmarks/benchmark_training.py training/recipes/research.yaml --data_dir data --max_steps 20

It takes the arguments of `editcl train`, runs a recipe's last stage from a new model, and saves nothing.
"""

import dataclasses
import itertools
import random
import sys
import tempfile
import time
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from editcl_hf import EditCLTrainer
from editcl_hf.imitation.recipe import parse_stages
from editcl_hf.imitation.stages import build_model, suit_varying_shapes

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
    suit_varying_shapes()
    with tempfile.TemporaryDirectory() as folder:
        *_, (model_args, data_args, args) = parse_stages([*sys.argv[1:], "--output_dir", folder])
        args.eval_strategy = args.save_strategy = "no"
        args.early_stopping_patience, args.load_best_model_at_end, args.curriculum_steps = None, False, 0
        pairs, _ = data_args.load(args.control_columns)
        model, tokenizer = build_model(dataclasses.replace(model_args, model_name_or_path=None), pairs)
        trainer = TimedTrainer(model, args, train_dataset=pairs, processing_class=tokenizer)
        trainer.marks = []
        trainer.train()
    *steps, (end, _, _) = trainer.marks[WARM_UP:]
    seconds, count = end - steps[0][0], sum(pairs for _, _, pairs in steps)
    print(f"{args.device}, {args.dataloader_num_workers} workers, {len(steps)} steps of {count / len(steps):.0f} pairs")
    print(f"pairs a second: {count / seconds:.0f}")
    used, best = operations_per_pair(trainer) * count / seconds, matrix_rate(args)
    print(f"dense products: {used / 1e9:.0f} GFLOP/s, {used / best:.0%} of the machine's {best / 1e9:.0f}")
    print(f"waiting for batches: {sum(got - asked for asked, got, _ in steps) / seconds:.1%} of a step")
    print(f"the oracle, on one core: {oracle_seconds_per_pair(trainer) * count / seconds:.1%} of a step")


if __name__ == "__main__":
    main()
