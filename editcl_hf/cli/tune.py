"""`editcl tune`: fit one mode's decoding settings to a dev set, within limits, and save them with the model."""

import argparse
import dataclasses
import json
import random
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..data.inputs import edit_distinct
from ..data.output import open_output
from ..data.schema import references
from ..metrics import score
from ..metrics.scoring import check_metrics
from ..metrics.tuning import GRID, Limit, Settings, fit
from .editing_options import Parser
from .loading import check_destination, copy_model, load_editor
from .report import choose_metrics
from .rows import add_data_options, asked_inputs, load_rows

SOUND = ["broken_words<=1", "damage<=0.5", "fluency_gap<=0.10"]
LIMITS_BY_MODE = {
    "compress": ["length_ratio<=0.80", *SOUND],
    "simplify": ["broken_words<=2", "damage<=1", "fluency_gap<=0.15"],
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="editcl tune", description="Fit a mode's decoding settings to a dev set.", allow_abbrev=False)
    parser.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    parser.add_argument("--output", metavar="FOLDER", help="save a tuned copy here; default: change the model's folder")
    parser.add_argument("--mode", help="default: the data's mode, or else the model's first")
    parser.add_argument("--metric", metavar="NAME", help="what to improve; default: the first that evaluate prints")
    parser.add_argument("--limit", action="append", default=[], metavar="NAME<=X", help="add or change a limit")
    parser.add_argument("--no-fluency", action="store_true", help="drop the limit that needs GPT-2")
    parser.add_argument("--trials", type=int, default=40, metavar="N", help="the most settings to try; default: 40")
    parser.add_argument("--sources", type=int, default=500, metavar="N", help="the most sources to use; default: 500")
    parser.add_argument("--device", metavar="D")
    add_data_options(parser, "dev")
    parser.set_defaults(grade=None, fluency=False)
    args = parser.parse_args(argv)
    args.metrics = args.metric and check_metrics([args.metric])
    args.folder = check_destination(args.model, args.output)
    if args.sources < 1:
        parser.error("--sources must be 1 or more")
    return args


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    own_limits = list(map(Limit.parse, args.limit))
    check_metrics(limit.metric for limit in own_limits)
    rows, editor = load_rows(args), load_editor(args.model, args.device)
    config = editor.model.config
    modes = {args.mode or row.get("mode") or config.modes[0] for row in rows}
    if len(modes) > 1:
        raise ValueError(f"the data has several modes ({', '.join(sorted(modes))}): tune one at a time, with --mode")
    mode = args.mode = modes.pop()
    sources = list(dict.fromkeys(row["source"] for row in rows))
    sample = set(random.Random(0).sample(sources, min(len(sources), args.sources)))
    rows = [row for row in rows if row["source"] in sample]

    given = {limit.metric: limit for limit in (*map(Limit.parse, LIMITS_BY_MODE.get(mode, SOUND)), *own_limits)}
    fluency = given.pop("fluency_gap")
    limits = [*given.values(), *([] if args.no_fluency else [fluency])]
    start = dataclasses.asdict(config.decoding_for(mode))
    grid = GRID if start["search"] == "chain" else {name: GRID[name] for name in ("deletion_bias", "insertion_bias")}
    scorer, metric = make_scorer(editor, rows, args), choose_metrics(rows, args)[0]
    for best in fit({name: start[name] for name in grid}, scorer, metric, limits, grid, args.trials):
        print(", ".join(f"{name} {value:.3f}" for name, value in best.scores.items()), file=sys.stderr)
    if missed := [limit.metric for limit in limits if limit.excess(best.scores[limit.metric])]:
        raise ValueError(f"no setting met the limit on {' and '.join(missed)}, so nothing is saved: see --limit")
    save(editor, args, mode, best.settings)
    print(json.dumps({"mode": mode, "settings": best.settings, "scores": best.scores}, indent=2))


def make_scorer(editor: Any, rows: list[dict[str, Any]], args: argparse.Namespace) -> Any:
    items = list(asked_inputs(rows, args))
    inputs, wanted = [row.get("draft") or row["source"] for row in rows], list(map(references, rows))
    encode, memories = editor.model.encode, {}

    def encode_once(*tensors: Any) -> Any:
        """No setting changes what the encoder reads, and it is most of the work."""
        key = repr([tensor.tolist() for tensor in tensors])
        if key not in memories:
            memories[key] = encode(*tensors)
        return memories[key]

    def scorer(settings: Settings) -> Callable[[str], float]:
        config = editor.model.config
        saved = config.decoding or {}
        config.decoding = saved | {args.mode: saved.get(args.mode, {}) | settings}
        outputs = [result["edited_text"] for result in edit_distinct(editor, items)]
        return lambda metric: score(inputs, outputs, wanted, [metric])[metric]

    editor.model.encode = encode_once
    return scorer


def save(editor: Any, args: argparse.Namespace, mode: str, settings: Settings) -> None:
    folder = args.folder
    if args.output:
        copy_model(editor, args.model, folder)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    saved = config["decoding"] or {}
    config["decoding"] = saved | {mode: saved.get(mode, {}) | settings}
    with open_output(str(folder / "config.json")) as stream:
        stream.write(json.dumps(config, indent=2, sort_keys=True).encode() + b"\n")
