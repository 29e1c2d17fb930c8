"""The options that `editcl edit` and `editcl evaluate` share."""

import argparse
from typing import Any, NoReturn

from ..runtime.backends import BACKENDS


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
    group.add_argument("--batch-size", type=int, metavar="N", help="sentences edited at once")
    group.add_argument("--device", metavar="D", help="cpu, cuda, cuda:1, mps, ...")
    group.add_argument("--backend", choices=BACKENDS, help="default: torch; auto takes the fastest that is installed")
    return group


def editing_options(args: argparse.Namespace) -> dict[str, Any]:
    """The pipeline's keyword arguments for that group. The pipeline checks them, and takes None for its default."""
    return {name: getattr(args, name) for name in ("mode", "ratio", "min_score", "max_iterations", "batch_size")}
