"""How a model is loaded, saved and pushed."""

import copy
import inspect
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedModel
from transformers.utils import GENERATION_CONFIG_NAME

from .adapters import check_base, find_adapter, follow_adapter, read_state, save_state
from .card import write_terms
from .hub import push
from .location import Location
from .release import locate
from .remote_code import save_code
from .storage import (
    damaged_file,
    drop_earlier_weights,
    load_int8,
    refuse_int8_adapter,
    save_int8,
    says_int8,
    update_config,
)
from .tensors import check_tensors, start_afresh
from .tokens import EditCLTokenNetwork

logger = logging.getLogger(__name__)

_PUSH_ARGUMENTS = (
    "repo_id",
    "commit_message",
    "commit_description",
    "private",
    "token",
    "revision",
    "create_pr",
    "tags",
)
# In order, after the model and the folder.
_SAVE_ARGUMENTS = [name for name in inspect.signature(PreTrainedModel.save_pretrained).parameters if name != "kwargs"][
    2:
]


class EditCLPreTrainedModel(EditCLTokenNetwork):
    _keep_in_fp32_modules: Any

    def post_init(self) -> None:
        """Name a backbone's float32 layers in full, or Transformers finds T5's `wo` in the scorer's `words` too."""
        super().post_init()
        kept = self._keep_in_fp32_modules
        self._keep_in_fp32_modules = {name for name, _ in self.named_modules() if name.rpartition(".")[2] in kept}

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As for any Transformers model. Weights that were saved as int8 come back as floats, fit to train.

        Tensors that do not fit the saved config are refused, unless `ignore_mismatched_sizes=True`.
        """
        name, with_report = locate(pretrained_model_name_or_path), kwargs.pop("output_loading_info", False)
        if found := find_adapter(name, kwargs):
            # Transformers would read the base's weights without asking this class, so not as int8.
            base, adapter, hub = found
            adapters = ("adapter_kwargs", "adapter_name", "revision", "subfolder", "_commit_hash")
            own = {key: value for key, value in kwargs.items() if key not in adapters}
            model, report = cls.from_pretrained(base, *args, output_loading_info=True, **own)
            model.load_adapter(adapter, adapter_name=kwargs.get("adapter_name"), adapter_kwargs=hub)
        else:
            model, report = cls._load_whole(name, *args, **kwargs)
        return (model, report) if with_report else model

    @classmethod
    def _load_whole(cls, name: Any, *args: Any, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        checked = name is not None and not kwargs.get("ignore_mismatched_sizes")
        if checked:  # Transformers' own refusal names no tensor.
            kwargs["ignore_mismatched_sizes"] = True
        if kwargs.get("device_map") in ("auto", "balanced", "balanced_low_0"):
            kwargs["device_map"] = "sequential"  # All on the first device, if it has room.
        try:
            arguments = load_int8(cls.config_class, name, kwargs)
            model, report = super().from_pretrained(*args, output_loading_info=True, **arguments)
        except SafetensorError as error:
            file = damaged_file(Location.of(name, kwargs)) or name
            raise OSError(f"the weights in {file} are cut off or damaged: {error}") from None
        model.config.int8_on_disk = False
        if name is not None:
            model.name_or_path = model.config.name_or_path = str(name)
            model.loaded_from = Location.of(name, kwargs)
        if checked:
            check_tensors(model, model.loaded_from, report)
        start_afresh(model, report)
        model._follow_loading_options(kwargs.get("generation_config"))
        return model, report

    def _follow_loading_options(self, generation_config: GenerationConfig | None) -> None:
        """Those that Transformers takes, but leaves to its own models' code."""
        if generation_config is not None:
            self.generation_config = copy.deepcopy(generation_config)
        elif file := self.loaded_from.file(GENERATION_CONFIG_NAME):
            self.generation_config = GenerationConfig.from_pretrained(file.parent)
        places = set(map(str, getattr(self, "hf_device_map", {}).values()))
        if len(places) > 1 or "disk" in places:
            raise ValueError(
                f"device_map puts this model on {', '.join(sorted(places))}, but it runs only whole, on one device"
            )
        if self.config._attn_implementation == "eager":  # The backbone's config is not a part of this one.
            for part in self.children():
                if isinstance(part, PreTrainedModel):
                    part.set_attn_implementation("eager")
        for option in ("output_attentions", "output_hidden_states"):
            if getattr(self.config, option):
                logger.warning("%s has no effect on an EditCL model: pass it to a call of model.encoder.", option)

    def load_adapter(self, peft_model_id: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As for any Transformers model. Each mode is then decoded as it was when the adapter was trained."""
        hub = kwargs.get("adapter_kwargs") or {}
        if found := find_adapter(peft_model_id, hub):
            check_base(self.config, found[0])
        state = None if peft_model_id is None else read_state(peft_model_id, hub)
        loaded = super().load_adapter(peft_model_id, *args, **kwargs)
        if state is not None or not self.handed_over:  # Or it is being trained, and this is one of its checkpoints.
            follow_adapter(self, state)
        return loaded

    def _load_from_state_dict(self, state_dict: Mapping[str, Any], prefix: str, *args: Any) -> None:
        """This is all that the model sees of `PeftModel.from_pretrained`, which does not say where the adapter is."""
        if prefix and (adapters := getattr(self, "peft_config", None)):
            for adapter in adapters.values():
                check_base(self.config, adapter.base_model_name_or_path)
            if not self.handed_over:
                follow_adapter(self, None)
        super()._load_from_state_dict(state_dict, prefix, *args)

    @classmethod
    def register_for_auto_class(cls, *args: Any, **kwargs: Any) -> None:
        """The package's own classes are always saved with their code, which Transformers could not copy itself."""
        if not cls.__module__.startswith("editcl_hf."):
            super().register_for_auto_class(*args, **kwargs)

    def save_pretrained(self, save_directory: Any, *args: Any, int8: bool = False, **kwargs: Any) -> None:
        """As for any Transformers model, with its tokenizer and the inference code. `int8` is a quarter of the size."""
        hub, options = _read_saving(dict(zip(_SAVE_ARGUMENTS, args, strict=False)) | kwargs)
        pushing, variant = options.pop("push_to_hub", False), options.get("variant")
        if os.path.isfile(save_directory):
            raise NotADirectoryError(f"{save_directory} is a file, and a model is saved as a folder")
        if int8:
            refuse_int8_adapter(self)
        self.config.int8_on_disk = False
        # The config is shared with the folder's other variants, which may be int8.
        beside_int8 = says_int8(save_directory) and (variant or any(Path(save_directory).glob("model.*.safetensors")))
        tokenizer = self._tokenizer_to_save()
        super().save_pretrained(save_directory, **options)
        if not options.get("is_main_process", True):
            return
        if tokenizer is not None:
            tokenizer.save_pretrained(save_directory)
        write_terms(self.config, save_directory)
        if getattr(self, "_hf_peft_config_loaded", False):  # Only the adapter was saved.
            save_state(self, save_directory)
        else:
            drop_earlier_weights(save_directory, variant)
            save_code(save_directory)
            if int8:
                save_int8(self, save_directory, variant)
            elif beside_int8:
                update_config(save_directory, int8_on_disk=True)
        if pushing:
            hub = {"repo_id": os.path.basename(os.path.abspath(save_directory))} | hub
            self.push_to_hub(**hub, **options, int8=int8)

    def _tokenizer_to_save(self) -> Any:
        """A damaged one must not cost anyone their weights."""
        try:
            return self.find_tokenizer()
        except (OSError, ValueError) as error:
            logger.warning("Saving the model without a tokenizer: %s", error)
            return None

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """As for any Transformers model, with the tokenizer, the code and a card. It takes `tokenizer` and the options
        of `save_pretrained` too."""
        return push(self, repo_id, **options)


def _read_saving(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options for pushing, and those for saving. Transformers would drop the others without a word."""
    options.pop("save_function", None)  # Accelerate's recipe passes it, though only pickles ever used it.
    if options.pop("safe_serialization", None) is False:
        logger.warning("safe_serialization=False has no effect: weights are saved as safetensors.")
    if options.get("distributed_checkpoint"):
        raise ValueError("distributed_checkpoint=True is not supported: an EditCL model is never sharded over devices")
    for name in sorted(options.keys() - {*_SAVE_ARGUMENTS, *_PUSH_ARGUMENTS}):  # An error would cost the weights.
        logger.warning("%s has no effect: saving takes int8, %s.", name, ", ".join(_SAVE_ARGUMENTS))
        del options[name]
    hub = {name: options.pop(name) for name in _PUSH_ARGUMENTS if name in options}
    return hub, options
