"""The settings of an EditCL model."""

from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .text.decoding import SEARCHES as SEARCHES
from .text.decoding import Decoding as Decoding
from .text.decoding import check_language, for_the_heads
from .text.settings import FORMAT_VERSION, Settings

MAX_CONTROL_TOKENS = 256
CUSTOM_MODE = "custom"  # What pairs with no mode teach a model that has learned something else.


@strict
class EditCLConfig(Settings, PreTrainedConfig):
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
        check_language(self.language)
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

    def backbone_config(self) -> PreTrainedConfig:
        return AutoConfig.for_model(**(self.backbone or {}) | {"dtype": None})

    def leave_scorer(self, mode: str) -> None:
        """From now on the chain search edits this mode."""
        if self.decoding and mode in self.scored_modes:
            self.decoding = self.decoding | {mode: for_the_heads(self.decoding[mode])}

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
