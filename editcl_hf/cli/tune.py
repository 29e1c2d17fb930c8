"""`editcl tune`: fit one mode's decoding settings to a dev set, within limits, and save them with the model."""

import argparse
import json
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any

from ..data.output import open_output
from ..data.tables import Row
from ..imitation.fitting import SCORED_TRIALS, SOURCES, TRIALS, Aim, fit_mode, read_limits, sample
from ..imitation.trials import CLEAN_EDIT_RATE, DevSet, Metric, with_settings
from ..metrics.scoring import check_metrics
from ..metrics.tuning import Limit, Settings, Trial
from .destinations import check_destination, copy_model, refuse_adapter
from .editing_options import Parser
from .loading import load_editor
from .report import check_suited, choose_metrics
from .rows import add_data_options, asked_inputs, load_rows

SOUND = ["broken_words<=1", "damage<=0.5", "fluency_gap<=0.10"]
LIMITS_BY_MODE = {
    "compress": ["length_ratio<=0.80", *SOUND],
    "simplify": ["broken_words<=2", "damage<=1", "fluency_gap<=0.15"],
}
# Copying is always allowed, so on marked sentences that is a limit, and the aim is to do the most within it.
MARKED_LIMIT = "allowed>=90"


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="editcl tune", description="Fit a mode's decoding settings to a dev set.", allow_abbrev=False)
    parser.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    parser.add_argument("--output", metavar="FOLDER", help="save a tuned copy here; default: change the model's folder")
    parser.add_argument("--mode", help="default: the data's mode, or else the model's first")
    parser.add_argument("--ratio", type=float, metavar="R", help="ask for this length, to tune goal_min_score")
    parser.add_argument("--grade", type=int, metavar="G", help="ask for this grade, to tune goal_min_score")
    parser.add_argument("--metric", metavar="NAME|MODULE:FUNCTION", help="what to improve; default: by mode and data")
    parser.add_argument("--lower-is-better", action="store_true", help="for a function that counts errors")
    parser.add_argument("--limit", action="append", default=[], metavar="NAME<=X", help="add or change a limit")
    parser.add_argument("--no-fluency", action="store_true", help="drop the limit that needs GPT-2")
    parser.add_argument(
        "--trials",
        type=int,
        metavar="N",
        help=f"the most settings to try; default: {TRIALS}, or {SCORED_TRIALS} if scored",
    )
    parser.add_argument(
        "--sources", type=int, default=SOURCES, metavar="N", help=f"the most sources to use; default: {SOURCES}"
    )
    parser.add_argument("--device", metavar="D")
    add_data_options(parser, "dev")
    parser.set_defaults(fluency=False, metrics=None)
    args = parser.parse_args(argv)
    args.metric = args.metric and find_metric(args.metric)
    args.limit = read_limits(args.limit)
    refuse_adapter(args.model, "tuning")
    args.folder = check_destination(args.model, args.output)
    if args.sources < 1:
        parser.error("--sources must be 1 or more")
    return args


def find_metric(name: str) -> Metric:
    """A metric's name, or the function that `module:function` names. The module may be in the current folder."""
    if ":" not in name:
        return check_metrics([name])[0]
    sys.path.append(os.getcwd())
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"--metric {name} is not a module:function that can be imported: {error}") from error
    if not callable(function):
        raise ValueError(f"--metric {name} is not a function")
    return function


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    rows = sample(load_rows(args), args.sources)
    if "target" not in rows[0] and not any(row.get("marked") for row in rows):
        raise ValueError(f"{args.data} has no references or marks to tune on: see --references, or use marked:PATH")
    editor = load_editor(args.model, args.device)
    config = editor.model.config
    items = [item | ({} if args.ratio is None else {"ratio": args.ratio}) for item in asked_inputs(rows, args, config)]
    modes = {item.get("mode") or config.modes[0] for item in items}
    if len(modes) > 1:
        raise ValueError(f"the data has several modes ({', '.join(sorted(modes))}): tune one at a time, with --mode")
    mode = modes.pop()
    if (args.ratio is not None or args.grade is not None) and mode not in config.scored_modes:
        raise ValueError(f"--ratio and --grade tune a scored mode's goal_min_score, and this model's {mode} is not one")
    args.mode = args.mode or rows[0].get("mode") or mode  # The task that the metric and the limits are chosen for.
    fitted = fit_mode(DevSet(editor, rows, items, mode), choose_aim(rows, args), args.trials, show)
    save(editor, args, mode, fitted.settings if fitted.changed else {})
    print(fitted, file=sys.stderr)
    report = {"mode": mode, "settings": fitted.settings, "scores": fitted.scores}
    print(json.dumps(report | {"before": fitted.before, "changed": list(fitted.changed)}, indent=2))


def show(trial: Trial) -> None:
    print(", ".join(f"{name} {value:.3f}" for name, value in trial.scores.items()), file=sys.stderr)


def choose_aim(rows: list[Row], args: argparse.Namespace) -> Aim:
    usual, binding = list(map(Limit.parse, LIMITS_BY_MODE.get(args.mode, SOUND))), []
    if "target" in rows[0]:
        metric = args.metric or choose_metrics(rows, args)[0]
    else:
        metric = args.metric or ("grades_lower" if args.mode == "simplify" else "length_ratio")
        sound = [limit for limit in usual if limit.metric in ("broken_words", "damage")]
        usual, binding = [], [Limit.parse(MARKED_LIMIT), *sound]
    given = {limit.metric: limit for limit in (*binding, *args.limit)}
    if CLEAN_EDIT_RATE in given and "target" not in rows[0]:
        raise ValueError(f"{CLEAN_EDIT_RATE} needs references, and {args.data} has none")
    names = [name for name in (metric, *given) if isinstance(name, str) and name != CLEAN_EDIT_RATE]
    check_suited(names, rows, args.data)
    dropped = ["fluency_gap"] * args.no_fluency
    limits = [limit for limit in given.values() if limit.metric not in dropped]
    usual = [limit for limit in usual if limit.metric not in [*given, *dropped]]
    return Aim(metric, False if args.lower_is_better else None, limits, usual)


def save(editor: Any, args: argparse.Namespace, mode: str, settings: Settings) -> None:
    folder = args.folder
    if args.output:
        copy_model(editor, args.model, folder)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    config["decoding"] = with_settings(config["decoding"], mode, settings)
    with open_output(str(folder / "config.json")) as stream:
        stream.write(json.dumps(config, indent=2, sort_keys=True).encode() + b"\n")
