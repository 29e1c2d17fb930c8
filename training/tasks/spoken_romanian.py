"""Write the Romanian task: sentences as a transcript of speech might have them, and as they were written.

python training/tasks/spoken_romanian.py data/mlqe_pe data/made/romanian

The sentences are the sources of MLQE-PE's ro-en, in its three splits. They lose their commas, and gain fillers,
repeated words and false starts.
"""

import argparse
import json
import random
from pathlib import Path

from editcl_hf.data import load_corpus
from editcl_hf.data.repairs import detokenize

FILLERS = ("ăă", "ăăă", "îî", "păi", "deci", "adică", "gen", "cum să zic", "mă rog", "știi")
CORRECTIONS = ("nu", "ba nu", "pardon", "vreau să spun")


def speak(sentence: str, others: list[str], rng: random.Random) -> str:
    """`others` are words that the speaker may say by mistake."""
    spoken: list[str] = []
    for word in sentence.replace(", ", " ").split():
        if spoken and word.isalpha():
            slips = [
                [],
                [rng.choice(FILLERS)],
                spoken[-rng.randint(1, 2) :],
                [rng.choice(others), rng.choice(CORRECTIONS)],
            ]
            spoken += rng.choices(slips, [89, 6, 3, 2])[0]
        spoken.append(word)
    return " ".join(spoken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mlqe_pe", help="MLQE-PE's folder")
    parser.add_argument("output", type=Path, help="the folder for train.jsonl, dev.jsonl and test.jsonl")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    for split in ("train", "dev", "test"):
        texts = load_corpus("mlqe_pe", args.mlqe_pe, split, language_pair="ro-en")["source"]
        texts = [detokenize(text) for text in texts]
        words = [word for text in texts for word in text.split() if word.isalpha() and word.islower()]
        lines = [json.dumps({"source": speak(text, words, rng), "target": text}) + "\n" for text in texts]
        (args.output / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
