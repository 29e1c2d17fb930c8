"""Uploading a model whole: weights, tokenizer, code and card, in one commit."""

import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, ModelCard
from transformers import AutoTokenizer
from transformers.utils import cached_file

from ..network.model import EditCLNetwork
from .card import CARD, is_ours, model_card, renamed
from .fingerprint import fingerprint


def find_tokenizer(model: EditCLNetwork) -> Any:
    """The one that the model was made or trained with, or else the one beside its weights. None if there is none."""
    if model.own_tokenizer is None and model.name_or_path:
        try:
            if cached_file(model.name_or_path, "tokenizer_config.json"):
                model.own_tokenizer = AutoTokenizer.from_pretrained(model.name_or_path, config=model.config)
        except (OSError, ValueError):
            pass
    return model.own_tokenizer


def _card_of_these_weights(model: EditCLNetwork) -> str | None:
    """The card in the folder that the model came from, which has its results, unless it has changed since."""
    source = Path(model.name_or_path, CARD)
    if not model.name_or_path or not source.is_file():
        return None
    unchanged = fingerprint(type(model).from_pretrained(model.name_or_path)) == fingerprint(model)
    return source.read_text(encoding="utf-8-sig") if unchanged else None


def push(
    model: EditCLNetwork,
    repo_id: str,
    *,
    tokenizer: Any = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    tags: list[str] | str | None = None,
    **saving: Any,
) -> Any:
    """A card that someone wrote for the repository stays. `saving` goes to `save_pretrained`."""
    model.own_tokenizer = tokenizer or find_tokenizer(model)
    if model.own_tokenizer is None:
        raise ValueError("this model's tokenizer is unknown, and it is no use without one: pass it as tokenizer=")
    api = HfApi(token=token)
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder, **saving)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/pr") and not create_pr:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        place: dict[str, Any] = {"revision": revision}
        existing = api.file_exists(repo_id, CARD, **place) and Path(api.hf_hub_download(repo_id, CARD, **place))
        if not existing or is_ours(existing) or not ModelCard.load(existing).text.strip():
            card = ModelCard(renamed(_card_of_these_weights(model) or model_card(model.config, repo_id), repo_id))
            more = [*([tags] if isinstance(tags, str) else tags or ()), *(model.model_tags or ())]
            card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or ()), *more]))
            card.save(Path(folder, CARD))
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message or "Upload model",
            commit_description=commit_description,
            create_pr=create_pr,
            **place,
        )
