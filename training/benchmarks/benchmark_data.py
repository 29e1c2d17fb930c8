"""Time the preparation of invented pairs, from a CSV file to a Trainer that is ready for its first step.

python training/benchmarks/benchmark_data.py 47000 470000
"""

import argparse
import csv
import random
import resource
import string
import sys
import tempfile
import time
from pathlib import Path

from editcl_hf import DEFAULT_MODEL, EditCLTrainer, EditCLTrainingArguments
from editcl_hf.data import mix_corpora
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table


def write_pairs(path: Path, count: int) -> None:
    """Distinct sentences as long as Newsela's: 25 words, simplified to 18."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(20000)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["source", "target"])
        for _ in range(count):
            first, second = (" ".join(rng.choices(vocabulary, k=9)).capitalize() for _ in range(2))
            aside = " ".join(rng.choices(vocabulary, k=7))
            writer.writerow([f"{first}, {aside}, {second.lower()}.", f"{first}. {second}."])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[47_000, 470_000], help="numbers of pairs")
    parser.add_argument("--into", type=Path, help="a page whose part named preparation is replaced")
    options, lines = parser.parse_args(), []
    for count in sorted(options.sizes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pairs.csv")
            write_pairs(path, count)
            start, cpu_start = time.perf_counter(), time.process_time()
            dataset = mix_corpora([{"path": path, "mode": "simplify"}])
            args = EditCLTrainingArguments(folder, disable_tqdm=True)
            EditCLTrainer(DEFAULT_MODEL, args, train_dataset=dataset).get_train_dataloader()
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        lines.append([f"{len(dataset):,}", f"{seconds:.0f}", f"{cpu_seconds:.0f}", f"{peak / 1e9:.2f}"])
    print(text := markdown_table(["Pairs", "Seconds", "Seconds of CPU", "Peak memory, GB"], lines))
    write_part(options.into, "preparation", text)


if __name__ == "__main__":
    main()
