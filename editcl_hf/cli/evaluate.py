"""`editcl evaluate`: score a model, or a file of outputs, beside copying the input."""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from .. import data
from ..data.inputs import edit_distinct, input_of
from ..data.output import open_output
from ..data.schema import references
from ..data.tables import Row, read_table
from ..data.text_files import read_lines
from ..metrics import METRICS, bootstrap
from ..metrics.scoring import check_metrics
from ..text.readability import grade
from ..text.results import Item
from .editing_options import Parser, add_editing_options, editing_options
from .loading import load_editor
from .streaming import edit_stream

METRICS_BY_MODE = {
    "compress": ["sari_paper", "rouge_l_paper", "rouge_l"],
    "headline": ["word_f1", "rouge_l"],
    "simplify": ["sari_easse", "sari_paper", "ari", "ari_accuracy", "pcc"],
}
OTHER_METRICS = ["sari_paper", "sari_easse", "rouge_l"]
DRAFT_METRICS = ["ter"]
COMMON_METRICS = ["length_ratio", "copy_rate", "broken_words", "damage"]

COLUMN_OPTIONS = ("source_column", "target_column", "reference_columns", "draft_column", "control_columns")
DATA_OPTIONS = (*COLUMN_OPTIONS, "target_file", "draft_file")
MODEL_OPTIONS = ("model", "ratio", "grade", "max_iterations", "batch_size", "device", "backend", "save_outputs")


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    rows = load_rows(args)
    metrics = choose_metrics(rows, args)
    if args.outputs:
        outputs = read_outputs(rows, args)
    else:
        with open_output(args.save_outputs) if args.save_outputs else nullcontext() as stream:
            outputs = run_model(rows, args)
            if stream:
                stream.writelines(" ".join(output.splitlines()).encode() + b"\n" for output in outputs)
    report = {"data": args.data, "split": args.split, "system": args.outputs or args.model or "the bundled model"}
    report |= compare(rows, outputs, metrics)
    print(json.dumps(report, indent=2) if args.json else "\n".join(describe(report)))


def parse(argv: Sequence[str]) -> argparse.Namespace:
    def grade_or_reference(text: str) -> int | str:
        return text if text == "reference" else int(text)

    parser = Parser(prog="editcl evaluate", description="Score a model, or a file of outputs.", allow_abbrev=False)
    parser.add_argument("--outputs", metavar="FILE", help="score these lines instead of running a model")
    parser.add_argument("--save-outputs", metavar="FILE", help="write the model's outputs, one a line")
    parser.add_argument("--metrics", nargs="+", metavar="NAME", help=f"default: by mode; from {', '.join(METRICS)}")
    parser.add_argument("--fluency", action="store_true", help="add the fluency gap, which downloads GPT-2")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_data_options(parser, "test")
    add_editing_options(parser).add_argument(
        "--grade", type=grade_or_reference, metavar="G|reference", help="2 to 12, or that of each first reference"
    )
    args = parser.parse_args(argv)
    if args.outputs and (given := [name for name in MODEL_OPTIONS if getattr(args, name) is not None]):
        parser.error(f"--outputs runs no model, so it takes no --{given[0].replace('_', '-')}")
    args.metrics = check_metrics(name for names in args.metrics or () for name in names.split(",") if name)
    return args


def add_data_options(parser: argparse.ArgumentParser, split: str) -> None:
    group = parser.add_argument_group("data")
    group.add_argument("--data", required=True, metavar="SPEC", help="CORPUS:FOLDER, a table, a Hub id or sources")
    group.add_argument(
        "--split", choices=("dev", "test"), default=split, help=f"default: {split}; a file is read whole"
    )
    group.add_argument("--source-column", metavar="NAME", help="default: source")
    group.add_argument("--target-column", metavar="NAME", help="default: target")
    group.add_argument("--reference-columns", nargs="+", metavar="NAME", help="further references")
    group.add_argument("--draft-column", metavar="NAME", help="texts to start from, as in post-editing")
    group.add_argument("--control-columns", nargs="+", metavar="NAME", help="values of the model's own controls")
    group.add_argument("--references", dest="target_file", nargs="+", metavar="FILE", help="line-aligned with --data")
    group.add_argument("--drafts", dest="draft_file", metavar="FILE", help="line-aligned with --data")


def load_rows(args: argparse.Namespace) -> list[Row]:
    spec = {"path": args.data} | {name: getattr(args, name) for name in DATA_OPTIONS if getattr(args, name)}
    return data.load_data(spec, args.split).to_list()


def choose_metrics(rows: list[Row], args: argparse.Namespace) -> list[str]:
    if args.metrics:
        names = args.metrics
    elif any(row.get("draft") for row in rows):
        names = DRAFT_METRICS + COMMON_METRICS
    else:
        modes = dict.fromkeys(args.mode or row.get("mode") or "" for row in rows)
        names = [name for mode in modes for name in METRICS_BY_MODE.get(mode, OTHER_METRICS)] + COMMON_METRICS
    return check_metrics([*names, "length_ratio", *["fluency_gap"] * args.fluency])


def asked_inputs(rows: list[Row], args: argparse.Namespace) -> Iterator[Item]:
    """What each row asks of the model, where the command line does not say otherwise."""
    for row in rows:
        item = input_of(row | {"mode": args.mode or row.get("mode")}, args.control_columns or (), ["simplify"])
        if args.grade is not None:
            item["grade"] = grade(references(row)[0]) if args.grade == "reference" else args.grade
        yield item


def run_model(rows: list[Row], args: argparse.Namespace) -> list[str]:
    editor = load_editor(args.model, args.device, args.backend)
    results = edit_distinct(
        lambda items: edit_stream(editor, items, editing_options(args), len(items)),
        list(asked_inputs(rows, args)),
    )
    return [result["edited_text"] for result in results]


def read_outputs(rows: list[Row], args: argparse.Namespace) -> list[str]:
    """An output for each row, from a file with a line for each row, each distinct source or each line of the data."""
    lines, sources = read_lines(args.outputs), [" ".join(row["source"].split()) for row in rows]

    def fits(texts: list[str]) -> bool:
        return len(lines) >= len(texts) and not any(lines[len(texts) :])

    if fits(sources):
        return lines[: len(sources)]
    for texts in (sources_in_file(args), list(dict.fromkeys(sources))):
        if texts and fits(texts):
            outputs: dict[str, str] = {}
            for number, (source, output) in enumerate(zip(texts, lines, strict=False), 1):
                if outputs.setdefault(source, output) != output and source:
                    raise ValueError(
                        f"{args.outputs}, line {number}: this source had another output before, but a repeated source "
                        f"is scored once; give a line for each of the {len(rows)} distinct rows"
                    )
            return [outputs[source] for source in sources]
    raise ValueError(f"{args.outputs} has {len(lines)} lines, but the data has {len(rows)} rows to score")


def sources_in_file(args: argparse.Namespace) -> list[str]:
    """The sources as a user's file has them, before repeated ones are gathered and incomplete ones skipped."""
    if not os.path.isfile(args.data):
        return []
    if args.target_file:
        return [" ".join(line.split()) for line in read_lines(args.data)]
    table = read_table(args.data, [name := args.source_column or "source"])
    return [" ".join(str("" if (cell := row[table.find(name)]) is None else cell).split()) for row in table.rows]


def compare(rows: list[Row], outputs: list[str], metrics: list[str]) -> dict[str, Any]:
    """Score the outputs, and doing nothing. Where there is a draft, it is the text that was edited."""
    inputs, wanted = [row.get("draft") or row["source"] for row in rows], list(map(references, rows))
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
