"""Train a fine-tuning task's recipe, then t5-small for the same time, and keep what each makes of the test set.

python training/tasks/run_task.py disfluency --data_dir data --output_dir runs/tasks

Times are CPU time, so other work on the machine favours neither. Run it again to go on from the last step that was
finished. Any other flag is one of `editcl train`.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import baseline
from tasks import TASKS, Task
from transformers import pipeline

import editcl_hf
from editcl_hf.data import load_data
from editcl_hf.data.inputs import input_of
from editcl_hf.data.schema import Row
from editcl_hf.imitation import stages
from editcl_hf.imitation.recipe import parse_stages

SYSTEMS = ("editcl", "t5")
RECIPES = Path(__file__).parents[1] / "recipes"


def load_system(folder: Path) -> Callable[[Sequence[Row]], list[str]]:
    """EditCL is called with no options."""
    if folder.name == "t5":
        return baseline.Rewriter(folder)
    editor = pipeline("text-editing", model=str(folder))
    return lambda rows: [
        out["edited_text"] for out in editor([input_of({**row, "mode": None}, (), ()) for row in rows])
    ]


def train_bare(pairs: Any, folder: Path) -> None:
    """As a newcomer would: the bundled model, two columns, and no dev set."""
    args = editcl_hf.EditCLTrainingArguments(str(folder), max_steps=260, learning_rate=5e-4, save_strategy="no")
    trainer = editcl_hf.EditCLTrainer(editcl_hf.DEFAULT_MODEL, args, train_dataset=pairs)
    trainer.train()
    trainer.save_model()


def train(task: Task, folder: Path, flags: list[str]) -> dict[str, Any]:
    ((model_args, data_args, args),) = parse_stages([str(RECIPES / task.recipe), *flags, "--output_dir", str(folder)])
    if task.bare:
        args = editcl_hf.EditCLTrainingArguments(str(folder))
        pairs = load_data(data_args.specs(data_args.train_data)[0], "train").select_columns(["source", "target"])
    if folder.name == "t5":
        seconds = json.loads(folder.with_name("editcl.json").read_text(encoding="utf-8"))["seconds"]
        rows = list(pairs if task.bare else data_args.load(None)[0])
        return {"seconds": seconds, "pairs": baseline.train(rows, seconds, args.setting("clean_share", "warm"), folder)}
    start = time.process_time()
    if task.bare:
        train_bare(pairs, folder)
    else:
        stages.train(model_args, data_args, args)
    return {"seconds": time.process_time() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--data_dir", required=True)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--train_only", action="store_true", help="leave the test set alone, while tuning on dev")
    args, flags = parser.parse_known_args()
    stages.suit_varying_shapes()
    task = TASKS[args.task]
    for system in args.systems:
        folder = args.output_dir / args.task / system
        record = folder.with_suffix(".json")
        if not record.exists():
            found = train(task, folder, ["--data_dir", os.fspath(args.data_dir), *flags])
            record.write_text(json.dumps(found), encoding="utf-8")
        if "outputs" not in (found := json.loads(record.read_text(encoding="utf-8"))) and not args.train_only:
            edit = load_system(folder)
            found["outputs"] = {name: edit(rows) for name, rows in task.test_sets(args.data_dir).items()}
            record.write_text(json.dumps(found), encoding="utf-8")


if __name__ == "__main__":
    main()
