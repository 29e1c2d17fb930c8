"""A reader for each published corpus. Each takes the corpus's folder and a split, and yields rows."""

import json
import tarfile
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from datasets import Dataset

from .marked import draw_pairs, read_marked
from .newsela import read_newsela
from .repairs import detokenize, restore_apostrophes
from .schema import Row, complete_pairs, labelled, to_dataset
from .splits import SPLIT_NAMES, MissingSplitError, find_split
from .text_files import StrPath, read_aligned, read_lines

# ASSET and TurkCorpus have no training split: this many of their 2,000 tuning sources make one, and the rest are dev.
TRAINING_SOURCES = 1700


def read_line_aligned(folder: Path, split: str) -> Iterator[Row]:
    sources = find_split(folder, split, "{}.src")
    for source, target in read_aligned([sources, sources.with_suffix(".tgt")]):
        yield {"source": source, "target": target}


def read_msr(folder: Path, split: str) -> Iterator[Row]:
    file = find_split(folder, split, "{}.src", "{}.tsv")
    if file.suffix == ".src":
        yield from read_line_aligned(folder, split)
        return
    for number, line in enumerate(read_lines(file), 1):
        if not line:
            continue
        head, *compressions = line.split(" ||| ")
        if head.count("\t") < 2 or not compressions:
            raise ValueError(f"{file}, line {number}: expected an id, a domain, a source, ' ||| ' and compressions")
        for compression in compressions:
            yield {"source": head.split("\t", 2)[2].strip(), "target": compression.split("\t")[0].strip()}


def read_asset(folder: Path, split: str) -> Iterator[Row]:
    """ASSET or TurkCorpus, which share their sources and their layout."""
    sources = find_split(folder, "test" if split == "test" else "dev", "asset.{}.orig", "{}.truecase.detok.orig")
    reference_files = sorted(folder.glob(f"{sources.stem}.simp.[0-9]"))
    if not reference_files:
        raise FileNotFoundError(f"{folder}: no references, expected {sources.stem}.simp.0 and so on")
    lines = read_aligned([sources, *reference_files])
    if split == "train":
        for source, *references in lines[:TRAINING_SOURCES]:
            yield from ({"source": source, "target": reference} for reference in references)
    else:
        for source, *references in lines[TRAINING_SOURCES if split == "dev" else 0 :]:
            yield {"source": source, "target": references[0], "references": references}


def read_onestopenglish(folder: Path, split: str) -> Iterator[Row]:
    pairs = []
    for name, simple_first in [("ADV-ELE.txt", False), ("ADV-INT.txt", False), ("ELE-INT.txt", True)]:
        numbered = [(number, line) for number, line in enumerate(read_lines(folder / name), 1) if line]
        for is_separator, group in groupby(numbered, lambda item: set(item[1]) == {"*"}):
            if is_separator:
                continue
            numbers, lines = zip(*group, strict=True)
            if len(lines) != 2:
                raise ValueError(f"{folder / name}, line {numbers[0]}: expected two lines, then *******")
            texts = tuple(restore_apostrophes(" ".join(line.split())) for line in lines)
            pairs.append(texts[::-1] if simple_first else texts)
    for source, target in dict.fromkeys(pairs):
        yield {"source": source, "target": target}


def read_wiki_manual(folder: Path, split: str) -> Iterator[Row]:
    file = find_split(folder, split, "wiki_manual-{}.json")
    for number, line in enumerate(read_lines(file), 1):
        if line:
            try:
                record = json.loads(line)
                yield {"source": record["source"].strip(), "target": record["target"].strip()}
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"{file}, line {number}: expected a JSON object with a source and a target") from None


def read_wikisplit(folder: Path, split: str) -> Iterator[Row]:
    """Every file is training data, since nothing here is scored on WikiSplit."""
    for file in sorted(folder.glob("*.tsv")):
        for number, line in enumerate(read_lines(file), 1):
            if not line:
                continue
            if line.count("\t") != 1:
                raise ValueError(f"{file}, line {number}: expected a sentence, a tab and its parts")
            source, target = line.split("\t")
            yield {"source": detokenize(source), "target": detokenize(target.replace(" <::::> ", " "))}


def read_mlqe_pe(folder: Path, split: str) -> Iterator[Row]:
    """All the language pairs in the folder, tokenised as published."""
    for file in sorted(folder.glob(f"*-{split}*.tar.gz")):
        try:
            with tarfile.open(file) as archive:
                lines = {
                    Path(member.name).suffix: stream.read().splitlines()
                    for member in archive
                    if not Path(member.name).name.startswith(".") and (stream := archive.extractfile(member))
                }
            for texts in zip(lines[".src"], lines[".mt"], lines[".pe"], strict=True):
                source, draft, target = (text.decode().strip() for text in texts)
                yield {"source": source, "target": target, "draft": draft}
        except (tarfile.TarError, EOFError, KeyError, ValueError):
            raise ValueError(f"{file}: expected an archive of equally long .src, .mt and .pe files") from None


class Corpus(NamedTuple):
    read: Callable[[Path, str], Iterable[Row]]
    mode: str | None  # None where the rows say, or have none.
    terms: str
    splits: tuple[str, ...] = tuple(SPLIT_NAMES)


CORPORA = {
    "msr": Corpus(read_msr, "compress", "MSR (Toutanova et al. 2016): Microsoft Research data licence, research use"),
    "google_compression": Corpus(
        read_line_aligned, "headline", "Google sentence compression (Filippova and Altun 2013): no terms stated"
    ),
    "asset": Corpus(read_asset, "simplify", "ASSET (Alva-Manchego et al. 2020): CC BY-NC 4.0"),
    "turkcorpus": Corpus(read_asset, "simplify", "TurkCorpus (Xu et al. 2016): GPL-3.0"),
    "onestopenglish": Corpus(
        read_onestopenglish, "simplify", "OneStopEnglish (Vajjala and Lučić 2018): CC BY-SA 4.0", ("train",)
    ),
    "wiki_manual": Corpus(
        read_wiki_manual, "simplify", "Wiki-Manual (Jiang et al. 2020): CC BY-NC-SA 4.0", ("train", "dev")
    ),
    "wikisplit": Corpus(read_wikisplit, "simplify", "WikiSplit (Botha et al. 2018): CC BY-SA 4.0", ("train",)),
    "mlqe_pe": Corpus(read_mlqe_pe, "post_edit", "MLQE-PE (Fomicheva et al. 2022): CC0"),
    "newsela": Corpus(read_newsela, "simplify", "Newsela (Xu et al. 2015): Newsela's own licence, research use"),
    "marked": Corpus(read_marked, None, "Marked sentences: terms not recorded"),
    "marked_pairs": Corpus(draw_pairs, None, "Marked sentences: terms not recorded"),
}


def load_corpus(name: str, path: StrPath, split: str) -> Dataset:
    """The train, dev or test split of a published corpus, from the folder that holds its files.

    >>> load_corpus("msr", "corpora/msr", "dev").column_names
    ['source', 'target', 'mode']
    """
    if name not in CORPORA:
        raise ValueError(f"unknown corpus {name!r}; the corpora are {', '.join(CORPORA)}")
    corpus, folder = CORPORA[name], Path(path).expanduser()
    if split not in corpus.splits:
        raise MissingSplitError(f"{name} has no {split} split, only {', '.join(corpus.splits)}")
    if not folder.exists():
        raise FileNotFoundError(f"{folder}: no such folder (it should hold the files of {name})")
    rows = complete_pairs(corpus.read(folder, split), f"{name} {split}")
    if not rows:
        raise MissingSplitError(f"{folder} has no {split} pairs of {name}")
    mode = {"mode": corpus.mode} if corpus.mode else {}
    return labelled(to_dataset([row | mode for row in rows]), f"{name} {split}", corpus.terms)
