"""The `editcl` command. Each verb is a module with a `main(argv)`, imported only when it is asked for."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .failures import explain

VERBS = {
    "edit": "compress or simplify text",
    "train": "train or fine-tune a model on pairs of texts",
    "evaluate": "score a model, or a file of outputs",
    "tune": "fit a model's decoding settings to a dev set",
    "export": "write a model for ONNX Runtime",
    "demo": "try a model in a browser",
    "serve": "edit text over HTTP",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb, which may return its own status. A failure that is no bug becomes one line and exit status 1."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="editcl", description="Edit text with EditCL models.")
    parser.add_argument("--version", action="version", version=f"editcl_hf {__version__}")
    verbs = parser.add_subparsers(dest="verb", required=True)
    for name, summary in VERBS.items():
        verbs.add_parser(name, help=summary)
    verb = parser.parse_args(argv[:1]).verb
    try:
        return importlib.import_module(f"{__name__}.{verb}").main(argv[1:]) or 0
    except BrokenPipeError:
        # The reader left early, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
    except KeyboardInterrupt:
        return 130
    # By now the traceback, and any memory that it held, has been let go.
    print(f"editcl {verb}: {cause}", file=sys.stderr)
    return 1
