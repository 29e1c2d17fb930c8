"""The curriculum sampler's cost for a step, on invented corpora of several sizes, with the paper's settings.

python training/benchmarks/benchmark_sampler.py 470000 4700000
"""

import argparse
import time
from pathlib import Path

import numpy as np

from editcl_hf.imitation.curriculum import CurriculumSampler, SqrtCompetence
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table

TOKENS = 16_000
COMPETENCES = (0.1, 1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[470_000, 4_700_000], help="numbers of pairs")
    parser.add_argument("--steps", type=int, default=160)
    parser.add_argument("--into", type=Path, help="a page whose part named sampler is replaced")
    args = parser.parse_args()
    lines = []
    for count in args.sizes:
        rng = np.random.default_rng(0)
        difficulties, lengths = rng.integers(0, 50, count), rng.integers(10, 50, count)
        start = time.process_time()
        sampler = CurriculumSampler(difficulties, lengths, np.arange(count), np.ones(count), TOKENS, True, seed=0)
        cells = [f"{count:,}", f"{time.process_time() - start:.1f}"]
        for competence in COMPETENCES:
            sampler.competence = SqrtCompetence(0, final=competence)
            stream, start = sampler.stream(), time.process_time()
            for _ in range(args.steps):
                next(stream)
            cells.append(f"{1000 * (time.process_time() - start) / args.steps:.1f}")
        lines.append(cells)
    header = ["Pairs", "Set-up, s", *(f"A step at competence {c}, ms" for c in COMPETENCES)]
    print(text := markdown_table(header, lines))
    write_part(args.into, "sampler", text)


if __name__ == "__main__":
    main()
