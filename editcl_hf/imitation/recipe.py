"""What `editcl train` is told: a recipe file, flags, or both. A flag overrides the recipe."""

import dataclasses
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser

from ..data import add_grades, load_data, mix_corpora
from ..data.corpora import CORPORA
from ..data.text_files import open_text
from .arguments import EditCLTrainingArguments, option


@dataclass
class ModelArguments:
    model_name_or_path: str | None = field(
        default=None,
        metadata={"help": "An EditCL model to fine-tune, or 'default' for the bundled one.", "aliases": ["--model"]},
    )
    preset: str = field(default="warm", metadata={"help": "A new model's preset.", "choices": ["warm", "paper"]})
    backbone: str = option("google-t5/t5-small", "The pretrained encoder of a new warm model.")
    tokenizer_name: str | None = option(None, "By default the backbone's, or for the paper preset a new BPE.")
    bpe_merges: int = option(32000, "The size of that BPE.")
    model_settings: str | None = option(None, "Fields of EditCLConfig to change, as JSON.")
    backbone_settings: str | None = option(None, "Fields of the backbone's configuration to change, as JSON.")
    int8: bool = option(False, "Save the final weights as int8, a quarter of the size.")


@dataclass
class DataArguments:
    train_data: list[str] | None = option(None, "Files, Hub ids, CORPUS:FOLDER, or JSON with a path and options.")
    dev_data: list[str] | None = option(None, "The same, for evaluation. The first decides which model is best.")
    data_dir: str = option("", "The folder that relative paths of data start from.")
    source_column: str | None = option(None, "The column of texts to edit, if it is not 'source'.")
    target_column: str | None = option(None, "The column of edited texts, if it is not 'target'.")
    draft_column: str | None = option(None, "A column of drafts to start editing from.")
    mode: str | None = option(None, "The mode that your pairs train, if they have no mode column.")
    metrics: list[str] | None = option(None, "Metrics of the dev outputs. The decoding is fitted to the first.")

    def load(self, control_columns: Sequence[str] | None) -> tuple[Any, list[tuple[str, Any]]]:
        """The mixed training pairs, and each dev set with its name."""
        dev = [
            (spec.get("corpus") or Path(spec["path"]).stem, add_grades(load_data(spec, "dev")))
            for spec in self.specs(self.dev_data, control_columns)
        ]
        return mix_corpora(self.specs(self.train_data, control_columns), held_out=[pairs for _, pairs in dev]), dev

    def specs(self, given: Sequence[str] | None, control_columns: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Each as a dict for `load_data`."""
        columns = {name: getattr(self, name) for name in ("source_column", "target_column", "draft_column", "mode")}
        columns = {name: value for name, value in columns.items() if value}
        specs = []
        for text in given or ():
            spec: dict[str, Any] = parse_json(text, "a data spec") if text.startswith("{") else {"path": text}
            name, colon, folder = str(spec.get("path")).partition(":")
            if colon and name in CORPORA:
                spec |= {"corpus": name, "path": folder}
            if spec.get("path") and (spec.get("corpus") or os.path.exists(os.path.join(self.data_dir, spec["path"]))):
                spec["path"] = os.path.join(self.data_dir, spec["path"])
            for key in ("target_file", "draft_file"):
                if isinstance(files := spec.get(key), list):
                    spec[key] = [os.path.join(self.data_dir, str(file)) for file in files]
                elif files:
                    spec[key] = os.path.join(self.data_dir, str(files))
            own = [name for name in control_columns or () if name not in (spec.get("controls") or ())]
            specs.append(spec if spec.get("corpus") else columns | {"control_columns": own} | spec)
        return specs


def parse_json(text: str | None, what: str) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
    except ValueError as error:
        raise ValueError(f"{what} is not valid JSON ({error}): {text}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a JSON object, not {text}")
    return value


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def read_recipe(path: str) -> dict[str, Any]:
    with open_text(path) as file:
        try:
            recipe = yaml.safe_load(file.read())
        except yaml.YAMLError as error:
            raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(recipe, dict):
        raise ValueError(f"{path} must hold settings, as `name: value` lines")
    return recipe


def as_flags(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if value is not None:
            yield f"--{name}"
            for item in value if isinstance(value, list) else [value]:
                # YAML reads a bare `no`, as in `eval_strategy: no`, as false.
                yield json.dumps(item) if isinstance(item, dict) else "no" if item is False else str(item)


def parse_stages(argv: Sequence[str]) -> Iterator[tuple[ModelArguments, DataArguments, EditCLTrainingArguments]]:
    """The arguments of each stage. Each stage but the first starts from the model that the one before it saved."""
    kinds: list[Any] = [ModelArguments, DataArguments, EditCLTrainingArguments]
    parser = _Parser(
        kinds, prog="editcl train", usage="%(prog)s [RECIPE.yaml] [--SETTING VALUE ...]", allow_abbrev=False
    )
    has_recipe = bool(argv) and not argv[0].startswith("-")
    recipe, flags = (read_recipe(argv[0]), list(argv[1:])) if has_recipe else ({}, list(argv))
    stages = recipe.pop("stages", None) or [{}]
    known = {setting.name for kind in kinds for setting in dataclasses.fields(kind)}
    for name in (name for settings in (recipe, *stages) for name in settings if name not in known):
        raise ValueError(f"{argv[0]}: unknown setting {name!r}")
    previous: list[str] = []
    for number, stage in enumerate(stages, 1):
        given = [*as_flags(recipe | stage), *flags, *previous]
        folder = parser.parse_args(given).output_dir
        if folder is None:
            raise ValueError("--output_dir is needed: the folder to save the model in")
        if number < len(stages):
            folder = os.path.join(folder, f"stage-{number}")
        yield parser.parse_args_into_dataclasses([*given, "--output_dir", folder], look_for_args_file=False)
        previous = ["--model_name_or_path", folder]
