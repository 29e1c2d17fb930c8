"""Have single edits judged blind, and compare how many are right with their scores.

python training/labels/calibration.py sheet NAME marked:data/labelled    # as `editcl evaluate --write-sheet` does
python training/labels/calibration.py report NAME                        # reads the judge's NAME.marks
"""

import argparse
import bisect
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from review import offers_of
from transformers import pipeline

from editcl_hf import DEFAULT_MODEL, apply_edits
from editcl_hf.data import load_data
from editcl_hf.data.text_files import read_lines
from editcl_hf.metrics.intervals import wilson
from editcl_hf.metrics.judging import FIT, read_answers, unblind
from editcl_hf.metrics.sheets import Entry, dump_key, load_key, rubric, sheet_lines
from editcl_hf.saved.card import markdown_table
from editcl_hf.text.rendering import render
from editcl_hf.text.rules import find_rules

BANDS = (0.3, 0.5, 0.7, 0.85, 0.95)  # The lowest score of each.
EDITS_IN_BAND = 240


def band_of(score: float) -> int:
    return bisect.bisect_right(BANDS, score) - 1


def make_key(editor: Any, sentences: Sequence[str]) -> list[Entry]:
    """As many edits from each band, at random. An edit's name in the key starts with its score."""
    rng = random.Random(0)
    found = [(n, words, o) for n, (words, offers) in enumerate(offers_of(editor, sentences)) for o in offers]
    rng.shuffle(found)
    key = [Entry(sentence, [], {}) for sentence in sentences]
    for band in range(len(BANDS)):
        for number, words, offer in [one for one in found if band_of(one[2].score) == band][:EDITS_IN_BAND]:
            source, shown, edits = key[number]
            output = apply_edits(source, render(source, words, find_rules(words), [offer], True))
            if output not in (source, *shown):
                edits[f"{offer.score} {offer.kind}"] = output
                shown.insert(rng.randint(0, len(shown)), output)
    return key


def report(name: str) -> str:
    key = load_key(Path(f"{name}.key").read_text(encoding="utf-8"))
    answers = read_answers(read_lines(f"{name}.marks"), key)
    judged = [(float(n.split()[0]), j.mark == FIT) for n, own in unblind([(key, answers)]).items() for j in own]
    rows = []
    for band, (low, high) in enumerate(zip(BANDS, (*BANDS[1:], 1), strict=True)):
        scores, right = zip(*(pair for pair in judged if band_of(pair[0]) == band), strict=True)
        share = "{:.0f} ({:.0f} to {:.0f})".format(*wilson(sum(right), len(right)))
        rows.append([f"{low} to {high}", str(len(right)), f"{fmean(scores):.2f}", share])
    return "\n".join([markdown_table(["Score", "Edits", "Mean score", "Judged right, %"], rows), *answers.problems])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    verbs = parser.add_subparsers(dest="verb", required=True)
    sheet = verbs.add_parser("sheet")
    for verb in (sheet, verbs.add_parser("report")):
        verb.add_argument("name")
    sheet.add_argument("data")
    sheet.add_argument("--split", choices=["dev", "test"], default="test")
    sheet.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    if args.verb == "report":
        print(report(args.name))
        return
    key = make_key(pipeline("text-editing", model=args.model), list(load_data(args.data, args.split)["source"]))
    for suffix, text in {"txt": "\n".join(sheet_lines(key)), "key": dump_key(key), "rubric.md": rubric()}.items():
        Path(f"{args.name}.{suffix}").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
