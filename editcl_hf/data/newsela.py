"""Newsela, in each of the layouts in which its licence holders have it."""

import hashlib
import json
import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ..text.readability import GRADES
from .alignment import align_sentences, merge_links, read_sentences
from .schema import Row, leak_key
from .splits import find_split
from .tables import read_table
from .text_files import open_text, read_aligned, read_lines

logger = logging.getLogger(__name__)

METADATA = "articles_metadata.csv"
ZHANG_LAPATA = "V0V4_V1V4_V2V4_V3V4_V0V3_V0V2_V1V3.aner.ori"
HELD_OUT_SHARE = 0.05  # of the articles, for each of dev and test
GRADE_NAMES = ["TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "TEN", "ELEVEN", "TWELVE"]
GRADE_TOKENS = {f"<{name}>": grade for name, grade in zip(GRADE_NAMES, GRADES, strict=True)}


class Version(NamedTuple):
    grade: int
    file: Path


class SentenceId(NamedTuple):
    slug: str
    language: str
    version: int
    paragraph: int
    sentence: int


Metadata = dict[str, dict[int, Version]]  # the English articles by slug, and their versions by number
Articles = dict[str, Iterable[Row]]  # each article's pairs, made only if its split is read
Link = tuple[SentenceId, SentenceId]  # complex, simple


def read_newsela(path: Path, split: str) -> Iterable[Row]:
    """Read the first layout found in or below a folder, or the layout of the one file that `path` names."""
    for pattern, read_split in GRADED_LAYOUTS.items():
        if file := _find(path, pattern):
            return read_split(file.parent, split)
    for pattern, read_articles in ARTICLE_LAYOUTS.items():
        if file := _find(path, pattern):
            metadata = _find(path if path.is_dir() else path.parent, METADATA) or _find_above(file)
            return _split_by_article(read_articles(file, _read_metadata(metadata) if metadata else {}), split)
    if file := _find(path, "*.dst"):
        return _read_ungraded(file.parent, split)
    expected = ", ".join([*GRADED_LAYOUTS, *ARTICLE_LAYOUTS, "*.dst"])
    raise FileNotFoundError(f"{path}: none of Newsela's layouts is here; expected one of {expected}")


def _find(path: Path, pattern: str) -> Path | None:
    files = sorted(path.rglob(pattern)) if path.is_dir() else [path] * path.match(pattern)
    return next((file for file in files if not file.name.startswith(".")), None)


def _find_above(file: Path) -> Path | None:
    """The metadata, when only a folder inside the download was named."""
    metadata = file.resolve().parent.parent / METADATA
    return metadata if metadata.is_file() else None


def _read_metadata(file: Path) -> Metadata:
    names = ["slug", "language", "grade_level", "version", "filename"]
    table = read_table(file, names)
    columns = [table.find(name) for name in names]
    metadata: Metadata = defaultdict(dict)
    for row in table.rows:
        slug, language, grade, version, filename = (row[column].strip() for column in columns)
        if language == "en":
            try:
                clamped = min(max(round(float(grade)), GRADES[0]), GRADES[-1])
                metadata[slug][int(version)] = Version(clamped, file.parent / "articles" / filename)
            except ValueError:
                raise table.error(f"grade_level {grade!r} and version {version!r} must be numbers") from None
    return dict(metadata)


def _split_by_article(articles: Articles, split: str) -> list[Row]:
    """Whole articles go to a split. Some sentences recur across articles, and stay only in the latest split."""
    slugs = sorted(articles, key=lambda slug: hashlib.sha256(slug.encode()).digest())
    size = math.ceil(HELD_OUT_SHARE * len(slugs)) if len(slugs) >= 3 else 0
    start, end = {"test": (0, size), "dev": (size, 2 * size), "train": (2 * size, None)}[split]
    held = {leak_key(row[side]) for slug in slugs[:start] for row in articles[slug] for side in ("source", "target")}
    rows = [row for slug in sorted(slugs[start:end]) for row in articles[slug]]
    held.discard("")
    kept = [row for row in rows if leak_key(row["source"]) not in held and leak_key(row["target"]) not in held]
    if dropped := len(rows) - len(kept):
        logger.warning("newsela %s: dropped %d of %d pairs whose text is in another split", split, dropped, len(rows))
    return kept


def _graded(pairs: Iterable[tuple[str, str]], versions: dict[int, Version], complex: int, simple: int) -> Iterator[Row]:
    grades = {
        "source_grade": versions[complex].grade if complex in versions else None,
        "target_grade": versions[simple].grade if simple in versions else None,
    }
    return ({"source": source, "target": target} | grades for source, target in pairs)


def _read_articles(file: Path, metadata: Metadata) -> Articles:
    """The download itself, which has no alignments: each version is aligned with every simpler one."""
    if not metadata:
        raise FileNotFoundError(f"{file.parent}: the articles need their {METADATA} in the folder above")

    def pairs(versions: dict[int, Version]) -> Iterator[Row]:
        texts = {number: read_sentences(version.file) for number, version in sorted(versions.items())}
        for complex, simple in combinations(texts, 2):
            yield from _graded(align_sentences(texts[complex], texts[simple]), versions, complex, simple)

    return {slug: pairs(versions) for slug, versions in metadata.items()}


def _read_xu(file: Path, metadata: Metadata) -> Articles:
    documents: dict[str, list[tuple[int, int, str, str]]] = defaultdict(list)
    for number, line in enumerate(read_lines(file), 1):
        if match := re.fullmatch(r"(DOC\d+)\tV(\d)\tV(\d)\t([^\t]*)\t?([^\t]*)", line):
            documents[match[1]].append((int(match[2]), int(match[3]), match[4].strip(), match[5].strip()))
        elif line:
            raise ValueError(f"{file}, line {number}: expected DOC<n>, two versions and two sentences, with tabs")
    # The file does not say which article a DOC is, so its sentences are looked up in the articles.
    slug_of = {
        leak_key(sentence): slug
        for slug, versions in metadata.items()
        for version in versions.values()
        if version.file.is_file()
        for sentence in read_sentences(version.file)
    }

    def pairs(lines: list[tuple[int, int, str, str]]) -> Iterator[Row]:
        votes = Counter(slug_of[key] for _, _, source, _ in lines if (key := leak_key(source)) in slug_of)
        versions = metadata[votes.most_common(1)[0][0]] if votes else {}
        parts: dict[tuple[int, int, str], dict[str, None]] = defaultdict(dict)
        for complex, simple, source, target in lines:
            parts[complex, simple, source][target] = None
        for (complex, simple, source), targets in parts.items():
            yield from _graded([(source, " ".join(filter(None, targets)))], versions, complex, simple)

    return {document: pairs(lines) for document, lines in documents.items()}


def _parse_id(text: str, place: str) -> SentenceId:
    if not (match := re.fullmatch(r"(.+)\.([a-z]{2})-(\d+)-(\d+)-(\d+)", text.strip())):
        raise ValueError(f"{place}: {text!r} is not an id like slug.en-0-1-2")
    return SentenceId(match[1], match[2], int(match[3]), int(match[4]), int(match[5]))


def _read_auto_tsv(file: Path, metadata: Metadata) -> Articles:
    links, texts = [], {}
    for number, line in enumerate(read_lines(file), 1):
        if line:
            cells, place = line.split("\t"), f"{file}, line {number}"
            if len(cells) != 4:
                raise ValueError(f"{place}: expected a simple sentence's id and text, then a complex one's, with tabs")
            simple, complex = _parse_id(cells[0], place), _parse_id(cells[2], place)
            texts[simple], texts[complex] = cells[1].strip(), cells[3].strip()
            links.append((complex, simple))
    return _from_links(links, texts, metadata)


def _read_auto_json(file: Path, metadata: Metadata) -> Articles:
    links, texts, place = [], {}, str(file)
    with open_text(file) as stream:
        try:
            for document in json.load(stream).values():
                sentences = {id: text for key in document if key.isdigit() for id, text in document[key].items()}
                for complex, simple in document["sentence_alignment"]:
                    link = _parse_id(complex, place), _parse_id(simple, place)
                    texts[link[0]], texts[link[1]] = sentences[complex].strip(), sentences[simple].strip()
                    links.append(link)
        except (json.JSONDecodeError, KeyError, AttributeError) as error:
            raise ValueError(f"{file}: not Newsela-auto's JSON ({type(error).__name__}: {error})") from None
    return _from_links(links, texts, metadata)


def _from_links(links: list[Link], texts: dict[SentenceId, str], metadata: Metadata) -> Articles:
    grouped: dict[str, dict[tuple[int, int], list[Link]]] = defaultdict(lambda: defaultdict(list))
    for complex, simple in links:
        if complex.language == simple.language == "en":
            grouped[complex.slug][complex.version, simple.version].append((complex, simple))
    if unknown := len(grouped.keys() - metadata.keys()):
        logger.warning("newsela: %d of %d articles are in no %s, so lack grades", unknown, len(grouped), METADATA)

    def pairs(slug: str) -> Iterator[Row]:
        for versions, group in sorted(grouped[slug].items()):
            merged = [(" ".join(texts[i] for i in a), " ".join(texts[i] for i in b)) for a, b in merge_links(group)]
            yield from _graded(merged, metadata.get(slug, {}), *versions)

    return {slug: pairs(slug) for slug in grouped}


def _grade(token: str, file: Path, number: int) -> int:
    if token not in GRADE_TOKENS:
        raise ValueError(f"{file}, line {number}: expected a grade from <TWO> to <TWELVE>, not {token[:20]!r}")
    return GRADE_TOKENS[token]


def _read_tagged(folder: Path, split: str) -> Iterator[Row]:
    file = find_split(folder, split, "{}_en.src")
    targets = find_split(folder, split, "{}_en.tgt", "{}.tgt")
    for number, (line, target) in enumerate(read_aligned([file, targets]), 1):
        if line:
            token, _, source = line.partition("\t")
            yield {"source": source.strip(), "target": target, "target_grade": _grade(token.strip(), file, number)}


def _read_grade_file(folder: Path, split: str) -> Iterator[Row]:
    files = [find_split(folder, split, pattern) for pattern in ("{}.src.nograde", "{}.tgt", "{}.grade.tgt")]
    for number, (source, target, token) in enumerate(read_aligned(files), 1):
        if source:
            yield {"source": source, "target": target, "target_grade": _grade(token, files[2], number)}


def _read_ungraded(folder: Path, split: str) -> Iterator[Row]:
    file = find_split(folder, split, ZHANG_LAPATA + ".{}.src", "{}.src")
    for source, target in read_aligned([file, file.with_suffix(".dst")]):
        yield {"source": source, "target": target}


# In order of preference: the paper's own data, then published alignments, then ours.
GRADED_LAYOUTS = {"*_en.src": _read_tagged, "*.src.nograde": _read_grade_file}
ARTICLE_LAYOUTS: dict[str, Callable[[Path, Metadata], Articles]] = {
    "newsela-auto-all-data.json": _read_auto_json,
    "aligned-sentence-pairs-all.tsv": _read_auto_tsv,
    "newsela_articles_*.aligned.sents.txt": _read_xu,
    "*.en.0.txt": _read_articles,
}
