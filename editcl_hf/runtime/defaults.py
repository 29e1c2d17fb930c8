"""The options given to `pipeline(...)`: which are the editor's, and how they are saved in a model's config."""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..search.requests import OPTIONS
from ..text.protection import Protection
from ..text.settings import Settings
from .editing import Wishes

logger = logging.getLogger(__name__)

KEY = "pipeline_options"
_SAVED = (*OPTIONS, "num_return_sequences", "return_steps")  # The others suit a machine, and change no result.
_FETCHING = ("cache_dir", "force_download", "proxies")
_LOADING = "the loader takes its own in model_kwargs={...}"


def editing_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """`pipeline` hands on every argument that it does not name, and only after it has loaded the model."""
    options = {}
    for name, value in given.items():
        if name in OPTIONS or name in Wishes._fields:
            options[name] = value
        elif name in _FETCHING and value:
            logger.warning("The model was loaded without %s: pass it to pipeline(...) inside model_kwargs.", name)
        elif name not in (*_FETCHING, "local_files_only"):  # `pipeline` has used the last.
            raise ValueError(f"unknown option {name!r}: the options are {', '.join(_SAVED)}, and {_LOADING}")
    return options


def saved_options(config: Settings) -> dict[str, Any]:
    saved = getattr(config, KEY, None) or {}
    try:
        if unknown := [name for name in saved.keys() if name not in _SAVED]:  # noqa: SIM118 (A list has no keys.)
            raise ValueError(f"unknown option {unknown[0]!r}")
        if not isinstance(protect := saved.get("protect"), list):
            return dict(saved)
        return saved | {"protect": [re.compile(**part) if isinstance(part, dict) else part for part in protect]}
    except (AttributeError, TypeError, ValueError, re.error) as error:
        raise ValueError(f"{KEY} in this model's config.json cannot be read: {error}") from None


@contextmanager
def options_in_config(config: Settings, options: Mapping[str, Any]) -> Iterator[None]:
    """For as long as the model is being saved, since other pipelines may share it."""
    saved = {name: value for name, value in options.items() if name in _SAVED and value is not None}
    if not isinstance(saved.get("count_with", ""), str | os.PathLike):
        logger.warning("count_with can be saved only as a tokenizer's name, so pass it again when you load this.")
        del saved["count_with"]
    if "protect" in saved:
        protect = Protection.read(saved["protect"])
        saved["protect"] = [*sorted(protect.glossary.terms), *protect.patterns, *protect.spans]
    saved = json.loads(json.dumps(saved, default=_for_json))
    before = config.__dict__.pop(KEY, None)
    if saved:
        setattr(config, KEY, saved)
    try:
        yield
    finally:
        config.__dict__.pop(KEY, None)
        if before is not None:
            setattr(config, KEY, before)


def _for_json(value: Any) -> Any:
    if isinstance(value, re.Pattern):
        return {"pattern": value.pattern, "flags": value.flags}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "item"):  # One of NumPy's numbers.
        return value.item()
    raise ValueError(f"the pipeline's options hold {value!r:.40}, which cannot be saved")
