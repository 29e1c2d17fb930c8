"""How a model is loaded, saved and pushed."""

import os
from collections.abc import Mapping
from typing import Any

from safetensors import SafetensorError

from ..network.scoring import EditCLScoringNetwork
from .adapters import check_base, find_adapter, follow_adapter, read_state, save_state
from .hub import find_tokenizer, push
from .release import locate
from .remote_code import save_code
from .storage import load_int8, save_int8

_PUSH_ARGUMENTS = ("commit_message", "private", "token", "revision", "create_pr")


class EditCLPreTrainedModel(EditCLScoringNetwork):
    own_tokenizer: Any = None  # Saved with the model, so that a folder is whole.

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As for any Transformers model. Weights that were saved as int8 come back as floats, fit to train."""
        pretrained_model_name_or_path = locate(pretrained_model_name_or_path)
        if found := find_adapter(pretrained_model_name_or_path, kwargs):
            # Transformers would read the base's weights without asking this class, so not as int8.
            base, adapter, hub = found
            own = {name: value for name, value in kwargs.items() if name not in ("adapter_kwargs", "_commit_hash")}
            model = cls.from_pretrained(base, *args, **own | {"revision": None})
            model.load_adapter(adapter, adapter_kwargs=hub)
            return model
        try:
            loaded = super().from_pretrained(
                *args, **load_int8(cls.config_class, pretrained_model_name_or_path, kwargs)
            )
        except SafetensorError as error:
            raise OSError(f"the weights in {pretrained_model_name_or_path} are cut off or damaged: {error}") from None
        if pretrained_model_name_or_path is not None:
            model = loaded[0] if isinstance(loaded, tuple) else loaded
            model.name_or_path = model.config.name_or_path = str(pretrained_model_name_or_path)
        return loaded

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
        pushing = kwargs.pop("push_to_hub", False)
        hub = {name: kwargs.pop(name) for name in ("repo_id", *_PUSH_ARGUMENTS) if name in kwargs}
        self.config.int8_on_disk = False
        tokenizer = find_tokenizer(self)
        super().save_pretrained(save_directory, *args, **kwargs)
        if not kwargs.get("is_main_process", True):
            return
        if tokenizer is not None:
            tokenizer.save_pretrained(save_directory)
        if getattr(self, "_hf_peft_config_loaded", False):  # Only the adapter was saved.
            save_state(self.config, save_directory)
        if os.path.exists(os.path.join(save_directory, "config.json")):
            save_code(save_directory)
            if int8:
                save_int8(self, save_directory)
        if pushing:
            self.push_to_hub(**{"repo_id": os.path.basename(os.path.abspath(save_directory))} | hub, int8=int8)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """As for any Transformers model, with the tokenizer, the code and a card. It takes `int8` too."""
        return push(self, repo_id, **options)
