"""Uploading a model whole: weights, tokenizer, code and card, in one commit."""

import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, ModelCard

from .card import CARD, TERMS, is_ours, link_terms, model_card, renamed
from .fingerprint import fingerprint
from .tokens import EditCLTokenNetwork

find_tokenizer = EditCLTokenNetwork.find_tokenizer


def _card_of_these_weights(model: EditCLTokenNetwork) -> str | None:
    """The card beside the weights that the model came from, which has their results, unless it has changed since."""
    at = model.loaded_from
    if not (source := at.file(CARD)):
        return None
    unchanged = fingerprint(type(model).from_pretrained(at.name, variant=at.variant, **at.hub)) == fingerprint(model)
    return source.read_text(encoding="utf-8-sig") if unchanged else None


def push(
    model: EditCLTokenNetwork,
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
    """A card or a licence that someone wrote for the repository stays. `saving` goes to `save_pretrained`."""
    model.own_tokenizer = tokenizer or model.find_tokenizer()
    if model.own_tokenizer is None:
        raise ValueError("this model's tokenizer is unknown, and it is no use without one: pass it as tokenizer=")
    api = HfApi(token=token)
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder, **saving)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/pr") and not create_pr:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        place: dict[str, Any] = {"revision": revision}

        def theirs(name: str) -> Path | None:
            found = api.file_exists(repo_id, name, **place) and Path(api.hf_hub_download(repo_id, name, **place))
            return found if found and not is_ours(found) else None

        if Path(folder, TERMS).exists() and theirs(TERMS):
            Path(folder, TERMS).unlink()
        if not (existing := theirs(CARD)) or not ModelCard.load(existing).text.strip():
            card = ModelCard(renamed(_card_of_these_weights(model) or model_card(model.config, repo_id), repo_id))
            more = [*([tags] if isinstance(tags, str) else tags or ()), *(model.model_tags or ())]
            card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or ()), *more]))
            link_terms(card.data)
            card.save(Path(folder, CARD))
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message or "Upload model",
            commit_description=commit_description,
            create_pr=create_pr,
            **place,
        )
