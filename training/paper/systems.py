"""A trained row as something to decode with, and the one search that tunes every row's decoding."""

import dataclasses
import statistics
from collections.abc import Sequence
from typing import Any, Protocol

from transformers import pipeline

from editcl_hf.data import references
from editcl_hf.data.inputs import edit_distinct, input_of
from editcl_hf.data.schema import Row
from editcl_hf.imitation.trials import with_settings
from editcl_hf.metrics import score
from editcl_hf.metrics.tuning import Settings, fit
from editcl_hf.search.requests import read_request

BATCH_SIZE = 128
# Wider and coarser than that of `editcl tune`, since a row may have learned to delete nothing.
BIASES: dict[str, list[Any]] = {
    "deletion_bias": [-2, -1, 0, 0.5, 1, 2, 4, 8],
    "insertion_bias": [-8, -2, 0, 1, 2, 4],
}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "argmax": BIASES | {"max_iterations": [1, 2, 10]},
    "chain": BIASES
    | {
        "usual_ratio": [None, 0.85, 0.75, 0.65],
        "min_confidence": [0.02, 0.1, 0.3, 0.5],
        "copy_weight": [0.15, 0.5, 1],
        "consensus": [0, 1, 3],
    },
}
# No single step of that grid moves a row that is sure of every word. These hold it to a length.
HARD_LENGTHS: list[Settings] = [{"usual_ratio": ratio, "ratio_weight": 200} for ratio in (0.85, 0.75, 0.65)]


class System(Protocol):
    start: Settings
    grid: dict[str, list[Any]]
    leaps: Sequence[Settings]

    def __call__(self, rows: Sequence[Row], settings: Settings) -> dict[str, Any]:
        """`outputs`, with one for each row, and whatever else is to be reported of them."""


class Editor:
    """`decoding` replaces the model's own. `example` is a row of the mode that it will be asked for."""

    def __init__(self, folder: str, device: Any, example: Row, decoding: dict | None) -> None:
        self.pipeline = pipeline("text-editing", model=folder, device=device)
        self.config = config = self.pipeline.model.config
        self.saved = config.decoding = decoding or config.decoding
        self.mode = example.get("mode") or config.modes[0]
        own = read_request(self._input(example), {}, config).decoding
        self.grid = GRIDS[own.search]
        self.leaps: Sequence[Settings] = HARD_LENGTHS if own.search == "chain" else ()
        self.start = {name: dataclasses.asdict(own)[name] for name in self.grid}

    def _input(self, row: Row) -> Any:
        return input_of(row, self.config.own_controls, self.config.graded_modes, self.mode)

    def __call__(self, rows: Sequence[Row], settings: Settings) -> dict[str, Any]:
        self.config.decoding = with_settings(self.saved, self.mode, settings)
        results = edit_distinct(self.pipeline, list(map(self._input, rows)), batch_size=BATCH_SIZE, progress=False)
        actions = statistics.mean(result["iterations"] for result in results)
        return {"outputs": [result["edited_text"] for result in results], "actions": actions}


def tune(system: System, dev: Sequence[Row], metric: str, trials: int) -> Settings:
    """The settings that score best on `dev`. Each takes every value of its grid while trials last. Then the leaps."""
    sources, wanted = [row["source"] for row in dev], list(map(references, dev))

    def scorer(settings: Settings) -> Any:
        return score(sources, system(dev, settings)["outputs"], wanted, [metric]).__getitem__

    *_, best = fit(system.start, scorer, metric, (), system.grid, trials, sweep=True)
    leaps = [best.settings | leap for leap in system.leaps]
    scores = [best.scores[metric], *(scorer(settings)(metric) for settings in leaps)]
    return [best.settings, *leaps][scores.index(max(scores))]
