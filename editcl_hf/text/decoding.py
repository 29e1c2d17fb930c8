"""How a mode is decoded."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from typing import Any

from .switches import GROUPS, read_switches, switched_on

SEARCHES = ("scored", "chain", "argmax")
FLOORS = ("min_score", "goal_min_score")

# The modes that marked sentences teach, with the settings that a model is given for them.
SCORED_MODES: dict[str, dict[str, Any]] = {
    "compress": {
        "search": "scored",
        "min_score": 0.87,
        "goal_min_score": 0.8,
        "trim_weight": 0.45,
        "cut_weight": 0.14,
        "first_weight": 1.0,
    },
    "headline": {"search": "scored", "min_score": 0.65, "goal_min_score": 0.5, "trim_weight": 0.2, "cut_weight": 0.3},
    "simplify": {
        "search": "scored",
        "min_score": 0.8,
        "goal_min_score": 0.7,
        "trim_weight": 0.4,
        "cut_weight": 0.1,
        "swap_weight": 1.5,
        "split_weight": 0.7,
    },
}


@dataclasses.dataclass(frozen=True)
class Decoding:
    """How one mode is decoded. docs/editing.md describes each setting."""

    search: str = "chain"
    max_iterations: int = 10
    deletion_bias: float = 0.0
    insertion_bias: float = 0.0
    guards: bool = True
    mend: bool = True
    # These steer the chain search only.
    min_confidence: float = 0.3
    move_confidence: float = 0.7
    settled_confidence: float = 0.3
    copy_weight: float = 0.5
    join_weight: float = 1.0
    consensus: float = 0.0
    usual_ratio: float | None = None
    ratio_weight: float = 10.0
    grade_weight: float = 1.0
    grade_drop: int = 3
    fill_weight: float = 1.0
    # These hold under any search.
    switches: Any = ()  # Single guards and mending rules: given as a dict, and kept as its items.
    language: str | None = None
    # These steer the heads' searches only.
    max_sentences: int | None = None
    spaced_marks: bool = False
    # The floor holds under any search. The rest steer the scored search only.
    min_score: float | None = None
    goal_min_score: float | None = None
    trim_weight: float = 1.0
    cut_weight: float = 0.0
    swap_weight: float = 0.0
    split_weight: float = 0.0
    first_weight: float = 0.0

    def __post_init__(self) -> None:
        if self.search not in SEARCHES:
            raise ValueError(f"search must be 'scored', 'chain' or 'argmax', not {self.search!r}")
        if not isinstance(self.max_iterations, int) or self.max_iterations < 1:
            raise ValueError(f"max_iterations must be a whole number of 1 or more, not {self.max_iterations!r}")
        if self.max_sentences is not None and (type(self.max_sentences) is not int or self.max_sentences < 1):
            raise ValueError(f"max_sentences must be a whole number of 1 or more, not {self.max_sentences!r}")
        check_language(self.language)
        object.__setattr__(self, "switches", tuple(sorted(read_switches(self.switches).items())))
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.name in ("search", "switches", "language"):
                continue
            if not (isinstance(value, int | float) or value is field.default):
                kind = "true or false" if field.type is bool else "a number"
                kind += " (`switches` takes single rules)" * (field.name in GROUPS)
                raise ValueError(f"{field.name} must be {kind}, not {value!r}")
        for name in FLOORS:
            if isinstance(floor := getattr(self, name), bool) or not 0 <= (floor or 0) <= 1:
                raise ValueError(f"{name} is a probability, from 0 to 1, not {floor!r}")

    @functools.cached_property
    def guards_on(self) -> frozenset[str]:
        return switched_on("guards", self.guards, dict(self.switches), self.language)

    @functools.cached_property
    def mending_on(self) -> frozenset[str]:
        return switched_on("mend", self.mend, dict(self.switches), self.language)

    def floor(self, with_goal: bool) -> float:
        """The lowest score that an edit may have. `with_goal` says that a length or a grade was asked."""
        return (self.goal_min_score if with_goal and self.goal_min_score is not None else self.min_score) or 0.0


def check_language(language: Any) -> None:
    if language is not None and not (isinstance(language, str) and re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", language)):
        raise ValueError(f"language must be a code such as 'en', 'de' or 'pt-BR', not {language!r:.40}")


def for_the_heads(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A scored mode's settings, less the scorer's. Its floors would mean something else to the heads."""
    scorers = {name for settings in SCORED_MODES.values() for name in settings}
    return {name: value for name, value in saved.items() if name not in scorers}
