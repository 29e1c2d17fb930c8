"""All that editing reads of a model's config: its modes and controls, and how each mode is decoded."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from .decoding import SCORED_MODES, Decoding, for_the_heads
from .switches import GROUPS, read_switches

FORMAT_VERSION = 2
GRAPH_VERSION = 1  # Part of each fingerprint, so a change to the ONNX graphs must raise it.


class ScorerShape(NamedTuple):
    """What `EditCLConfig.scorer` holds."""

    layers: list[int]  # The encoder's layers that it reads, counted from 1.
    size: int = 192
    dropout: float = 0.2
    phrasebook_bytes: int = 0
    own_encoder: bool = False  # Whether it keeps a copy from before the encoder was trained on pairs.
    calibration: list[list[float]] = [[1.0, 0.0], [1.0, 0.0]]  # Slope and bias: of deletions, of swaps.


class Settings:
    """The base of `EditCLConfig`, which describes these fields. A saved config may lack those with a default."""

    max_source_tokens: int
    whole_words: bool
    ignore_case: bool
    control_tokens: list[str] | tuple[str, ...]
    graded_modes: list[str] | tuple[str, ...]
    scripts: list[str] | tuple[str, ...]
    backbone: dict | None = None
    decoding: dict | None = None
    scorer: dict | None = None
    language: str | None = None
    default_mode: str | None = None
    reads_draft: bool = False

    @property
    def preset(self) -> str:
        return "paper" if self.backbone is None else "warm"

    @property
    def controls(self) -> dict[str, list[str]]:
        """Each control that the model knows, with its values: `{"mode": ["compress"], "tone": ["plain"]}`."""
        controls: dict[str, list[str]] = {}
        for token in self.control_tokens:
            name, _, value = token.partition("=")
            controls.setdefault(name, []).append(value)
        return controls

    @property
    def own_controls(self) -> dict[str, list[str]]:
        """Those that a user declared, which is all but the mode and the grades."""
        built_in = ("mode", "source_grade", "target_grade")
        return {name: values for name, values in self.controls.items() if name not in built_in}

    @property
    def modes(self) -> list[str]:
        """The first is the default: the mode that was last taught, or else `compress` if the model has it."""
        modes = self.controls.get("mode", ["compress"])
        usual = [mode for mode in SCORED_MODES if mode in modes] if "compress" in modes else []
        return sorted(dict.fromkeys([*usual, *modes]), key=lambda mode: mode != self.default_mode)

    @property
    def scorer_shape(self) -> ScorerShape:
        return ScorerShape(**self.scorer or {})

    @property
    def scored_modes(self) -> list[str]:
        return [mode for mode, saved in (self.decoding or {}).items() if saved.get("search") == "scored"]

    def control_ids(self, values: Mapping[str, Any]) -> list[int]:
        """One id for each of the model's controls, -1 where `values` leaves it unset."""
        controls = self.controls
        given = {name: str(value) for name, value in values.items() if value is not None}
        for name, value in given.items():
            known = self.modes if name == "mode" else controls.get(name)
            if known is None:
                raise ValueError(f"unknown control {name!r}: this model has {', '.join(controls) or 'none'}")
            if value not in known:
                raise ValueError(f"unknown {name} {value!r}: this model has {', '.join(known)}")
        return [self.control_tokens.index(f"{name}={given[name]}") if name in given else -1 for name in controls]

    def decoding_for(self, mode: str | None = None, **overrides: Any) -> Decoding:
        """The preset's settings, then those saved for `mode`, then the overrides that are not None.

        `switches` adds to the saved ones, and `guards` or `mend` overrules those of its group.
        """
        names = [field.name for field in dataclasses.fields(Decoding)]
        for name in overrides:
            if name not in names:
                raise ValueError(f"unknown option {name!r}: the decoding settings are {', '.join(names)}")
        preset: dict[str, Any] = {"search": "argmax", "guards": False, "mend": False} if self.preset == "paper" else {}
        saved = (self.decoding or {}).get(mode or self.modes[0], {})
        given = {name: value for name, value in overrides.items() if value is not None}
        if saved.get("search") == "scored" and given.get("search", "scored") != "scored":
            saved = for_the_heads(saved)
        if "min_score" in given:  # It is the one dial, so it holds with a goal too.
            given.setdefault("goal_min_score", given["min_score"])
        overruled = [name for group, members in GROUPS.items() if group in given for name in members]
        switches = {name: on for name, on in read_switches(saved.get("switches", ())).items() if name not in overruled}
        given["switches"] = switches | read_switches(given.get("switches", ()))
        settings = Decoding(**{"language": self.language} | preset | saved | given)
        if settings.search == "scored" and self.scorer is None:
            raise ValueError("search='scored' needs a model that has learned from marked sentences")
        if settings.search == "chain" and self.preset == "paper":
            raise ValueError("search='chain' needs a model of the warm preset")
        return settings
