"""Draw the paper's Figures 3 to 7, and print the numbers behind them.

python training/paper/draw_figures.py --simplification asset:data/asset --compression msr:data/msr \\
    --study runs/simplification/data_share.json --output_dir docs/figures

Figures 4 and 5 read --study, which run_table.py writes for tables/data_share.yaml. The others need no training.
"""

import argparse
import json
import random
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL, EditCLCollator
from editcl_hf.data import load_data
from editcl_hf.imitation.arguments import preset_roll_in
from editcl_hf.imitation.curriculum import edit_distance
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.roll_in import POLICIES, Pair, RollIn

MOST_EDITS = 30  # Larger counts share the last bin.
BATCH = 16


def read_pairs(collator: EditCLCollator, spec: str, count: int) -> list[Pair]:
    """A sample of training pairs without their controls, which the model need not know."""
    rows = load_data({"path": spec, "limit": count}, "train").select_columns(["source", "target"]).to_list()
    pairs = (collator.pair(row) for row in sorted(rows, key=lambda row: len(row["source"])))
    limit = collator.config.max_source_tokens
    return [pair for pair in pairs if max(sum(len(slot.pieces) for slot in side) for side in pair[:3]) <= limit]


def oracle_edits(roll_in: RollIn, pairs: Sequence[Pair], learner: Any) -> list[tuple[int, int]]:
    """The deletions and the insertions that the oracle shows for each pair."""
    rng = random.Random(0)
    shown = [one for at in range(0, len(pairs), BATCH) for one in roll_in(pairs[at : at + BATCH], rng, learner)]
    return [(one.labels.count(0), sum(map(len, one.insertion.gaps))) for one in shown]


def overlap(left: Sequence[tuple[int, int]], right: Sequence[tuple[int, int]]) -> float:
    """The share that two samples' histograms have in common, in bins of three edits by three."""
    ours, theirs = (Counter((a // 3, b // 3) for a, b in sample) for sample in (left, right))
    return (ours & theirs).total() / len(left)


def draw_edits(title: str, pairs: Sequence[Pair], learner: Any) -> Figure:
    """Figures 3 and 7, with the paper's noise and oracle."""
    roll_ins = {"Inference": RollIn(Noise(0, 0, 0))}
    roll_ins |= {name.replace("_", " ").title(): RollIn(**POLICIES[name]) for name in reversed(POLICIES)}
    edits = {name: oracle_edits(roll_in, pairs, learner) for name, roll_in in roll_ins.items()}
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    figure.suptitle(title)
    print(title)
    for axes, (name, counts) in zip(figure.subplots(1, len(edits), sharey=True), edits.items(), strict=True):
        shared, (deletions, insertions) = overlap(counts, edits["Inference"]), np.transpose(counts)
        bins, clipped = np.arange(MOST_EDITS + 2) - 0.5, np.minimum([deletions, insertions], MOST_EDITS)
        *_, image = axes.hist2d(*clipped, bins=bins, norm=LogNorm(1, max(2, len(pairs) / 10)), cmap="viridis_r")
        axes.set(title=name if name == "Inference" else f"{name}: overlap {shared:.0%}", xlabel="Deletions")
        print(f"  {name}: {deletions.mean():.1f} deletions, {insertions.mean():.1f} insertions, overlap {shared:.0%}")
    figure.axes[0].set_ylabel("Insertions")
    figure.colorbar(image, label="Pairs")
    return figure


def draw_noise(pairs: Sequence[Pair]) -> Figure:
    """Figure 6, for each preset's noise."""
    figure, rng = Figure(figsize=(9, 3.2), layout="constrained"), random.Random(0)
    figure.suptitle("Figure 6: what noise does to the edit distance")
    print(figure.get_suptitle())
    clean = np.array([edit_distance(pair, {}) for pair in pairs])
    for axes, preset in zip(figure.subplots(1, 2, sharey=True), ("paper", "warm"), strict=True):
        noise = preset_roll_in(preset).noise
        change = np.array([edit_distance(pair._replace(start=noise(pair.start, rng)), {}) for pair in pairs]) - clean
        groups = {"lower": change < 0, "the same": change == 0, "higher": change > 0}
        labels = [f"{name}, {chosen.mean():.0%}" for name, chosen in groups.items()]
        axes.hist([clean[chosen] for chosen in groups.values()], range(0, 44, 2), stacked=True, label=labels)
        axes.set(title=f"The {preset} preset", xlabel="Edit distance without noise, in tokens")
        axes.legend(title="With noise it is")
        print(f"  {preset}: {'; '.join(labels)}")
    figure.axes[0].set_ylabel("Pairs")
    return figure


def draw_shares(study: dict[str, list[dict[str, Any]]]) -> Figure:
    """Figure 4."""
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    figure.suptitle("Figure 4: training on a share of the pairs")
    measures = {"updates": "Updates to the lowest dev loss", "sari_paper": "SARI", "ari_accuracy": "ARI accuracy, %"}
    for axes, (key, title) in zip(figure.subplots(1, len(measures)), measures.items(), strict=True):
        for ranked, label in ((False, "A random share, no curriculum"), (True, "The easiest share, with curriculum")):
            rows = [seeds for seeds in study.values() if seeds[0].get("ranked") is ranked]
            points = sorted((100 * seeds[0]["share"], statistics.mean(run[key] for run in seeds)) for seeds in rows)
            axes.plot([x for x, _ in points], [y for _, y in points], "o-", label=label)
        axes.set(title=title, xlabel="Share of the pairs, %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def draw_curves(study: dict[str, list[dict[str, Any]]]) -> Figure:
    """Figure 5, with a line for each seed."""
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, label, colour in (("Editing", "No curriculum", "C0"), ("EditCL", "Curriculum", "C1")):
        for number, run in enumerate(study[name]):
            axes.plot(*np.transpose(run["dev_losses"]), "o-", color=colour, label=None if number else label)
    axes.set(title="Figure 5: learning curves", xlabel="Updates", ylabel="Dev loss")
    axes.legend()
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--simplification", metavar="SPEC", help="the corpus of Figures 3 and 6")
    parser.add_argument("--compression", metavar="SPEC", help="the corpus of Figure 7")
    parser.add_argument("--study", type=Path, help="the results behind Figures 4 and 5")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the learner of the roll-ins that ask one")
    parser.add_argument("--pairs", type=int, default=1000, help="how many to sample from each corpus")
    parser.add_argument("--output_dir", type=Path, required=True)
    args = parser.parse_args(argv)
    if not (args.simplification or args.compression or args.study):
        parser.error("there is nothing to draw: give --simplification, --compression or --study")

    figures: dict[int, Figure] = {}
    if args.study:
        rows = json.loads(args.study.read_text(encoding="utf-8"))
        study = {name: list(seeds.values()) for name, seeds in rows.items()}
        if not {"Editing", "EditCL"} <= study.keys():
            parser.error(f"{args.study} lacks the rows Editing and EditCL")
        figures |= {4: draw_shares(study), 5: draw_curves(study)}
    if args.simplification or args.compression:
        editor = pipeline("text-editing", model=args.model)
        collator = EditCLCollator(editor.tokenizer, editor.model.config, model=editor.model)
    if args.simplification:
        pairs = read_pairs(collator, args.simplification, args.pairs)
        figures[3] = draw_edits("Figure 3: the oracle's edits in simplification", pairs, collator.learner)
        figures[6] = draw_noise(pairs)
    if args.compression:
        pairs = read_pairs(collator, args.compression, args.pairs)
        figures[7] = draw_edits("Figure 7: the oracle's edits in compression", pairs, collator.learner)
    args.output_dir.mkdir(parents=True, exist_ok=True)
    for number, figure in figures.items():
        figure.savefig(args.output_dir / f"figure{number}.png", dpi=90)


if __name__ == "__main__":
    main()
