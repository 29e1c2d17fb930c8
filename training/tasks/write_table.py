"""Score what run_task.py has kept, time each system, and write the table of docs/fine-tuning.md.

python training/tasks/write_table.py --data_dir data --output_dir runs/tasks --into docs/fine-tuning.md
"""

import argparse
import json
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from run_task import SYSTEMS, load_system
from tasks import TASKS, Figure, Task

from editcl_hf.data.inputs import text_of, wanted_of
from editcl_hf.data.schema import Row
from editcl_hf.metrics import score
from editcl_hf.saved.card import markdown_table

HEADER = ["Task", "Minutes", "Measure", "Copying", "EditCL", "t5-small"]
TIMED_ROWS = 96


def measure(figure: Figure, rows: Sequence[Row], outputs: Sequence[str]) -> float:
    pairs = [pair for pair in zip(rows, outputs, strict=True) if figure.rows is None or figure.rows(pair[0])]
    inputs, wanted = [text_of(row) for row, _ in pairs], [wanted_of(row) for row, _ in pairs]
    return score(inputs, [output for _, output in pairs], wanted, [figure.metric])[figure.metric]


def speed(folder: Path, rows: Sequence[Row]) -> float:
    """Sentences a second, in batches, after a warm-up."""
    edit, sample = load_system(folder), rows[:: max(1, len(rows) // TIMED_ROWS)][:TIMED_ROWS]
    edit(rows[-2:])
    start = time.perf_counter()
    edit(sample)
    return len(sample) / (time.perf_counter() - start)


def task_rows(task: Task, folder: Path, data_dir: str) -> Iterator[list[str]]:
    sets = task.test_sets(data_dir)
    systems = [system for system in SYSTEMS if system == SYSTEMS[0] or (folder / f"{system}.json").exists()]
    records = [json.loads((folder / f"{system}.json").read_text(encoding="utf-8")) for system in systems]
    missing = ["not run"] * (len(SYSTEMS) - len(systems))
    lead = [task.title, f"{records[0]['seconds'] / 60:.0f}"]
    for figure in task.figures:
        rows = sets[figure.test_set]
        outputs = [list(map(text_of, rows)), *(record["outputs"][figure.test_set] for record in records)]
        yield [*lead, figure.label, *(f"{measure(figure, rows, texts):.1f}" for texts in outputs), *missing]
        lead = ["", ""]
    rows = next(iter(sets.values()))
    yield [*lead, "Sentences a second", "", *(f"{speed(folder / system, rows):.0f}" for system in systems), *missing]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data_dir", required=True)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--into", type=Path, help="a page whose table with this header is replaced")
    args = parser.parse_args()
    rows = [row for name in args.tasks for row in task_rows(TASKS[name], args.output_dir / name, args.data_dir)]
    print(table := markdown_table(HEADER, rows))
    if args.into:
        old = re.escape(table.partition("\n")[0]) + r"(\n\|.*)*"
        page, found = re.subn(old, lambda _: table, args.into.read_text(encoding="utf-8"))
        if not found:
            parser.error(f"{args.into} has no table with this header")
        args.into.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
