import math

import pytest
import sacrebleu

from editcl_hf.metrics import score

SOURCES = ["He go to the market every single days.", "She don't like the rain, said Al."]
OUTPUTS = ["He goes to the market every single days.", "She doesn't like the rain."]
REFERENCES = [
    ["He goes to the market every single day.", "He goes to the market daily."],
    ["She doesn't like the rain, said Al.", "She doesn't  like the rain."],
]


def test_exact_match_takes_any_reference_and_minds_case():
    assert score(SOURCES, OUTPUTS, REFERENCES, ["exact_match"]) == {"exact_match": 50}
    assert score(["a"], ["It is."], [["it is.", "It is"]], ["exact_match"]) == {"exact_match": 0}


def test_bleu_is_sacrebleus():
    expected = sacrebleu.corpus_bleu(OUTPUTS, list(zip(*REFERENCES, strict=True))).score
    assert score(SOURCES, OUTPUTS, REFERENCES, ["bleu"])["bleu"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("output", "precisions"),
    [
        ("a b c d e f", [1]),
        ("a b c d e y", [5 / 6, 4 / 5, 3 / 4, 2 / 3]),
        ("a b c d e x", [4 / 6, 3 / 5, 2 / 4, 1 / 3]),  # An error that is kept costs twice as much as a new one.
        ("", [0]),
    ],
)
def test_gleu_by_hand(output, precisions):
    found = score(["a b c d e x"], [output], [["a b c d e f"]], ["gleu"])["gleu"]
    assert found == pytest.approx(100 * math.prod(precisions) ** 0.25)


@pytest.mark.parametrize(("split", "published"), [("dev", 38.2), ("test", 40.5)])
def test_copying_jfleg_scores_as_published(shared, split, published):
    names = ["src", "ref0", "ref1", "ref2", "ref3"]
    sources, *references = ((shared / f"data/jfleg/{split}.{name}").read_text("utf-8").splitlines() for name in names)
    found = score(sources, sources, list(zip(*references, strict=True)), ["gleu"])["gleu"]
    assert found == pytest.approx(published, abs=0.2)
