"""Join the labels in this folder to their sentences, and write the files that the default recipe reads.

python training/labels/join.py data/labelled data/sentences
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hashed import digest, find_sentences, read_labels

from editcl_hf.data.text_files import read_lines
from editcl_hf.text.changes import find_change
from editcl_hf.text.marks import Mark, read_marks, write_marks
from editcl_hf.text.phrasebook import phrase_of
from editcl_hf.text.words import split_words

HERE = Path(__file__).parent
Row = dict[str, Any]


class Labels:
    def __init__(self, folder: Path, sentences: dict[str, str]) -> None:
        self.folder = folder
        own = (read_marks(line)[0] for file in folder.glob("written_*.txt") for line in read_lines(file))
        self.sentences = sentences | {digest(sentence): sentence for sentence in own}

    def _read(self, name: str) -> Iterator[tuple[str, list[Mark]]]:
        if name.endswith(".txt"):
            yield from map(read_marks, read_lines(self.folder / name))
            return
        lines = list(read_labels(self.folder / name))
        if missing := sum(key not in self.sentences for key, _ in lines):
            print(f"{name}: found no sentence for {missing:,} of {len(lines):,} lines", file=sys.stderr)
        yield from ((self.sentences[key], labels) for key, labels in lines if key in self.sentences)

    def rows(self, *patterns: str) -> dict[str, Row]:
        """Each sentence once, with all that these files say of it."""
        rows: dict[str, Row] = {}
        for file in (file for pattern in patterns for file in sorted(self.folder.glob(pattern))):
            for source, labels in self._read(file.name):
                row = rows.setdefault(source, {"source": source, "marked": [], "verdicts": []})
                if "verdicts" in file.name:
                    row["verdicts"] += [
                        {"start": start, "end": end, "text": text, "safe": kind == "safe"}
                        for kind, start, end, text in labels
                    ]
                else:
                    row["marked"].append(write_marks(source, labels))
        return rows

    def word_list(self) -> Iterator[str]:
        """The lists, and the verdicts on rare swaps. Those are only counted: their sentences teach little else."""
        yield from read_lines(self.folder / "plain_words.tsv")
        yield from read_lines(self.folder / "ratings.tsv")
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for source, labels in self._read("rare_swaps.tsv"):
            words = split_words(source)
            for kind, start, end, text in labels:
                if (change := find_change(words, start, end, text)) and change.new:
                    counts[phrase_of(words, change.first, change.end), change.new][kind] += 1
        yield from (f"{old}\t{new}\tsafe={n['safe']}\tunsafe={n['unsafe']}" for (old, new), n in counts.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("sentences", type=Path, nargs="+", help="folders of .txt files, a sentence a line")
    parser.add_argument("--labels", type=Path, default=HERE)
    args = parser.parse_args()
    labels = Labels(args.labels, find_sentences(args.sentences))
    held_out = labels.rows("calibration_verdicts.tsv")
    every = labels.rows("marks_*.tsv", "written_*.txt", "verdicts_*.tsv")
    training = {source: row for source, row in every.items() if source not in held_out}
    files = {
        "first": labels.rows("marks_1.tsv", "written_1.txt"),
        "judged": {source: row for source, row in training.items() if row["verdicts"]},
        "unjudged": {source: row for source, row in training.items() if not row["verdicts"]},
        "calibration": held_out,
        "dev": labels.rows("dev.tsv"),
        "test": labels.rows("test.tsv"),
    }
    args.output.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        (args.output / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows.values()), "utf-8")
        print(f"{name}: {len(rows):,} sentences, {sum(len(row['verdicts']) for row in rows.values()):,} verdicts")
    (args.output / "word_list.tsv").write_text("".join(f"{line}\n" for line in labels.word_list()), "utf-8")


if __name__ == "__main__":
    main()
