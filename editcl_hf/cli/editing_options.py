"""The options that `editcl edit` and `editcl evaluate` share."""

import argparse
from typing import Any, NoReturn

from ..runtime.sessions import BACKENDS
from ..text.switches import GROUPS


class Parser(argparse.ArgumentParser):
    """Reports a bad option as every other mistake is reported: in one line."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def add_editing_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the group of options for the model, less `--grade`, which differs between the verbs."""
    group = parser.add_argument_group("editing")
    group.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    group.add_argument("--mode", help="compress, headline, simplify, or another that the model was trained with")
    group.add_argument("--ratio", type=float, metavar="R", help="the length wanted, as a share of the characters")
    group.add_argument(
        "--min-score", type=float, metavar="P", help="make no edit that scores less, from 0 to 1; default: the mode's"
    )
    group.add_argument("--max-iterations", type=int, metavar="N", help="the most rounds of editing for a sentence")
    rules: dict[str, Any] = {"action": "extend", "type": rule_names, "metavar": "RULE,..."}
    group.add_argument("--off", **rules, help="rules to switch off: negations,articles, or all of guards or mend")
    group.add_argument("--on", **rules, help="rules to switch on, named as for --off")
    group.add_argument("--language", metavar="CODE", help="such as de; default: the mode's. English rules need en")
    group.add_argument("--max-sentences", type=int, metavar="N", help="the most sentences that are edited together")
    group.add_argument("--batch-size", type=int, metavar="N", help="sentences edited at once")
    group.add_argument("--device", metavar="D", help="cpu, cuda, cuda:1, mps, ...")
    group.add_argument("--backend", choices=BACKENDS, help="auto takes the fastest that is installed")
    return group


def rule_names(text: str) -> list[str]:
    return [name.strip().replace("-", "_") for name in text.split(",")]


def editing_options(args: argparse.Namespace) -> dict[str, Any]:
    """The pipeline's keyword arguments for that group. The pipeline checks them, and takes None for its default."""
    options = {name: getattr(args, name) for name in ("mode", "ratio", "min_score", "max_iterations", "batch_size")}
    off, on = dict.fromkeys(args.off or (), False), dict.fromkeys(args.on or (), True)
    if both := sorted(off.keys() & on.keys()):
        raise ValueError(f"--on and --off both name {', '.join(both)}")
    switches = off | on
    groups = {name: switches.pop(name) for name in GROUPS if name in switches}
    further = {"switches": switches or None, "language": args.language, "max_sentences": args.max_sentences}
    return options | groups | {name: value for name, value in further.items() if value is not None}
