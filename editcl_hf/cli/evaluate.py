"""`editcl evaluate`: score a model, or a file of outputs, beside copying the input or before a blind judge."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from ..data.inputs import edit_distinct, text_of
from ..data.output import open_output
from ..data.tables import Row
from ..metrics import METRICS
from ..metrics.scoring import check_metrics
from .editing_options import Parser, add_editing_options, editing_options
from .loading import load_editor
from .output_files import check_not_used, data_files, model_files, read_outputs
from .report import choose_metrics, compare, describe
from .rows import add_data_options, asked_inputs, load_rows
from .sheets import Files, check_new, describe_judging, score_sheets, system_names, write_sheet
from .streaming import edit_stream

MODEL_OPTIONS = """model ratio grade min_score max_iterations off on language max_sentences batch_size device backend
save_outputs""".split()  # noqa: SIM905


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    if args.score_sheet:
        report_judging(args)
    else:
        report_outputs(args)


def report_outputs(args: argparse.Namespace) -> None:
    """Everything that can be refused is refused before the model runs."""
    if args.write_sheet:
        check_new(args.write_sheet)
    if args.save_outputs:
        sheet_files = Files.named(args.write_sheet) if args.write_sheet else ()
        check_not_used(args.save_outputs, [*data_files(args), *model_files(args.model), *args.against, *sheet_files])
    rows = load_rows(args)
    metrics = choose_metrics(rows, args)
    names = system_names([args.outputs or args.save_outputs or "model", *args.against])
    others = [read_outputs(path, rows, args) for path in args.against]
    outputs = read_outputs(args.outputs, rows, args) if args.outputs else run_model(rows, args)
    if args.write_sheet:
        systems = dict(zip(names, [outputs, *others], strict=True))
        print(write_sheet(args.write_sheet, list(map(text_of, rows)), systems), file=sys.stderr)
    report = {"data": args.data, "split": args.split, "system": args.outputs or args.model or "the bundled model"}
    report |= compare(rows, outputs, metrics)
    print(json.dumps(report, indent=2) if args.json else "\n".join(describe(report)))


def report_judging(args: argparse.Namespace) -> None:
    report = score_sheets(args.score_sheet)
    print(json.dumps(report, indent=2) if args.json else "\n".join(describe_judging(report)))
    if problems := report["problems"]:
        more = f", and {len(problems) - 1} more that the report lists" * (len(problems) > 1)
        raise ValueError(f"the figures are incomplete: {problems[0]}{more}")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    def grade_or_reference(text: str) -> int | str:
        return text if text == "reference" else int(text)

    parser = Parser(prog="editcl evaluate", description="Score a model, or a file of outputs.", allow_abbrev=False)
    parser.add_argument("--outputs", metavar="FILE", help="score these lines instead of running a model")
    parser.add_argument("--save-outputs", metavar="FILE", help="write the model's outputs, one a line")
    parser.add_argument("--metrics", nargs="+", metavar="NAME", help=f"default: by mode; from {', '.join(METRICS)}")
    parser.add_argument("--fluency", action="store_true", help="add the fluency gap, which downloads GPT-2")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_data_options(parser, "test", required=False)
    judging = parser.add_argument_group("blind judging")
    judging.add_argument("--write-sheet", metavar="NAME", help="write NAME.txt, NAME.rubric.md and NAME.key")
    judging.add_argument(
        "--against", nargs="+", action="extend", default=[], metavar="FILE", help="others' outputs to mix in"
    )
    judging.add_argument("--score-sheet", nargs="+", metavar="NAME", help="score the answers in each NAME.marks")
    add_editing_options(parser).add_argument(
        "--grade", type=grade_or_reference, metavar="G|reference", help="2 to 12, or that of each first reference"
    )
    args = parser.parse_args(argv)
    if args.score_sheet:
        changed = {name for name, value in vars(args).items() if value != parser.get_default(name)}
        if changed - {"score_sheet", "json"}:
            parser.error("--score-sheet reads only its keys and answers, so it takes no other option but --json")
    elif not args.data:
        parser.error("the following arguments are required: --data")
    if args.against and not args.write_sheet:
        parser.error("--against goes with --write-sheet")
    if args.outputs and (given := [name for name in MODEL_OPTIONS if getattr(args, name) is not None]):
        parser.error(f"--outputs runs no model, so it takes no --{given[0].replace('_', '-')}")
    args.metrics = check_metrics(name for names in args.metrics or () for name in names.split(",") if name)
    return args


def run_model(rows: list[Row], args: argparse.Namespace) -> list[str]:
    if args.grade == "reference" and "target" not in rows[0]:
        raise ValueError(f"--grade reference needs references, and {args.data} has none")
    with open_output(args.save_outputs) if args.save_outputs else nullcontext() as stream:
        editor = load_editor(args.model, args.device, args.backend)
        items = list(asked_inputs(rows, args, editor.model.config))
        results = edit_distinct(lambda items: edit_stream(editor, items, editing_options(args), len(items)), items)
        outputs = [result["edited_text"] for result in results]
        if stream:
            stream.writelines(" ".join(output.splitlines()).encode() + b"\n" for output in outputs)
    return outputs
