"""Data named by a spec, as the command line and recipes give it, alone or mixed."""

import inspect
import logging
import math
import os
import random
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from datasets import Dataset, concatenate_datasets

from .corpora import CORPORA, load_corpus
from .marked import MIXED, is_marked
from .pairs import load_pairs
from .preparation import add_grades, normalize_punctuation
from .schema import column, labelled, leak_key, take, with_column
from .splits import MissingSplitError
from .text_files import StrPath

logger = logging.getLogger(__name__)

Spec = StrPath | Mapping[str, Any]


@dataclass
class _Settings:
    """A spec, checked. `options` are those of `load_pairs`, or of the corpus's reader."""

    path: str
    corpus: str | None = None
    mode: str | None = None
    controls: dict[str, str] = field(default_factory=dict)
    weight: float | None = None
    limit: int | None = None
    terms: str | None = None
    normalize_punctuation: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.controls, dict):
            raise ValueError(f"{self.path}: controls must map names to values, not {self.controls!r}")
        if self.weight is not None and not (isinstance(self.weight, int | float) and 0 < self.weight < math.inf):
            raise ValueError(f"{self.path}: weight must be a positive number, not {self.weight!r}")
        if self.limit is not None and not (isinstance(self.limit, int) and self.limit > 0):
            raise ValueError(f"{self.path}: limit must be a positive whole number, not {self.limit!r}")


def _parse(spec: Spec) -> _Settings:
    given = dict(spec) if isinstance(spec, Mapping) else {"path": spec}
    if not given.get("path"):
        raise ValueError(f"the data spec {spec!r} has no path")
    path = given["path"] = os.fspath(given["path"])
    if not given.get("corpus") and not os.path.exists(path):
        name, colon, folder = path.partition(":")
        if path in CORPORA:
            raise ValueError(f"name the folder that holds the corpus too, as in {path}:FOLDER")
        if colon and name.isidentifier() and len(name) > 1:  # a single letter is a Windows drive
            given.update(corpus=name, path=folder)
    own = [setting.name for setting in fields(_Settings) if setting.name != "options"]
    if corpus := given.get("corpus"):
        options = list(inspect.signature(CORPORA[corpus].read).parameters)[2:] if corpus in CORPORA else []
    else:
        options = list(inspect.signature(load_pairs).parameters)[1:]
    if unknown := [name for name in given if name not in own + options]:
        raise ValueError(f"{path}: unknown data option {unknown[0]!r}; the options are {', '.join(own + options)}")
    return _Settings(options={name: given.pop(name) for name in options if name in given}, **given)


def load_data(spec: Spec, split: str) -> Dataset:
    """Load `"msr:FOLDER"`, a file, a Hub id, or a dict with a `path` and options.

    The train split has a row for each reference. The others have a row for each source, except in the corpora
    that are scored pair by pair.

    >>> load_data({"corpus": "asset", "path": "corpora/asset", "limit": 100}, "dev").num_rows
    100
    """
    settings = _parse(spec)
    if settings.corpus:
        dataset = load_corpus(settings.corpus, settings.path, split, **settings.options)
    else:
        defaults: dict[str, Any] = {"split": split, "row_per": "reference" if split == "train" else "source"}
        dataset = load_pairs(settings.path, **defaults | settings.options)
        name = os.path.basename(os.path.abspath(settings.path)) if os.path.exists(settings.path) else settings.path
        labelled(dataset, name, f"{name}: terms not recorded")
    if settings.terms:
        labelled(dataset, dataset.info.dataset_name, str(settings.terms).strip())
    if settings.limit and settings.limit < len(dataset):  # a sample, since some corpora are sorted
        dataset = take(dataset, sorted(random.Random(0).sample(range(len(dataset)), settings.limit)))
        dataset.info.dataset_name += f", a sample of {settings.limit}"
    if settings.normalize_punctuation:
        dataset = normalize_punctuation(dataset)
    for name, value in (settings.controls | ({"mode": settings.mode} if settings.mode else {})).items():
        dataset = with_column(dataset, name, [str(value)] * len(dataset))
    if settings.weight:
        weights = [settings.weight * (weight or 1.0) for weight in column(dataset, "weight")]
        dataset = with_column(dataset, "weight", weights)
    return dataset


def mix_corpora(specs: Iterable[Spec], held_out: Iterable[Dataset] = ()) -> Dataset:
    """Join the specs' train splits, with grades and a `weight`: how often an epoch should visit each row.

    A pair is dropped if its source, whatever its case, spacing and punctuation, is in a `held_out` dataset or in
    the dev or test split of a corpus in the mix.
    """
    specs = list(specs)
    if not specs:
        raise ValueError("there is no training data: name at least one corpus or file")
    held_out = list(held_out)
    parsed = [_parse(spec) for spec in specs]
    corpora = [(settings.corpus, settings.path, settings.options) for settings in parsed if settings.corpus]
    for corpus, path, options in {repr(one): one for one in corpora}.values():
        if os.path.isfile(os.path.expanduser(path)):  # One file is read whole, whatever the split.
            continue
        for split in ("dev", "test"):
            with suppress(MissingSplitError):
                held_out.append(load_corpus(corpus, path, split, **options))
    held_sources = {leak_key(source) for dataset in held_out for source in column(dataset, "source")}

    parts = []
    for spec, settings in zip(specs, parsed, strict=True):
        part = load_data(spec, "train")
        kept = [i for i, source in enumerate(column(part, "source")) if leak_key(source) not in held_sources]
        if dropped := len(part) - len(kept):
            name = settings.corpus or settings.path
            logger.warning("%s: dropped %d of %d pairs whose source is in a dev or test set", name, dropped, len(part))
        if kept:
            part = with_column(part, "weight", [weight or 1.0 for weight in column(part, "weight")])
            parts.append(take(part, kept))
    if not parts:
        raise ValueError("no training pairs are left: every source is also in a dev or test set")
    if len(set(map(is_marked, parts))) > 1:
        raise ValueError(MIXED)
    terms = dict.fromkeys(part.info.license for part in parts)
    return labelled(add_grades(concatenate_datasets(parts)), None, "\n".join(terms))
