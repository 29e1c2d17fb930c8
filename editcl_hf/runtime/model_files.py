"""A saved model's files, read without torch or Transformers."""

import hashlib
import json
import os
import re
from pathlib import Path

from ..text.settings import FORMAT_VERSION, GRAPH_VERSION, Settings
from .sessions import MANIFEST, SUBFOLDER, WHOLE, has_whole_graph

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model*.safetensors"
HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")


class NoWholeGraph(ValueError):
    """Whether or not the pipeline can run this model, `OnnxEditor` cannot."""


def find_model(model: str | os.PathLike[str]) -> tuple[Path, Settings]:
    """The folder and the config of a model that runs as one graph. Of any other, only the config is downloaded."""
    if (folder := Path(model).expanduser().absolute()).is_dir():
        return folder, read_settings(folder, model)
    if folder.exists() or not HUB_ID.fullmatch(name := os.fspath(model)):
        raise FileNotFoundError(f"{model}: no such folder; a model is a folder, or a Hub id such as owner/name")
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        folder = Path(hf_hub_download(name, CONFIG)).parent
    except OSError as error:
        raise NoWholeGraph(f"{model}: found no {CONFIG} here or on the Hub: {error}") from error
    settings = read_settings(folder, model)
    files = ["*.json", WEIGHTS, f"{SUBFOLDER}/{MANIFEST}", f"{SUBFOLDER}/{WHOLE}.onnx"]
    snapshot_download(name, revision=folder.name, allow_patterns=files, ignore_patterns="checkpoint-*")
    return folder, settings


def read_settings(folder: Path, name: object) -> Settings:
    settings = Settings()
    try:
        vars(settings).update(saved := dict(json.loads((folder / CONFIG).read_text(encoding="utf-8"))))
    except (OSError, ValueError, TypeError) as error:
        raise NoWholeGraph(f"{name} holds no whole EditCL model: its {CONFIG} cannot be read: {error}") from error
    if saved.get("model_type") != "editcl" or (folder / "adapter_config.json").exists():
        raise NoWholeGraph(f"{name} holds no whole EditCL model")
    if (version := saved.get("format_version", 1)) > FORMAT_VERSION:
        raise NoWholeGraph(f"{name} was saved in format {version}, which is newer than this editcl_hf: upgrade it")
    if not has_whole_graph(settings):
        raise NoWholeGraph(f"{name} has no scorer over a T5 encoder: use pipeline('text-editing', backend='auto')")
    return settings


def files_fingerprint(folder: Path, config: Settings) -> str:
    """Changes with the weights, the tokenizer and the network's shape, but not when the decoding is tuned."""
    backbone = {key: value for key, value in (config.backbone or {}).items() if key != "transformers_version"}
    shape = [GRAPH_VERSION, backbone, config.scorer_shape.layers, config.scorer_shape.own_encoder]
    digest = hashlib.sha256(json.dumps(shape, sort_keys=True).encode())
    for file in sorted([*folder.glob(WEIGHTS), *folder.glob(TOKENIZER)]):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]
