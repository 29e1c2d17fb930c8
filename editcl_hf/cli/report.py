"""Which metrics suit the data, and the report of their scores."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..data.inputs import text_of, wanted_of
from ..data.tables import Row
from ..metrics import METRICS, bootstrap
from ..metrics.scoring import check_metrics

METRICS_BY_MODE = {
    "compress": ["sari_paper", "rouge_l_paper", "rouge_l"],
    "headline": ["word_f1", "rouge_l"],
    "simplify": ["sari_easse", "sari_paper", "ari", "ari_accuracy", "pcc"],
    "fluent": ["exact_match", "bleu"],
    "correct": ["gleu", "exact_match"],
}
OTHER_METRICS = ["sari_paper", "sari_easse", "rouge_l", "exact_match"]
DRAFT_METRICS = ["ter"]
COMMON_METRICS = ["length_ratio", "copy_rate", "broken_words", "damage"]
UNREFERENCED_METRICS = ["edit_rate", "length_ratio", "grades_lower", "new_words", "broken_words", "damage"]


def choose_metrics(rows: list[Row], args: argparse.Namespace) -> list[str]:
    if args.metrics:
        names = args.metrics
    elif "target" not in rows[0]:
        names = ["allowed"] * any(row.get("marked") for row in rows) + UNREFERENCED_METRICS
    elif any(row.get("draft") for row in rows):
        names = DRAFT_METRICS + COMMON_METRICS
    else:
        modes = dict.fromkeys(args.mode or row.get("mode") or "" for row in rows)
        names = [name for mode in modes for name in METRICS_BY_MODE.get(mode, OTHER_METRICS)] + COMMON_METRICS
    return check_suited([*names, "length_ratio", *["fluency_gap"] * args.fluency], rows, args.data)


def check_suited(names: list[str], rows: list[Row], data: str) -> list[str]:
    """The names, once it is known that the rows have what each of those metrics reads."""
    for name in (names := check_metrics(names)):
        if METRICS[name].reads_marks:
            if not any(row.get("marked") for row in rows):
                raise ValueError(f"{name} needs marked sentences, as in --data marked:PATH, and {data} has none")
        elif METRICS[name].needs_references and "target" not in rows[0]:
            raise ValueError(f"{name} needs references, and {data} has none")
    return names


def compare(rows: list[Row], outputs: list[str], metrics: list[str]) -> dict[str, Any]:
    """Score the outputs, and doing nothing. Where there is a draft, it is the text that was edited."""
    inputs, wanted = list(map(text_of, rows)), list(map(wanted_of, rows))
    idle = "draft" if any(row.get("draft") for row in rows) else "copy"
    scores = {
        name: {key: interval._asdict() for key, interval in bootstrap(inputs, texts, wanted, metrics).items()}
        for name, texts in (("system", outputs), (idle, inputs))
    }
    return {"lines": len(rows), "variants": {name: METRICS[name].variant for name in metrics}, "scores": scores}


def describe(report: dict[str, Any]) -> Iterator[str]:
    yield "{system} on {data} ({split}, {lines:,} lines), with 95% bootstrap intervals".format_map(report)
    for name, variant in report["variants"].items():
        yield f"\n{name} ({variant})"
        digits = 3 if name in ("length_ratio", "pcc", "fluency_gap") else 2
        for system, scores in report["scores"].items():
            value, low, high = (f"{number:.{digits}f}" for number in scores[name].values())
            parts = "  ".join(f"{part} {scores[f'{name}_{part}']['score']:.2f}" for part in METRICS[name].parts)
            yield f"  {system:<7}{value:>7}  {f'[{low}, {high}]':<18}{parts}".rstrip()
