"""A reader for each published corpus. Each takes a folder, a split and any options of its own, and yields rows."""

import gzip
import json
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from datasets import Dataset

from .marked import draw_pairs, read_marked
from .newsela import read_newsela
from .repairs import detokenize, restore_apostrophes
from .schema import Row, complete_pairs, labelled, leak_key, to_dataset
from .splits import SPLIT_NAMES, MissingSplitError, find_split, locate
from .text_files import StrPath, open_text, read_aligned, read_lines

# ASSET and TurkCorpus have no training split: this many of their 2,000 tuning sources make one, and the rest are dev.
TRAINING_SOURCES = 1700
JFLEG_HELD_OUT = 150
GOOGLE_HELD_OUT = 1000  # For each of test and dev.
# The files of each split, and the step between the lines that are taken. Samples must spread, as the files are sorted.
WIKISPLIT_SAMPLES = {"test": ("test.tsv", 5), "dev": ("validation.tsv", 10), "train": ("*.tsv", 1)}


def read_line_aligned(folder: Path, split: str) -> Iterator[Row]:
    """The two files may have different names for their split, as the paper's `dev.src` and `valid.tgt` do."""
    sources = find_split(folder, split, "{}.src")
    for source, target in read_aligned([sources, find_split(folder, split, f"{sources.stem}.tgt", "{}.tgt")]):
        yield {"source": source, "target": target}


def read_msr(folder: Path, split: str) -> Iterator[Row]:
    folder = locate(folder, "data-summ/*.src")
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


def read_google_compression(folder: Path, split: str) -> Iterator[Row]:
    """Line-aligned files, or Google's own. Its evaluation file begins with test and then dev, and all else is train."""
    evaluation = locate(folder, "data/comp-data.eval.json.gz") / "comp-data.eval.json.gz"
    if any(folder.glob("*.src")) or not evaluation.is_file():
        return read_line_aligned(folder, split)
    start = GOOGLE_HELD_OUT * ("test", "dev", "train").index(split)
    if split != "train":
        return islice(_read_compressions(evaluation), start, start + GOOGLE_HELD_OUT)
    others = sorted(evaluation.parent.glob("sent-comp.train*.json.gz"))
    return chain(islice(_read_compressions(evaluation), start, None), *map(_read_compressions, others))


def _read_compressions(file: Path) -> Iterator[Row]:
    try:
        with gzip.open(file, "rt", encoding="utf-8") as text:
            for record in (json.loads("".join(lines)) for blank, lines in groupby(text, str.isspace) if not blank):
                yield {"source": record["graph"]["sentence"].strip(), "target": record["compression"]["text"].strip()}
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
        raise ValueError(f"{file}: expected gzipped JSON objects, each with a graph and a compression") from None


def read_asset(folder: Path, split: str) -> Iterator[Row]:
    """ASSET or TurkCorpus, which share their sources and their layout."""
    name = "test" if split == "test" else "dev"
    sources = find_split(locate(folder, "dataset/asset.*.orig"), name, "asset.{}.orig", "{}.truecase.detok.orig")
    return _cut_in_two(_with_references(sources, "simp."), split, TRAINING_SOURCES)


def read_turkcorpus(folder: Path, split: str) -> Iterator[Row]:
    return read_asset(locate(folder, "easse/resources/data/test_sets/turkcorpus/*.truecase.detok.orig"), split)


def _with_references(sources: Path, suffix: str) -> list[tuple[str, ...]]:
    """Each source, followed by its line in each of the files beside it that have this suffix and a digit."""
    files = sorted(sources.parent.glob(f"{sources.stem}.{suffix}[0-9]"))
    if not files:
        raise FileNotFoundError(f"{sources.parent}: no references, expected {sources.stem}.{suffix}0 and so on")
    return read_aligned([sources, *files])


def _cut_in_two(lines: list[tuple[str, ...]], split: str, training: int) -> Iterator[Row]:
    """Train is the first lines, with a row for each reference, and dev the others. Test is all of them."""
    if split == "train":
        for source, *references in lines[:training]:
            yield from ({"source": source, "target": reference} for reference in references)
    else:
        for source, *references in lines[training if split == "dev" else 0 :]:
            yield {"source": source, "target": references[0], "references": references}


def read_onestopenglish(folder: Path, split: str) -> Iterator[Row]:
    folder, pairs = locate(folder, "Sentence-Aligned/ADV-ELE.txt"), []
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
    return _read_json_lines(find_split(locate(folder, "data/wiki_manual-*.json"), split, "wiki_manual-{}.json"))


def _read_json_lines(file: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(file), 1):
        if line:
            try:
                record = json.loads(line)
                yield {"source": record["source"].strip(), "target": record["target"].strip()}
            except (ValueError, KeyError, TypeError, AttributeError):
                raise ValueError(f"{file}, line {number}: expected a JSON object with a source and a target") from None


def read_disfl_qa(folder: Path, split: str) -> Iterable[Row]:
    file = find_split(folder, split, "{}.json", "{}.jsonl")
    if file.suffix == ".jsonl":
        return _read_json_lines(file)
    with open_text(file) as text:
        try:
            pairs = json.load(text).values()
            return [{"source": pair["disfluent"].strip(), "target": pair["original"].strip()} for pair in pairs]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(f"{file}: expected a JSON object of ids, each with 'disfluent' and 'original'") from None


def read_jfleg(folder: Path, split: str, held_out: int = JFLEG_HELD_OUT) -> Iterator[Row]:
    """There is no training split, so the published dev set makes one, but for its last `held_out` sources."""
    name = "test" if split == "test" else "dev"
    sources = find_split(locate(folder, f"{name}/{name}.src"), name, "{}.src")
    lines = [tuple(map(detokenize, texts)) for texts in _with_references(sources, "ref")]
    if type(held_out) is not int or held_out < 0:
        raise ValueError(f"held_out must be a number of sources, 0 or more, not {held_out!r}")
    return _cut_in_two(lines, split, max(len(lines) - held_out, 0))


def read_wikisplit(folder: Path, split: str) -> Iterator[Row]:
    """Test and dev are samples of the files with those names. All else is train, unless it shares a text with them."""
    taken: set[str] = set()
    for name in ("test", "dev", "train"):
        pattern, step = WIKISPLIT_SAMPLES[name]
        pairs = [pair for file in sorted(folder.glob(pattern)) for pair in _read_splittings(file)][step - 1 :: step]
        pairs = [pair for pair in pairs if taken.isdisjoint(map(leak_key, pair))]
        if name == split:
            break
        taken.update(leak_key(text) for pair in pairs for text in pair)
    return ({"source": detokenize(source), "target": detokenize(target)} for source, target in pairs)


def _read_splittings(file: Path) -> Iterator[list[str]]:
    for number, line in enumerate(read_lines(file), 1):
        if not line:
            continue
        if line.count("\t") != 1:
            raise ValueError(f"{file}, line {number}: expected a sentence, a tab and its parts")
        yield line.replace(" <::::> ", " ").split("\t")


def read_mlqe_pe(folder: Path, split: str, language_pair: str | Sequence[str] | None = None) -> Iterator[Row]:
    """The language pairs that are named, or all in the folder, tokenised as published."""
    pattern = f"*-{split}*.tar.gz"
    files = sorted(locate(folder, f"data/post-editing/{split}/{pattern}").glob(pattern))
    if files and language_pair:
        present = {file: file.name.partition(f"-{split}")[0] for file in files}
        wanted = language_pair if isinstance(language_pair, list | tuple) else [language_pair]
        if absent := [pair for pair in wanted if pair not in present.values()]:
            raise MissingSplitError(f"{folder} has no {split} split of {absent[0]}, only {', '.join(present.values())}")
        files = [file for file in files if present[file] in wanted]
    for file in files:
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
    read: Callable[..., Iterable[Row]]
    mode: str | None  # None where the rows say, or have none.
    terms: str
    splits: tuple[str, ...] = tuple(SPLIT_NAMES)


CORPORA = {
    "msr": Corpus(read_msr, "compress", "MSR (Toutanova et al. 2016): Microsoft Research data licence, research use"),
    "google_compression": Corpus(
        read_google_compression, "headline", "Google sentence compression (Filippova and Altun 2013): no terms stated"
    ),
    "asset": Corpus(read_asset, "simplify", "ASSET (Alva-Manchego et al. 2020): CC BY-NC 4.0"),
    "turkcorpus": Corpus(read_turkcorpus, "simplify", "TurkCorpus (Xu et al. 2016): GPL-3.0"),
    "onestopenglish": Corpus(
        read_onestopenglish, "simplify", "OneStopEnglish (Vajjala and Lučić 2018): CC BY-SA 4.0", ("train",)
    ),
    "wiki_manual": Corpus(
        read_wiki_manual,
        "simplify",
        "Wiki-Manual (Jiang et al. 2020), as Chamovitz and Abend 2022 packaged it: CC BY-NC-SA 4.0",
    ),
    "wikisplit": Corpus(read_wikisplit, "simplify", "WikiSplit (Botha et al. 2018): CC BY-SA 4.0"),
    "disfl_qa": Corpus(
        read_disfl_qa, "fluent", "Disfl-QA (Gupta et al. 2021): CC BY 4.0, and its fluent questions CC BY-SA 4.0"
    ),
    "jfleg": Corpus(read_jfleg, "correct", "JFLEG (Napoles et al. 2017): CC BY-NC-SA 4.0"),
    "mlqe_pe": Corpus(read_mlqe_pe, "post_edit", "MLQE-PE (Fomicheva et al. 2022): CC0"),
    "newsela": Corpus(read_newsela, "simplify", "Newsela (Xu et al. 2015): Newsela's own licence, research use"),
    "marked": Corpus(read_marked, None, "Marked sentences: terms not recorded"),
    "marked_pairs": Corpus(draw_pairs, None, "Marked sentences: terms not recorded"),
}


def load_corpus(name: str, path: StrPath, split: str, **options: Any) -> Dataset:
    """The train, dev or test split of a published corpus, from its repository or the folder that holds its files.

    `options` are `language_pair` for MLQE-PE, and `held_out` for JFLEG.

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
    rows = complete_pairs(corpus.read(folder, split, **options), f"{name} {split}")
    if not rows:
        raise MissingSplitError(f"{folder} has no {split} pairs of {name}")
    mode = {"mode": corpus.mode} if corpus.mode else {}
    return labelled(to_dataset([row | mode for row in rows]), f"{name} {split}", corpus.terms)
