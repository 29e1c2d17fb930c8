"""`editcl edit`: compress or simplify sentences, files, tables and documents."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..data.output import open_output, same_file
from .edit_arguments import parse
from .input_kinds import Input
from .inputs import check_output, open_inputs
from .loading import load_quickest
from .patches import as_patch, name_in_patch
from .run import Run, findings


class Unchanged(Exception):
    """Abandons the new copy of a file, which then keeps its date."""


def main(argv: Sequence[str]) -> int:
    """What can be refused is refused first, since a model can take seconds to load."""
    args = parse(argv)
    refuse_own_output(args)
    run = Run(args)
    inputs = open_inputs(args)
    for one in inputs:
        check_output(one, args)
        if args.in_place and not os.access(one.name, os.W_OK):
            raise PermissionError(f"{one.name}: no permission to write there")
    with open_output(args.output) as stream:
        run.start(load_quickest(args.model, args.device, args.backend), progress=args.in_place or not stream.isatty())
        for one in inputs:
            write(one, stream, run, args)
    return run.finish()


def write(one: Input, stream: BinaryIO, run: Run, args: argparse.Namespace) -> None:
    if args.check:
        for edited in one.results(run):
            stream.writelines(f"{line}\n".encode(errors="surrogateescape") for line in findings(one.name, edited))
            stream.flush()
    elif args.in_place:
        with suppress(Unchanged), open_output(one.name) as copy:
            if not one.write_back(copy, run):
                raise Unchanged
    elif args.format == "patch":
        one.write_back(after := io.BytesIO(), run)
        stream.writelines(as_patch(name_in_patch(one.name), Path(one.name).read_bytes(), after.getvalue()))
    else:
        one.write(stream, run, args.format, args.output)


def refuse_own_output(args: argparse.Namespace) -> None:
    """`--input f >> f` would read its own results for ever. `--output` is safe, as it replaces the file at the end."""
    if args.output not in (None, "-", "/dev/stdout"):
        spared = [*args.protect_file, *(args.input if args.format == "patch" else ())]
        if any(same_file(args.output, path) for path in spared):
            raise ValueError(f"--output {args.output} would overwrite a file that this command reads")
        return
    with suppress(io.UnsupportedOperation):  # A stream in memory has no descriptor, and is no file.
        for path in args.input:
            if same_file(sys.stdout.fileno(), sys.stdin.fileno() if path == "-" else path):
                name = "standard input" if path == "-" else path
                raise ValueError(f"{name} is also standard output: to write a file back, use --in-place or --output")
