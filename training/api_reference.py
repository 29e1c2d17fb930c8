"""Write docs/api.md from the package's signatures and docstrings: `python training/api_reference.py`."""

import ast
import dataclasses
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs/api.md"
# Each module, with the names to show if they are not its `__all__`.
MODULES = {
    "editcl_hf": "",
    "editcl_hf.configuration_editcl": "Decoding",
    "editcl_hf.data": "",
    "editcl_hf.metrics": "",
    "editcl_hf.readability_editcl": "",
    "editcl_hf.documents.tables": "Column table_columns",
    "editcl_hf.text.marks": "read_marks allows",
}
METHODS = {
    "EditCLCollator": "__call__",
    "EditCLConfig": "warm add_control decoding_for controls modes scored_modes",
    "EditCLForTextEditing": "from_pretrained from_backbone from_tokenizer generate forward save_pretrained push_to_hub "
    "find_tokenizer use_tokenizer resize_token_embeddings set_input_embeddings add_scorer hand_to_heads",
    "EditCLTrainer": "train evaluate predict save_model create_model_card",
    "TextEditingPipeline": "__call__ save_pretrained push_to_hub",
}
CONSTANTS = {
    "DEFAULT_MODEL": "The folder of the [bundled model](../model_cards/default.md).",
    "CORPORA": "The [published corpora](data.md), by name.",
    "DEFAULT_METRICS": "The names of the metrics that `score` gives unless told otherwise.",
    "METRICS": "Every [metric](metrics.md), by name.",
    "GRADES": "The reading grades that can be asked for.",
}
HEAD = """\
# API reference

`python training/api_reference.py` makes this page from the code. It lists what the package adds to Transformers or
changes: a class also has all that its base has. [Editing](editing.md) describes the pipeline's options."""


def _definition(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _block(lines: list[str]) -> str:
    return "\n".join(["```py", *lines, "```"])


def _signature(name: str, function: Any) -> str:
    """As the source spells it, so that it is the same under any version of the libraries."""
    source = textwrap.dedent(inspect.getsource(function))
    header = re.findall(r"(?ms)^def \w+(\(.*?\) -> .*?):(?:  # [^\n]*)?$", source)[0]
    header = re.sub(r"\n    (self|cls),(?=\n)|\b(self|cls)(, |(?=\)))", "", header, count=1)
    return _block([name + (header.removesuffix(" -> None") if function.__name__ == "__init__" else header)])


def _doc(thing: Any) -> str:
    """The thing's own docstring. Its examples are parts of programs, which the manual's tests must not run."""
    return (ast.get_docstring(_definition(thing)) or "").replace("```python", "```py")


def _fields(cls: type) -> Iterator[str]:
    """A record's own fields, with their comments, or with their help if they are also flags."""
    lines = textwrap.dedent(inspect.getsource(cls)).splitlines()
    helps = {field.name: field.metadata.get("help") for field in getattr(cls, "__dataclass_fields__", {}).values()}
    for node in _definition(cls).body:
        if not isinstance(node, ast.AnnAssign) or (name := ast.unparse(node.target)).startswith("_"):
            continue
        if helps.get(name):
            yield from textwrap.wrap(helps[name].replace("%%", "%"), 116, initial_indent="# ", subsequent_indent="# ")
            default = vars(cls).get(name, dataclasses.MISSING)
            shown = f'"{default}"' if isinstance(default, str) else repr(default)  # As ruff formats it.
            yield f"{name}: {ast.unparse(node.annotation)}" + f" = {shown}" * (default is not dataclasses.MISSING)
            continue
        first = node.lineno - 1
        while lines[first - 1].lstrip().startswith("#"):
            first -= 1
        yield from (line.removeprefix("    ") for line in lines[first : node.end_lineno])


def _class(name: str, cls: type) -> Iterator[str]:
    if base := next((base for base in cls.__mro__ if base.__module__.startswith("transformers.")), None):
        yield f"Extends Transformers' `{base.__name__}`."
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        yield _block(list(_fields(cls)))
    else:
        yield _signature(name, inspect.getattr_static(cls, "__init__"))
    yield _doc(cls)
    for method in METHODS.get(name, "").split():
        member = getattr(cls, method)
        yield f"#### `{name}.{method}`"
        if isinstance(member, property):
            yield f"A property: `{ast.unparse(_definition(member.fget).returns)}`. {_doc(member.fget)}".strip()
        else:
            yield from (_signature(method, member), _doc(member))


def _sections() -> Iterator[str]:
    yield HEAD
    for path, names in MODULES.items():
        module = importlib.import_module(path)
        yield f"## `{path}`"
        for name in names.split() or module.__all__:
            thing = getattr(module, name)
            yield f"### `{name}`"
            if inspect.isclass(thing):
                yield from _class(name, thing)
            elif callable(thing):
                yield from (_signature(name, thing), _doc(thing))
            else:
                yield CONSTANTS[name]


def page() -> str:
    return "\n\n".join(filter(None, _sections())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
