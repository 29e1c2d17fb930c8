"""How many answers are still in a passage once it has been cut to half its tokens.

    python training/benchmarks/prompts.py

The passages and questions in prompts.txt are model-written, and their facts are made up. An answer survives if its
words are still there. No model is asked the question.
"""

import argparse
import re
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from transformers import AutoTokenizer, pipeline

import editcl_hf
from editcl_hf.metrics.pages import write_part
from editcl_hf.saved.card import markdown_table


class Case(NamedTuple):
    passage: str
    question: str
    answer: str

    def survives(self, text: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(self.answer)}(?![\w-])", text, re.IGNORECASE))


def read_cases(path: Path) -> list[Case]:
    """A passage, then a line of `question | answer` for each of its questions, then a blank line."""
    blocks = (block.splitlines() for block in path.read_text(encoding="utf-8").strip().split("\n\n"))
    cases = [Case(passage, *line.split(" | ")) for passage, *lines in blocks for line in lines]
    if missing := [case.answer for case in cases if not case.survives(case.passage)]:
        raise ValueError(f"these answers are not in their passages: {missing}")
    return cases


def shorten(editor: Any, tokenizer: Any, cases: list[Case], limits: dict[str, int]) -> dict[str, list[str]]:
    """Each method's text for each case."""

    def cut_off(passage: str) -> str:
        offsets = tokenizer(passage, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        return passage[: offsets[limits[passage] - 1][1]]

    def edited(queries: bool = False, **options: Any) -> list[str]:
        keys = [(case.passage, case.question if queries else None) for case in cases]
        items = {key: {"text": key[0], "query": key[1], "max_tokens": limits[key[0]]} for key in keys}
        results = dict(zip(items, editor(list(items.values()), count_with=tokenizer, **options), strict=True))
        return [results[key]["edited_text"] for key in keys]

    return {
        "Cutting off the end": [cut_off(case.passage) for case in cases],
        "`max_tokens`": edited(),
        "With `drop_sentences`": edited(drop_sentences=True),
        "With `drop_sentences` and `query`": edited(queries=True, drop_sentences=True),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=editcl_hf.DEFAULT_MODEL)
    parser.add_argument("--count-with", help="a tokenizer's name or folder (default: the model's own)")
    parser.add_argument("--share", type=float, default=0.5, help="of each passage's tokens (default: 0.5)")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".txt"))
    parser.add_argument("--into", type=Path, help="a page whose part named prompts is replaced")
    args = parser.parse_args()
    editor = pipeline("text-editing", model=args.model)
    tokenizer = AutoTokenizer.from_pretrained(args.count_with) if args.count_with else editor.tokenizer

    def count(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False))

    cases = read_cases(args.cases)
    limits = {case.passage: int(args.share * count(case.passage)) for case in cases}
    print(f"{len(limits)} passages, {len(cases)} questions\n")
    lines = []
    for name, texts in shorten(editor, tokenizer, cases, limits).items():
        rows = [
            (count(text) <= limits[case.passage], count(text) / count(case.passage), case.survives(text))
            for case, text in zip(cases, texts, strict=True)
        ]
        lines.append([name, *(f"{100 * mean(column):.0f}" for column in zip(*rows, strict=True))])
    print(table := markdown_table(["Method", "Within the limit %", "Tokens kept %", "Answers kept %"], lines))
    write_part(args.into, "prompts", table)


if __name__ == "__main__":
    main()
