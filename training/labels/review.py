"""One round of verdicts: list a model's likely edits for a judge, and turn the answers into a file of labels.

python training/labels/review.py sheet ROUND SENTENCES.txt    # writes ROUND.txt, to read with judging.md, and ROUND.key
python training/labels/review.py collect ROUND > training/labels/verdicts_3.tsv    # reads ROUND.answers
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from hashed import line_of
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL
from editcl_hf.data.text_files import read_lines
from editcl_hf.text.marks import Mark
from editcl_hf.text.offers import Offer
from editcl_hf.text.permits import permits
from editcl_hf.text.rules import find_rules
from editcl_hf.text.words import Word, split_words

BATCH_SIZE = 16
LOWEST_SCORE, MOST_DELETIONS, MOST_SWAPS = 0.5, 8, 6


def offers_of(editor: Any, sentences: Sequence[str]) -> Iterator[tuple[list[Word], list[Offer]]]:
    """Each sentence's words, and the offers that the rules allow, surest first."""
    vocabulary, model = editor.vocabulary, editor.model
    for at in range(0, len(sentences), BATCH_SIZE):
        batch = list(map(split_words, sentences[at : at + BATCH_SIZE]))
        inputs = {
            n: t.to(model.device) for n, t in vocabulary.encoder_inputs(list(map(vocabulary.slots, batch))).items()
        }
        for words, offers in zip(batch, model.find_offers(vocabulary, batch, **inputs), strict=True):
            rules = find_rules(words)
            yield words, sorted((o for o in offers if permits(rules, words, o.change)), key=lambda o: -o.score)


def write_sheet(name: str, editor: Any, sentences: Sequence[str]) -> None:
    lines, key = [], []
    for number, (text, (words, offers)) in enumerate(zip(sentences, offers_of(editor, sentences), strict=True)):
        likely = [offer.change for offer in offers if offer.score > LOWEST_SCORE]
        changes = sorted([c for c in likely if not c.new][:MOST_DELETIONS] + [c for c in likely if c.new][:MOST_SWAPS])
        key.append((text, [(words[first].start, words[end - 1].end, new) for first, end, new in changes]))
        lines += [f"#{number} {text}"] * bool(changes)
        for letter, (first, end, new), (start, stop, _) in zip(ascii_lowercase, changes, key[-1][1], strict=False):
            before, after = text[words[max(first - 2, 0)].start : start], text[stop : words[: end + 2][-1].end]
            lines.append(
                f"{letter} {before}{f'{{{text[start:stop]}|{new}}}' if new else f'[{text[start:stop]}]'}{after}"
            )
    Path(f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    Path(f"{name}.key").write_text(json.dumps(key), encoding="utf-8")


def collect(name: str) -> Iterator[str]:
    """An answer that skips or adds a letter is left out, and counted."""
    key = json.loads(Path(f"{name}.key").read_text(encoding="utf-8"))
    answers = {line.split()[0]: re.findall(r"([a-z])([+-])", line) for line in read_lines(f"{name}.answers") if line}
    unusable = 0
    for number, (text, edits) in enumerate(key):
        given = answers.get(str(number), [])
        if [letter for letter, _ in given] != list(ascii_lowercase[: len(edits)]):
            unusable += 1
        elif edits:
            kinds = ("safe" if sign == "+" else "unsafe" for _, sign in given)
            yield line_of(text, (Mark(kind, *edit) for kind, edit in zip(kinds, edits, strict=True)))
    print(f"{unusable} of {len(key)} sentences have no usable answer", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    verbs = parser.add_subparsers(dest="verb", required=True)
    sheet = verbs.add_parser("sheet")
    for verb in (sheet, verbs.add_parser("collect")):
        verb.add_argument("name")
    sheet.add_argument("sentences")
    sheet.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    if args.verb == "sheet":
        write_sheet(
            args.name, pipeline("text-editing", model=args.model), list(filter(None, read_lines(args.sentences)))
        )
    else:
        sys.stdout.writelines(collect(args.name))


if __name__ == "__main__":
    main()
