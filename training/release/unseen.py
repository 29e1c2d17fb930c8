"""Print 300 sentences from publishers that the default model has not trained on, to judge it on.

python training/release/unseen.py data > unseen.txt
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from editcl_hf.data import load_corpus
from editcl_hf.text.sentences import split_sentences

CORPORA = {"google_compression": "test", "onestopenglish": "train"}  # News leads, and the Guardian's features.
EACH = 150
WORDS = range(10, 49)  # As in the marked test set.


def sentences(folder: Path) -> Iterator[str]:
    for name, split in CORPORA.items():
        sources = dict.fromkeys(load_corpus(name, folder / name, split)["source"])
        single = [text for text in sources if len(text.split()) in WORDS and len(split_sentences(text)) == 1]
        yield from random.Random(0).sample(single, EACH)


if __name__ == "__main__":
    print(*sentences(Path(sys.argv[1])), sep="\n")
