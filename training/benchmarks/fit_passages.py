"""How often a passage can be fitted to a share of its characters, and what becomes of its sentences.

    python training/benchmarks/fit_passages.py marked/dev.tsv fitted

Joins a marked set's sentences ten at a time. For blind judging it writes fitted.src, with a sentence on each line,
and fitted.out, with the same sentence as it reads in its fitted passage.
"""

import argparse
from itertools import accumulate
from pathlib import Path
from statistics import mean

from transformers import pipeline

import editcl_hf
from editcl_hf.data.marked import read_marked
from editcl_hf.text.edits import Edit, edited_span
from editcl_hf.text.results import Item


def by_sentence(sentences: list[str], edits: list[Edit]) -> list[str]:
    """An edit that reaches into the next sentence leaves its new words in the first."""
    passage, edited = " ".join(sentences), []
    starts = accumulate((len(sentence) + 1 for sentence in sentences), initial=0)
    for start, sentence in zip(starts, sentences, strict=False):
        end = start + len(sentence)
        own = [
            {"start": max(e["start"], start), "end": min(e["end"], end), "text": e["text"] * (e["start"] >= start)}
            for e in edits
            if e["start"] <= end and (e["end"] > start or e["start"] == start)
        ]
        edited.append(edited_span(passage, (start, end), own).strip())
    return edited


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("marked", type=Path, help="a file of marked sentences")
    parser.add_argument("output", help="the path of the two files to write, without .src and .out")
    parser.add_argument("--model", default=editcl_hf.DEFAULT_MODEL)
    parser.add_argument("--share", type=float, default=0.75, help="of each passage's characters (default: 0.75)")
    parser.add_argument("--sentences", type=int, default=10, help="in a passage (default: 10)")
    parser.add_argument("--min-score", type=float, help="the floor (default: the model's own)")
    args = parser.parse_args()

    sources = [row["source"] for row in read_marked(args.marked, "dev")]
    groups = [sources[at : at + args.sentences] for at in range(0, len(sources), args.sentences)]
    items: list[Item] = [{"text": text, "max_chars": int(args.share * len(text))} for text in map(" ".join, groups)]
    results = pipeline("text-editing", model=args.model)(items, min_score=args.min_score)
    outputs = [line for group, r in zip(groups, results, strict=True) for line in by_sentence(group, r["edits"])]
    for suffix, lines in ((".src", sources), (".out", outputs)):
        Path(args.output + suffix).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    used = [len(r["edited_text"]) / item["max_chars"] for item, r in zip(items, results, strict=True) if r["fits"]]
    print(f"{len(used)} of {len(items)} passages fit ({len(used) / len(items):.0%})")
    if used:
        print(f"They use {mean(used):.1%} of their room on average, and {min(used):.1%} at least")
    print(f"{mean(map(str.__ne__, sources, outputs)):.0%} of the {len(sources)} sentences were edited")


if __name__ == "__main__":
    main()
