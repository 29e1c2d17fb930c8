"""The `editcl` command. Each verb is a module with a `main(argv)`, imported only when it is asked for."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

VERBS = {
    "edit": "compress or simplify text",
    "train": "train or fine-tune a model on pairs of texts",
    "evaluate": "score a model, or a file of outputs",
    "tune": "fit a model's decoding settings to a dev set",
    "export": "write a model for ONNX Runtime",
    "demo": "try a model in a browser",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb. A user's mistake (any `ValueError` or `OSError`) becomes one line and exit status 1."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="editcl", description="Edit text with EditCL models.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    for name, summary in VERBS.items():
        verbs.add_parser(name, help=summary)
    verb = parser.parse_args(argv[:1]).verb
    try:
        importlib.import_module(f"{__name__}.{verb}").main(argv[1:])
    except BrokenPipeError:
        # The reader left early, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, FloatingPointError) as error:
        print(f"editcl {verb}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
