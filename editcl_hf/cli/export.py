"""`editcl export`: write a model with its graphs for ONNX Runtime."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..runtime.export import PRECISIONS, export_graphs
from ..runtime.model_files import NoWholeGraph, files_fingerprint, find_model
from ..runtime.sessions import MANIFEST, SUBFOLDER, read_manifest
from .destinations import check_destination, copy_model, refuse_adapter
from .editing_options import Parser
from .loading import load_editor


def main(argv: Sequence[str]) -> None:
    parser = Parser(prog="editcl export", description="Write a model for ONNX Runtime.", allow_abbrev=False)
    parser.add_argument("--model", metavar="FOLDER|HUB_ID", help="default: the bundled model")
    parser.add_argument("--output", metavar="FOLDER", help="save an exported copy here; default: the model's folder")
    parser.add_argument("--precision", choices=PRECISIONS, default=PRECISIONS[0], help="default: int8")
    args = parser.parse_args(argv)
    if args.output:
        refuse_adapter(args.model, "--output")
    folder = check_destination(args.model, args.output)
    editor = load_editor(args.model, "cpu")
    with tempfile.TemporaryDirectory() as graphs:  # A failed export leaves the folder as it was.
        export_graphs(editor.model, Path(graphs), args.precision)
        if args.output:
            copy_model(editor, args.model, folder)
        with suppress(NoWholeGraph):  # `OnnxEditor` knows the weights by their files.
            manifest = Path(graphs, MANIFEST)
            known = read_manifest(manifest) | {"files": files_fingerprint(*find_model(folder))}
            manifest.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")
        shutil.copytree(graphs, folder / SUBFOLDER, dirs_exist_ok=True)
    shutil.copymode(folder, folder / SUBFOLDER)
    print(f"Wrote {folder}. Pass it as --model, with --backend onnx.", file=sys.stderr)
