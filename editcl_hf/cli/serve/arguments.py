"""The flags of `editcl serve`, and its token."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...runtime.sessions import BACKENDS
from ..editing_options import Parser
from .limits import Limits

TOKEN_VARIABLE = "EDITCL_TOKEN"


def read_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="editcl serve", description="Edit text over HTTP.", allow_abbrev=False)
    add = parser.add_argument_group("the model").add_argument
    add("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    add("--device", metavar="D", help="cpu, cuda, cuda:1, mps, ...")
    add("--backend", choices=BACKENDS, help="default: as for editcl edit")
    add("--batch-size", type=int, metavar="N", help="sentences edited at once")
    add("--count-with", metavar="FOLDER|HUB_ID", help="the tokenizer for callers' max_tokens")

    add = parser.add_argument_group("access").add_argument
    add("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    add("--port", type=int, default=8000, help="0 takes a free one; default: %(default)s")
    add("--token-file", metavar="FILE", help=f"demand the bearer token in this file; default: any in {TOKEN_VARIABLE}")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name that callers may use for the server")
    add("--access-log", action="store_true", help="print a line for each request, without its text")

    add, usual = parser.add_argument_group("limits").add_argument, Limits()
    limits = {
        "--max-bytes": (usual.body_bytes, "in a request's body"),
        "--max-texts": (usual.texts, "in a request"),
        "--max-characters": (usual.characters, "in all of a request's texts and drafts"),
        "--max-queue": (usual.queue, "requests that are accepted and not yet answered"),
        "--timeout": (usual.seconds, "seconds for a client to send its headers, to send its body, or to read"),
    }
    for flag, (default, meaning) in limits.items():
        add(flag, type=int, default=default, metavar="N", help=f"{meaning}; default: %(default)s")

    args = parser.parse_args(argv)
    if not 0 <= args.port < 65536:
        parser.error(f"--port must be from 0 to 65535, not {args.port}")
    for flag in (*limits, "--batch-size"):
        if (value := getattr(args, flag[2:].replace("-", "_"))) is not None and value < 1:
            parser.error(f"{flag} must be 1 or more, not {value}")
    for name in args.allow_host:
        if not re.fullmatch(r"\*|(\*\.)?[\w.-]+|\[[\da-fA-F:]+\]", name):
            parser.error(f"--allow-host takes a name such as edit.example or *.example, with no port, not {name!r}")
    return args


def read_token(file: str | None) -> str | None:
    """Never from a flag, which any user of the machine can see. An empty one must not leave the server open."""
    if file is not None:
        source, token = file, Path(file).expanduser().read_text(encoding="utf-8-sig", errors="replace").strip()
    elif TOKEN_VARIABLE in os.environ:
        source, token = TOKEN_VARIABLE, os.environ[TOKEN_VARIABLE].strip()
    else:
        return None
    if not re.fullmatch(r"[!-~]+", token):
        raise ValueError(f"the token in {source} must be one word of ASCII characters, and not empty")
    return token
