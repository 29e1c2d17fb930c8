"""Readers for the corpora and for users' files, all to the one schema described in `schema`."""

from importlib import import_module
from typing import Any

# Imported on first use, so that reading a table or a text file does not load `datasets`.
_MODULES = {
    "CORPORA": "corpora",
    "add_grades": "preparation",
    "load_corpus": "corpora",
    "load_data": "mixing",
    "load_pairs": "pairs",
    "mix_corpora": "mixing",
    "normalize_punctuation": "preparation",
    "references": "schema",
    "train_bpe": "bpe",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
