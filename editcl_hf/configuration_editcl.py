"""The settings of an EditCL model, and of its decoding."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .text.switches import GROUPS, read_switches, switched_on

FORMAT_VERSION = 2
MAX_CONTROL_TOKENS = 256
SEARCHES = ("scored", "chain", "argmax")
FLOORS = ("min_score", "goal_min_score")
CUSTOM_MODE = "custom"  # What pairs with no mode teach a model that has learned something else.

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


class ScorerShape(NamedTuple):
    """What `EditCLConfig.scorer` holds."""

    layers: list[int]  # The encoder's layers that it reads, counted from 1.
    size: int = 192
    dropout: float = 0.2
    phrasebook_bytes: int = 0
    own_encoder: bool = False  # Whether it keeps a copy from before the encoder was trained on pairs.
    calibration: list[list[float]] = [[1.0, 0.0], [1.0, 0.0]]  # Slope and bias: of deletions, of swaps.


@dataclasses.dataclass(frozen=True)
class Decoding:
    """How one mode is decoded. docs/editing.md describes each setting."""

    search: str = "chain"
    max_iterations: int = 10
    deletion_bias: float = 0.0
    insertion_bias: float = 0.0
    guards: bool = True
    mend: bool = True
    switches: Any = ()  # Single guards and mending rules: given as a dict, and kept as its items.
    language: str | None = None
    # These steer the heads' searches only.
    max_sentences: int | None = None
    spaced_marks: bool = False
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
        _check_language(self.language)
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


@strict
class EditCLConfig(PreTrainedConfig):
    """The defaults are the paper's Transformer base. `EditCLConfig.warm(...)` gives the other preset."""

    model_type = "editcl"

    format_version: int = FORMAT_VERSION
    vocab_size: int = 32000
    hidden_size: int = 512
    intermediate_size: int = 2048
    num_attention_heads: int = 8
    encoder_layers: int = 6
    decoder_layers: int = 6
    dropout: float | int = 0.1
    max_source_tokens: int = 480
    max_placeholders: int = 255
    # Per head: reposition, placeholder, token.
    label_smoothing: list[float | int] | tuple[float | int, ...] = (0.0, 0.01, 0.1)
    loss_weights: list[float | int] | tuple[float | int, ...] = (1.0, 1.0, 1.0)

    # The pretrained encoder's whole configuration, so that loading never fetches it. None in the paper preset.
    backbone: dict | None = None
    backbone_name: str | None = None
    whole_words: bool = False
    ignore_case: bool = False
    # How many layers of the backbone's own decoder write the insertions. With 0, a small recurrent head does.
    writer_layers: int = 0
    # Whether the encoder reads a draft after its source. If not, only the decoder sees the draft.
    reads_draft: bool = False

    # From the training data: "name=value" for each control, the modes that had grades, and the texts' scripts.
    control_tokens: list[str] | tuple[str, ...] = ()
    graded_modes: list[str] | tuple[str, ...] = ()
    scripts: list[str] | tuple[str, ...] = ()
    # The code of the language that it edits, such as "de". Training finds it if it is None, which counts as English.
    language: str | None = None
    # The mode that was last taught, and the one that pairs with no mode teach.
    default_mode: str | None = None
    unnamed_mode: str | None = None
    # Mode -> what training found in its pairs, and so which of its settings are not the user's own.
    followed: dict | None = None
    # Each corpus that these weights have learned from, with its terms. Fine-tuning adds to it.
    training_data: list[str] | tuple[str, ...] = ()
    # Mode -> the `Decoding` settings that differ from the preset's.
    decoding: dict | None = None
    # The fields of `ScorerShape`, once the model has learned from marked sentences.
    scorer: dict | None = None
    int8_on_disk: bool = False

    pad_token_id: int | None = 0
    bos_token_id: int | None = None
    eos_token_id: int | None = None
    tie_word_embeddings: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model was saved in format {self.format_version}, but this editcl_hf reads formats up to "
                f"{FORMAT_VERSION}: upgrade editcl_hf"
            )
        _check_language(self.language)
        if not __name__.startswith("transformers_modules"):
            # While this key is set, `pipeline` demands trust_remote_code even though the package is here.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    @classmethod
    def warm(cls, backbone: PreTrainedConfig, **settings: Any) -> "EditCLConfig":
        """A narrow two-layer decoder that edits whole words, over a pretrained encoder with this configuration."""
        positions = getattr(backbone, "max_position_embeddings", None) or 512
        preset = {
            "backbone": backbone.to_dict() | {"_name_or_path": ""},
            "vocab_size": backbone.vocab_size,
            "hidden_size": 256,
            "intermediate_size": 768,
            "num_attention_heads": 4,
            "decoder_layers": 2,
            "max_source_tokens": min(480, positions - 32),
            "max_placeholders": 15,
            "label_smoothing": (0.0, 0.0, 0.0),
            "loss_weights": (1.0, 0.7, 0.15),
            "whole_words": True,
            "ignore_case": True,
        }
        return cls(**(preset | settings))

    def to_diff_dict(self) -> dict[str, Any]:
        # A saved file spells out every field, so that a later change of a default cannot change a saved model.
        fields = {name: getattr(self, name) for name in EditCLConfig.__annotations__}
        return super().to_diff_dict() | fields

    @property
    def preset(self) -> str:
        return "paper" if self.backbone is None else "warm"

    def backbone_config(self) -> PreTrainedConfig:
        return AutoConfig.for_model(**(self.backbone or {}) | {"dtype": None})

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

    def leave_scorer(self, mode: str) -> None:
        """From now on the chain search edits this mode."""
        if self.decoding and mode in self.scored_modes:
            self.decoding = self.decoding | {mode: _for_the_heads(self.decoding[mode])}

    def add_unnamed_mode(self) -> str:
        """Declare the mode that pairs with no mode teach, and give its name. It replaces no other."""
        if self.unnamed_mode is None:
            self.unnamed_mode = "compress" if self.modes == ["compress"] and not self.default_mode else CUSTOM_MODE
        mode = self.unnamed_mode
        if mode not in self.modes and "compress" in self.scored_modes:
            # The scorer reads no token. So the new mode starts from what the heads know of this one, and an adapter
            # that is reloaded without its settings still finds what it learned under the default.
            self.control_tokens = [f"mode={mode}" if t == "mode=compress" else t for t in self.control_tokens]
            self.add_control("mode", ["compress"])
        self.add_control("mode", [mode])
        return mode

    def add_control(self, name: str, values: list[Any] | range) -> None:
        """Declare a control, or more values of one. Tokens that the model already has keep their embeddings."""
        if "=" in name:
            raise ValueError(f"a control's name cannot contain '=': {name!r}")
        tokens = list(dict.fromkeys([*self.control_tokens, *(f"{name}={value}" for value in values)]))
        if len(tokens) > MAX_CONTROL_TOKENS:
            raise ValueError(f"control {name!r} has too many values: all controls together hold {MAX_CONTROL_TOKENS}")
        self.control_tokens = tokens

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
            saved = _for_the_heads(saved)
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


def _check_language(language: Any) -> None:
    if language is not None and not (isinstance(language, str) and re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", language)):
        raise ValueError(f"language must be a code such as 'en', 'de' or 'pt-BR', not {language!r:.40}")


def _for_the_heads(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A scored mode's settings, less the scorer's. Its floors would mean something else to the heads."""
    scorers = {name for settings in SCORED_MODES.values() for name in settings}
    return {name: value for name, value in saved.items() if name not in scorers}
