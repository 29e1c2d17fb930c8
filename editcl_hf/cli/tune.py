"""`editcl tune`: fit one mode's decoding settings to a dev set, within limits, and save them with the model."""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..data.output import open_output
from ..data.tables import Row
from ..metrics.scoring import check_metrics
from ..metrics.tuning import Limit, Settings, fit, search_space, with_floors_in_order
from ..search.requests import read_request
from .editing_options import Parser
from .loading import check_destination, copy_model, load_editor, refuse_adapter
from .report import check_suited, choose_metrics
from .rows import add_data_options, asked_inputs, load_rows
from .trials import make_scorer

TRIALS = 40
SCORED_TRIALS = 100  # These do not run the network.
SOUND = ["broken_words<=1", "damage<=0.5", "fluency_gap<=0.10"]
LIMITS_BY_MODE = {
    "compress": ["length_ratio<=0.80", *SOUND],
    "simplify": ["broken_words<=2", "damage<=1", "fluency_gap<=0.15"],
}
# Copying is always allowed, so on marked sentences that is a limit, and the aim is to do the most within it.
MARKED_LIMIT = "allowed>=90"
LOWER_ON_MARKED = ("length_ratio", "copy_rate", "ari", "broken_words", "damage")


class Aim(NamedTuple):
    metric: str
    limits: list[Limit]
    lower_is_better: Sequence[str]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="editcl tune", description="Fit a mode's decoding settings to a dev set.", allow_abbrev=False)
    parser.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    parser.add_argument("--output", metavar="FOLDER", help="save a tuned copy here; default: change the model's folder")
    parser.add_argument("--mode", help="default: the data's mode, or else the model's first")
    parser.add_argument("--ratio", type=float, metavar="R", help="ask for this length, to tune goal_min_score")
    parser.add_argument("--grade", type=int, metavar="G", help="ask for this grade, to tune goal_min_score")
    parser.add_argument("--metric", metavar="NAME", help="what to improve; default: by mode and data")
    parser.add_argument("--limit", action="append", default=[], metavar="NAME<=X", help="add or change a limit")
    parser.add_argument("--no-fluency", action="store_true", help="drop the limit that needs GPT-2")
    parser.add_argument(
        "--trials",
        type=int,
        metavar="N",
        help=f"the most settings to try; default: {TRIALS}, or {SCORED_TRIALS} if scored",
    )
    parser.add_argument("--sources", type=int, default=500, metavar="N", help="the most sources to use; default: 500")
    parser.add_argument("--device", metavar="D")
    add_data_options(parser, "dev")
    parser.set_defaults(fluency=False)
    args = parser.parse_args(argv)
    args.metrics = args.metric and check_metrics([args.metric])
    args.limit = list(map(Limit.parse, args.limit))
    check_metrics(limit.metric for limit in args.limit)
    refuse_adapter(args.model, "tuning")
    args.folder = check_destination(args.model, args.output)
    if args.sources < 1:
        parser.error("--sources must be 1 or more")
    return args


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    rows = load_rows(args)
    if "target" not in rows[0] and not any(row.get("marked") for row in rows):
        raise ValueError(f"{args.data} has no references or marks to tune on: see --references, or use marked:PATH")
    editor = load_editor(args.model, args.device)
    config = editor.model.config
    modes = {args.mode or row.get("mode") or config.modes[0] for row in rows}
    if len(modes) > 1:
        raise ValueError(f"the data has several modes ({', '.join(sorted(modes))}): tune one at a time, with --mode")
    mode = args.mode = modes.pop()
    if (args.ratio is not None or args.grade is not None) and mode not in config.scored_modes:
        raise ValueError(f"--ratio and --grade tune a scored mode's goal_min_score, and this model's {mode} is not one")
    rows = sample(rows, args.sources)
    items = [item if args.ratio is None else item | {"ratio": args.ratio} for item in asked_inputs(rows, args)]
    requests = [read_request(item, {}, config) for item in items]
    decoding = requests[0].decoding  # Not always the mode's own: a draft takes the chain search.
    goals = {request.ratio is not None or request.grade is not None for request in requests}
    start, grid = search_space(decoding, with_goal=True in goals, without_goal=False in goals)

    metric, limits, lower = choose_aim(rows, args)
    check_suited([metric, *(limit.metric for limit in limits)], rows, args.data)
    scorer = make_scorer(editor, rows, items, mode)
    scored = decoding.search == "scored"
    trials = args.trials if args.trials is not None else SCORED_TRIALS if scored else TRIALS
    for best in fit(
        start, lambda own: scorer(with_floors_in_order(own, decoding)), metric, limits, grid, trials, lower, scored
    ):
        print(", ".join(f"{name} {value:.3f}" for name, value in best.scores.items()), file=sys.stderr)
    if missed := [limit.metric for limit in limits if limit.excess(best.scores[limit.metric])]:
        raise ValueError(f"no setting met the limit on {' and '.join(missed)}, so nothing is saved: see --limit")
    settings = with_floors_in_order(best.settings, decoding)
    save(editor, args, mode, settings)
    print(json.dumps({"mode": mode, "settings": settings, "scores": best.scores}, indent=2))


def sample(rows: list[Row], count: int) -> list[Row]:
    sources = list(dict.fromkeys(row["source"] for row in rows))
    chosen = set(random.Random(0).sample(sources, min(len(sources), count)))
    return [row for row in rows if row["source"] in chosen]


def choose_aim(rows: list[Row], args: argparse.Namespace) -> Aim:
    usual = list(map(Limit.parse, LIMITS_BY_MODE.get(args.mode, SOUND)))
    if "target" in rows[0]:
        metric, lower = choose_metrics(rows, args)[0], ["ter"]
    else:
        metric, lower = (
            args.metric or ("grades_lower" if args.mode == "simplify" else "length_ratio"),
            list(LOWER_ON_MARKED),
        )
        usual = [Limit.parse(MARKED_LIMIT), *(one for one in usual if one.metric in ("broken_words", "damage"))]
    given = {limit.metric: limit for limit in (*usual, *args.limit)}
    fluency = given.pop("fluency_gap", None)  # It is the dearest, so it goes last.
    return Aim(metric, [*given.values(), *([fluency] if fluency and not args.no_fluency else [])], lower)


def save(editor: Any, args: argparse.Namespace, mode: str, settings: Settings) -> None:
    folder = args.folder
    if args.output:
        copy_model(editor, args.model, folder)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    saved = config["decoding"] or {}
    config["decoding"] = saved | {mode: saved.get(mode, {}) | settings}
    with open_output(str(folder / "config.json")) as stream:
        stream.write(json.dumps(config, indent=2, sort_keys=True).encode() + b"\n")
