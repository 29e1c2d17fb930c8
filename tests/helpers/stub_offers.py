"""A scorer with known answers. Run as a script, it is the `editcl` command with that scorer."""

import sys

from editcl_hf import EditCLForTextEditing
from editcl_hf.cli import main
from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer

OFFERS = {
    "really": ("", 0.995),
    "very": ("", 0.98),
    "old": ("", 0.65),
    "down": ("", 0.35),
    "subsequently": ("later", 0.98),
}
FLOORS = {"search": "scored", "min_score": 0.9, "goal_min_score": 0.6}
MODES = {"compress": FLOORS | {"trim_weight": 3}, "simplify": FLOORS | {"swap_weight": 1.5}}


def find_offers(model, vocabulary, sentences, **tensors):
    return [
        [
            Offer(Change(at, at + 1, OFFERS[word.text][0]), OFFERS[word.text][1], 1.0)
            for at, word in enumerate(words)
            if word.text in OFFERS
        ]
        for words in sentences
    ]


if __name__ == "__main__":
    EditCLForTextEditing.find_offers = find_offers
    sys.exit(main())
