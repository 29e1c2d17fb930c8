"""Write the pairs of the manual's fine-tuning example: news sentences without their commas, and with them.

python training/comma_pairs.py data/google_compression my-pairs
"""

import argparse
import csv
from pathlib import Path

from editcl_hf.data import load_corpus

TRAINING_PAIRS = 500


def write_pairs(sentences: list[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(sentence.replace(", ", " "), sentence, "commas") for sentence in sentences]
        csv.writer(file).writerows([("source", "target", "mode"), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="the folder of Google's compression corpus")
    parser.add_argument("output", type=Path, help="the folder for train.csv and test.csv")
    args = parser.parse_args()
    # The bundled model trained on neither split.
    dev, test = (list(load_corpus("google_compression", args.corpus, split)["source"]) for split in ("dev", "test"))
    args.output.mkdir(parents=True, exist_ok=True)
    write_pairs(dev[:TRAINING_PAIRS], args.output / "train.csv")
    write_pairs(test, args.output / "test.csv")


if __name__ == "__main__":
    main()
