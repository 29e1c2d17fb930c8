"""From the rows' outputs to a table: scores, their spread over seeds, and a verdict on each of the paper's claims."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scipy import stats

from editcl_hf.data import references
from editcl_hf.metrics import METRICS, paired_bootstrap, score
from editcl_hf.metrics.intervals import Difference
from editcl_hf.saved.card import markdown_table

Runs = dict[str, dict[int, dict[str, Any]]]  # Each row's findings under each seed.
DIGITS = {"pcc": 2, "length_ratio": 2, "correlation": 2, "actions": 2, "updates": 0}
TITLES = {
    "sari_paper": "SARI",
    "sari_paper_keep": "Keep",
    "sari_paper_add": "Add",
    "sari_paper_delete": "Delete",
    "rouge_l_paper": "ROUGE-L",
    "rouge_l_paper_precision": "Precision",
    "rouge_l_paper_recall": "Recall",
    "pcc": "PCC",
    "ari_accuracy": "ARI accuracy, %",
    "length_ratio": "Length",
    "broken_words": "Broken words, %",
    "correlation": "*r*",
    "updates": "Updates",
    "actions": "Actions",
    "untuned": "Untuned",
    "paper": "The paper's",
}
QUANTILE = 0.975


class Gap(NamedTuple):
    """One row's mean score less another's, and its 95% interval, for which each needs two seeds or more."""

    difference: float
    low: float | None = None
    high: float | None = None

    @property
    def verdict(self) -> str:
        if self.low is None or self.high is None:
            return "Inconclusive: one seed"
        return "Held" if self.low > 0 else "Did not hold" if self.high < 0 else "Inconclusive"


def gap_over_seeds(ours: Sequence[float], theirs: Sequence[float], sources_error: float) -> Gap:
    """Welch's interval, widened by the standard error that comes from the choice of sources."""
    difference = statistics.mean(ours) - statistics.mean(theirs)
    if min(len(ours), len(theirs)) < 2:
        return Gap(difference)
    parts = [(statistics.variance(scores) / len(scores), len(scores) - 1) for scores in (ours, theirs)]
    variance = sum(part for part, _ in parts) + sources_error**2
    doubt = sum(part**2 / freedom for part, freedom in parts)
    margin = stats.t.ppf(QUANTILE, variance**2 / doubt if doubt else math.inf) * math.sqrt(variance)
    return Gap(difference, difference - margin, difference + margin)


def _gap_over_sources(
    sources: list[str], ours: list[list[str]], theirs: list[list[str]], wanted: list[list[str]], metric: str
) -> Difference:
    """The paired bootstrap of two rows' outputs, pooled over their seeds."""
    mine, other = ([text for texts in seeds for text in texts] for seeds in (ours, theirs))
    return paired_bootstrap(sources * len(ours), mine, other, wanted * len(ours), [metric])[metric]


def score_runs(table: dict, runs: Runs, rows: list[dict[str, Any]], lower: bool = False) -> Runs:
    """The runs after two that need no model, with their scores, and their gaps to the last over the same seeds."""

    def cased(texts: Sequence[str]) -> list[str]:
        return [text.lower() if lower else text for text in texts]

    sources, wanted = cased([row["source"] for row in rows]), [cased(references(row)) for row in rows]
    shortened = [" ".join(words[: round(0.8 * len(words))]) for words in map(str.split, sources)]
    last, main = list(runs.values())[-1], table["metrics"][0]
    plain = {"Copy the input": sources, "First 80% of words": shortened}

    def scores(run: dict[str, Any]) -> dict[str, Any]:
        found = {key: value for key, value in run.items() if key != "outputs"}
        if "untuned" in run:
            found["untuned"] = score(sources, cased(run["untuned"]), wanted, [main])[main]
        return found | score(sources, cased(run["outputs"]), wanted, table["metrics"])

    scored: Runs = {}
    for name, seeds in ({name: {min(last): {"outputs": texts}} for name, texts in plain.items()} | runs).items():
        common, gap = sorted({*seeds} & {*last}), None
        if common and seeds is not last:
            ours, theirs = ([cased(of[seed]["outputs"]) for seed in common] for of in (seeds, last))
            gap = _gap_over_sources(sources, ours, theirs, wanted, main)
        scored[name + ", lower-cased" * lower] = {seed: scores(run) | {"gap": gap} for seed, run in seeds.items()}
    return scored


def weigh_claims(table: dict, runs: Runs, rows: list[dict[str, Any]]) -> dict[tuple[str, str], Gap]:
    """For each claim that one row beats another, if both were run under the same seeds."""
    sources, wanted, main = [row["source"] for row in rows], list(map(references, rows)), table["metrics"][0]
    gaps = {}
    for better, worse in table.get("claims", ()):
        if seeds := sorted(runs.get(better, {}).keys() & runs.get(worse, {}).keys()):
            ours, theirs = ([runs[name][seed]["outputs"] for seed in seeds] for name in (better, worse))
            over_sources = _gap_over_sources(sources, ours, theirs, wanted, main)
            error = (over_sources.high - over_sources.low) / (2 * stats.norm.ppf(QUANTILE))
            first, second = ([score(sources, texts, wanted, [main])[main] for texts in of] for of in (ours, theirs))
            gaps[better, worse] = gap_over_seeds(first, second, error)
    return gaps


def _cell(values: list[Any], digits: int) -> str:
    if None in values:
        return ""
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.{digits}f}{spread}"


def describe(table: dict, scored: Runs, gaps: dict[tuple[str, str], Gap]) -> Iterator[str]:
    """As Markdown: the mean over seeds, and its standard deviation where there are several."""
    paper, (main, *_) = table.get("paper", {}), table["metrics"]
    runs = [run for seeds in scored.values() for run in seeds.values()]
    columns = [key for key in table["columns"] if key == "paper" or any(run.get(key) is not None for run in runs)]

    def cell(name: str, key: str) -> str:
        values = [paper.get(name)] if key == "paper" else [run.get(key) for run in scored[name].values()]
        return _cell(values, DIGITS.get(key, 1))

    header = ["System", *(TITLES.get(key, key) for key in columns)]
    yield from (markdown_table(header, [[name, *(cell(name, key) for key in columns)] for name in scored]), "")
    if gaps:
        lines = [
            [
                f"{better} beats {worse}",
                f"{paper[better] - paper[worse]:+.1f}" if {better, worse} <= paper.keys() else "",
                f"{gap.difference:+.1f}",
                "" if gap.low is None else f"{gap.low:+.1f} to {gap.high:+.1f}",
                gap.verdict,
            ]
            for (better, worse), gap in gaps.items()
        ]
        header = ["Claim", "The paper's gap", f"Gap in {TITLES.get(main, main)}", "95% interval", "Verdict"]
        yield from (markdown_table(header, lines), "")
    trained = {name: seeds for name, seeds in scored.items() if any("updates" in run for run in seeds.values())}
    most = max(map(len, trained.values()))
    counts = str(most) + "".join(f", but {len(own)} for {name}" for name, own in trained.items() if len(own) < most)
    hardware = " and ".join(sorted({run["hardware"] for run in runs if "hardware" in run}))
    yield f"The {table['split']} split. Seeds a row: {counts}." + f" Trained on: {hardware}." * bool(hardware)


def variants(table: dict) -> Iterator[str]:
    yield "- Updates: to the lowest dev loss. Actions: the mean number of iterations that changed a text."
    yield from (f"- {TITLES.get(name, name)}: {METRICS[name].variant}" for name in table["metrics"])
