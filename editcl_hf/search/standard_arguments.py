"""The arguments of Transformers' own `generate`. An editor honours a few, has no use for some, and refuses the rest."""

from collections.abc import Mapping
from typing import Any

from transformers import GenerationConfig
from transformers.utils import logging

from ..configuration_editcl import EditCLConfig

logger = logging.get_logger(__name__)

_HONOURED = ("max_length", "max_new_tokens", "num_return_sequences", "return_dict_in_generate", "pad_token_id")
# These change no result. Tokenizers and `Seq2SeqTrainer` pass the first three along.
_IDLE = {
    *("labels", "synced_gpus", "token_type_ids", "bos_token_id", "decoder_start_token_id", "output_scores"),
    *("use_cache", "cache_implementation", "cache_config", "max_cache_len", "low_memory", "disable_compile"),
    *("num_assistant_tokens", "num_assistant_tokens_schedule", "assistant_confidence_threshold"),
    *("assistant_lookbehind", "target_lookbehind", "early_stopping", "transformers_version"),
}
_STANDARD = {
    *vars(GenerationConfig()),
    *("logits_processor", "stopping_criteria", "prefix_allowed_tokens_fn", "assistant_model", "streamer"),
    *("negative_prompt_ids", "negative_prompt_attention_mask", "custom_generate", "tokenizer"),
    *("decoder_input_ids", "decoder_attention_mask", "encoder_outputs", "inputs_embeds", "past_key_values"),
}
# With None, False, 0 and [], these are the values that ask for nothing.
_NEUTRAL = {"top_k": 50} | dict.fromkeys(
    (
        *("num_beams", "num_beam_groups", "temperature", "top_p", "typical_p", "guidance_scale"),
        *("repetition_penalty", "encoder_repetition_penalty", "length_penalty"),
    ),
    1,
)
# `Seq2SeqTrainer` writes this into a model's own settings after its first batch, though nobody chose it.
_TRAINERS_MAX_LENGTH = 20


def read_standard(
    arguments: Mapping[str, Any], given: GenerationConfig | None, own: GenerationConfig, config: EditCLConfig
) -> dict[str, Any]:
    """The arguments that are honoured or are not Transformers', over those of the `given` config or else the `own`."""
    if not isinstance(given, GenerationConfig | None):
        raise ValueError(f"generation_config must be a GenerationConfig, not {given!r:.40}")
    arguments = {name: value for name, value in arguments.items() if value is not None}
    configured = {name: value for name, value in vars(given or own).items() if value is not None and name[0] != "_"}
    if "max_length" in arguments:
        configured.pop("max_new_tokens", None)
    if given is None and configured.get("max_length") == _TRAINERS_MAX_LENGTH:
        del configured["max_length"]
    read = {}
    for name, value in (configured | arguments).items():
        if name in _HONOURED or name not in _STANDARD | _IDLE:
            read[name] = value
        elif name not in _IDLE and not _asks_nothing(name, value, config):
            refusal = (
                f"generate cannot honour {name}={value!r:.40}, since it edits a whole text at once and does not write "
                "it token by token: steer it with mode, ratio, grade and num_return_sequences"
            )
            if name in arguments or given is not None:
                raise ValueError(refusal)
            logger.warning_once(f"The model's generation_config is partly passed over: {refusal}.")
    for name in ("max_length", "max_new_tokens", "num_return_sequences"):
        if not isinstance(value := read.get(name, 1), int) or value < 1:
            raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")
    return read


def _asks_nothing(name: str, value: Any, config: EditCLConfig) -> bool:
    usual = (config.eos_token_id, [config.eos_token_id]) if name == "eos_token_id" else (0, [], _NEUTRAL.get(name))
    return isinstance(value, int | float | list) and value in usual
