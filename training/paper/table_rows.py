"""One row of a table: its arguments, its training, and its outputs. Each step that is done is found on disk."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import autoregressive
import torch
from systems import Editor, System, tune

from editcl_hf import EditCLCollator
from editcl_hf.data import add_grades, load_data
from editcl_hf.data.output import open_output
from editcl_hf.imitation.curriculum import DIFFICULTIES, edit_distance
from editcl_hf.imitation.fitting import sample
from editcl_hf.imitation.recipe import as_flags, parse_stages, read_recipe
from editcl_hf.imitation.stages import RESULTS, train

CORRELATION_PAIRS = 5000
# These may change between the spells of one run.
PLACES = ("--data_dir", "--output_dir", "--model_name_or_path", "--dataloader_num_workers")


def read_plan(path: Path) -> dict[str, Any]:
    """What a table is to show. One that is `like` another has its settings and its rows, so their runs serve both."""
    table = read_recipe(str(path))
    if "recipe" in table:
        table["recipe"] = path.parent / table["recipe"]
    base = read_plan(path.parent / table.pop("like")) if "like" in table else {"rows": {}}
    rows = base["rows"] | table.get("rows", {})
    return base | {"show": list(rows)} | table | {"rows": rows}


@dataclass
class Experiment:
    table: dict[str, Any]
    recipe: dict[str, Any]
    root: Path
    flags: Sequence[str]
    decoding: Path | None = None  # A recipe whose decoding settings replace the models' own.
    trials: int = 0  # For tuning each run's decoding on dev.

    def __post_init__(self) -> None:
        settings = read_recipe(str(self.decoding)).get("model_settings", {}) if self.decoding else {}
        self.decoding_settings = settings.get("decoding")
        if self.decoding and not self.decoding_settings:
            raise ValueError(f"{self.decoding} has no decoding among its model_settings")

    def folder(self, name: str, seed: int) -> Path:
        return self.root / f"seed-{seed}" / name.lower().replace(" ", "-").replace("%", "")

    def outputs_file(self, name: str, seed: int) -> Path:
        own = not self.trials and self.table["rows"][name].get("autoregressive")
        return self.folder(name, seed) / f"outputs-{self.table['split']}{'' if own else self.suffix}.json"

    @property
    def suffix(self) -> str:
        return (f"-{self.decoding.stem}" if self.decoding else "") + (f"-tuned-{self.trials}" if self.trials else "")

    def earlier_row(self, name: str) -> str | None:
        """A row that comes `after` another is the recipe's last stage. Under a one-stage recipe it starts afresh."""
        return self.table["rows"][name].get("after") if len(self.recipe.get("stages", ())) > 1 else None

    def command(self, name: str, seed: int) -> list[str]:
        """The row's flags for `editcl train`."""
        own = {key: value for key, value in self.table["rows"][name].items() if key not in ("after", "autoregressive")}
        if earlier := self.earlier_row(name):
            own["model_name_or_path"] = str(self.folder(earlier, seed))
        own |= {"seed": seed, "output_dir": str(self.folder(name, seed)), "resume_from_checkpoint": "last"}
        stage = self.recipe.get("stages", [{}])[-1 if earlier else 0]
        shared = {key: value for key, value in self.recipe.items() if key != "stages"} | stage
        return [*as_flags(shared), *self.flags, *as_flags(own)]

    def scored_rows(self, split: str | None = None) -> list[dict[str, Any]]:
        """A whole split of the recipe's first dev corpus."""
        data_args = next(parse_stages(self.command(self.table["show"][0], 0)))[1]
        spec = data_args.specs(data_args.dev_data)[0]
        spec.pop("limit", None)
        return add_grades(load_data(spec, split or self.table["split"])).to_list()

    def check_settings(self, name: str, seed: int) -> None:
        """Refuse to pass off a run under other settings as this one."""
        settings: dict[str, list[str]] = {}
        for word in self.command(name, seed):
            if word.startswith("--"):
                values = settings[word] = []
            else:
                values.append(word)
        for place in PLACES:
            settings.pop(place, None)
        file = self.folder(name, seed) / "row.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            _write(file, settings)
        saved = json.loads(file.read_text(encoding="utf-8"))
        if changed := sorted(flag for flag in {*saved, *settings} if saved.get(flag) != settings.get(flag)):
            raise ValueError(f"{file.parent} holds a run with another {changed[0]}: name a new --output_dir")

    def train(self, name: str, seed: int) -> None:
        if (self.folder(name, seed) / RESULTS).exists():
            return
        if earlier := self.earlier_row(name):
            self.train(earlier, seed)
        self.check_settings(name, seed)
        learn = autoregressive.train if self.table["rows"][name].get("autoregressive") else train
        learn(*next(parse_stages(self.command(name, seed))))

    def run(self, name: str, seed: int, rows: list[dict[str, Any]]) -> None:
        self.check_settings(name, seed)
        if self.outputs_file(name, seed).exists():
            return
        self.train(name, seed)
        _, data_args, args = next(parse_stages(self.command(name, seed)))
        folder = self.folder(name, seed)
        state = json.loads((folder / "trainer_state.json").read_text(encoding="utf-8"))
        curve: dict[int, float] = {}
        for entry in state["log_history"]:
            if "eval_loss" in entry:  # The last step has a second entry, which is the best model's.
                curve.setdefault(entry["step"], entry["eval_loss"])
        found: dict[str, Any] = {
            "updates": min(curve, key=curve.__getitem__, default=state["global_step"]),
            "dev_losses": list(curve.items()),
            "share": args.final_competence,
            "ranked": args.curriculum_steps != 0,
            "hardware": torch.cuda.get_device_name() if args.device.type == "cuda" else "a CPU",
        }
        system: System
        if self.table["rows"][name].get("autoregressive"):
            system = autoregressive.Rewriter(str(folder), args.device)
        else:
            system = editor = Editor(str(folder), args.device, rows[0], self.decoding_settings)
            if found["ranked"]:
                found["correlation"] = _correlation(editor.pipeline, data_args.load(None)[0], args.difficulty)
        found |= system(rows, system.start)
        if self.trials:
            settings = tune(system, sample(self.scored_rows("dev"), None), self.table["metrics"][0], self.trials)
            found |= {"untuned": found["outputs"], "settings": settings}
            if settings != system.start:
                found |= system(rows, settings)
        _write(self.outputs_file(name, seed), found)


def _correlation(editor: Any, pairs: Any, criterion: str) -> float | None:
    """Pearson's r of a criterion with the edit distance, on a sample of the training pairs."""
    collator = EditCLCollator(editor.tokenizer, editor.model.config)
    rows = pairs.shuffle(0).select(range(min(CORRELATION_PAIRS, len(pairs)))).to_list()
    read = [(collator.read(row), row) for row in rows]
    values = [[measure(*item) for item in read] for measure in (DIFFICULTIES[criterion], edit_distance)]
    return statistics.correlation(*values) if all(len(set(column)) > 1 for column in values) else None


def _write(file: Path, value: Any) -> None:
    with open_output(str(file)) as stream:
        stream.write(json.dumps(value).encode())
