"""Write a blind sheet of the marked test sentences that int8 edits otherwise than PyTorch, under the card's settings.

python training/release/judge_int8.py data/labelled int8
editcl evaluate --score-sheet int8    # once the judge has written int8.marks

The outputs that are the same need no judge. They count as sound for both, so read only the rates' difference.
"""

import argparse
from pathlib import Path
from typing import Any

from transformers import pipeline

from editcl_hf import DEFAULT_MODEL, OnnxEditor
from editcl_hf.data import load_corpus
from editcl_hf.metrics.sheets import dump_key, make_key, rubric, sheet_lines

SETTINGS: list[dict[str, Any]] = [{"mode": "compress"}, {"ratio": 0.6}, {"mode": "headline"}, {"mode": "simplify"}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labelled", help="the folder that training/labels/join.py wrote")
    parser.add_argument("sheet")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    texts = list(dict.fromkeys(load_corpus("marked", args.labelled, "test")["source"]))
    items = [{"text": text} | own for own in SETTINGS for text in texts]
    editors = pipeline("text-editing", model=args.model), OnnxEditor(args.model)
    full, small = ([result["edited_text"] for result in editor(items)] for editor in editors)
    sources = texts * len(SETTINGS)
    pairs = [(a, b) if a != b else (source, source) for source, a, b in zip(sources, full, small, strict=True)]
    key = make_key(sources, dict(zip(("PyTorch", "int8"), zip(*pairs, strict=True), strict=True)), args.sheet)
    for suffix, text in (("txt", "\n".join(sheet_lines(key))), ("key", dump_key(key)), ("rubric.md", rubric())):
        with Path(f"{args.sheet}.{suffix}").open("x", encoding="utf-8") as file:
            print(text, file=file)
    print(f"{sum(a != b for a, b in pairs)} of {len(pairs)} outputs differ")
    for name, outputs in (("PyTorch", full), ("int8", small)):
        edited, length = sum(map(str.__ne__, sources, outputs)) / len(sources), len("".join(outputs))
        print(f"{name}: {edited:.1%} edited, to a length of {length / len(''.join(sources)):.3f}")


if __name__ == "__main__":
    main()
