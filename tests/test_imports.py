"""Imports point one way, and what a saved model carries is whole."""

import ast
import importlib.util
import sys
from pathlib import Path

import pytest

from editcl_hf.saved.remote_code import INFERENCE_FOLDERS, flat_code

ROOT = Path(__file__).parents[1]
# Each may import only from itself and from those before it. "" is the package's own `__init__`.
LAYERS = [
    *("text", "readability_editcl", "configuration_editcl", "network", "search", "saved", "runtime"),
    *("modeling_editcl", "pipeline_editcl", "bundled", "importing", "loading", ""),
    *("data", "documents", "registration", "onnx_editor", "metrics", "imitation", "cli"),
]


def imports(file):
    """The full name of everything that the file imports, within functions too."""
    package = ".".join(file.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def files(folder):
    return sorted((ROOT / folder).rglob("*.py"))


def test_imports_point_down():
    upward = []
    for file in files("editcl_hf"):
        own = file.relative_to(ROOT).with_suffix("").parts[1]
        for name in imports(file):
            package, layer, *_ = [*name.split("."), ""]
            rank = LAYERS.index(layer if layer in LAYERS else "")
            if package == "editcl_hf" and own != "__init__" and rank > LAYERS.index(own):
                upward.append((file.name, name))
    assert upward == []


@pytest.mark.parametrize("file", files("editcl_hf/text"), ids=lambda file: file.name)
def test_text_needs_neither_torch_nor_transformers(file):
    assert {name.split(".")[0] for name in imports(file)}.isdisjoint({"torch", "transformers"})


def test_the_scripts_use_the_command_line_only_as_a_user_would():
    used = {name for file in files("training") for name in imports(file) if name.startswith("editcl_hf.cli")}
    assert used == {"editcl_hf.cli.main"}


def test_the_saved_code_imports_only_its_siblings_and_what_comes_with_transformers():
    code = flat_code()
    nested = [file for folder in INFERENCE_FOLDERS for file in files(f"editcl_hf/{folder}") if file.stem != "__init__"]
    assert len(code) == len(nested) + len(list(ROOT.glob("editcl_hf/*_editcl.py")))
    for name, source in code.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert node.level == 1 and f"{node.module}.py" in code, (name, node.module)

    present = {*sys.stdlib_module_names, "torch", "transformers", "huggingface_hub", "safetensors", "numpy", "tqdm"}
    optional = {"pysbd", "onnx", "onnxruntime"}
    assert {name.split(".")[0] for file in nested for name in imports(file)} <= {"editcl_hf", *present, *optional}
