import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.metrics import METRICS, score
from editcl_hf.text.readability import ari

OFFLINE = [name for name in METRICS if name not in ("fluency_gap", "allowed")]


@pytest.mark.parametrize(
    ("output", "references", "name", "expected"),
    [
        # F and then precision and recall, or SARI and then keep, add and delete, each worked out from the definition.
        ("a b d", ["a b d"], "sari_paper", [200 / 3, 50, 50, 100]),
        ("a b d", ["a b d"], "sari_easse", [200 / 3, 50, 50, 100]),
        ("a b c d", ["a b"], "sari_paper", [(200 / 3 + 50) / 12, (200 / 3 + 50) / 4, 0, 0]),
        ("A b b c", ["a b"], "rouge_l", [200 / 3, 50, 100]),
        ("A b b c", ["a b"], "rouge_l_paper", [40, 100 / 3, 50]),
        ("a b", ["a b", "c"], "rouge_l", [100, 100, 100]),
        ("a b", ["a b", "c"], "rouge_l_paper", [50, 50, 50]),
        ("c d. a b.", ["a b. c d."], "rouge_l_paper", [100, 100, 100]),
        ("", ["a"], "rouge_l", [0, 0, 0]),
        ("", ["a"], "rouge_l_paper", [0, 0, 0]),
        ("B, a a.", ["x", "a b"], "word_f1", [80]),
        ("c d a b", ["a b c d e"], "ter", [40]),
        ("a b ", ["a"], "length_ratio", [3 / 7]),
        ("a b c d ", ["a"], "copy_rate", [100]),
        ("a b c d ", [], "edit_rate", [0]),
        ("a b c d.", [], "edit_rate", [100]),
        ("A, e e don’t b.", [], "new_words", [3]),
        ("a b", [], "grades_lower", [1]),
        ("a d", ["a [b] c d", "a <b [c]> d"], "allowed", [100, 100]),
        ("a e d", ["a [b] c d", "a b {c|e} d"], "allowed", [0, 0]),
        ("a b c d", ["a [b] c d"], "allowed", [100, 0]),
    ],
)
def test_one_line(output, references, name, expected):
    assert list(score(["a b c d"], [output], [references], [name]).values()) == pytest.approx(expected)


def test_allowed_passes_over_sentences_without_markings():
    markings = [["a [b] c"]] * 3 + [[]]
    scores = score(["a b c"] * 4, ["a b c", "a c", "a b", "a"], markings, ["allowed"])
    assert scores == pytest.approx({"allowed": 200 / 3, "allowed_of_edited": 50})


def test_readability_follows_the_first_reference():
    outputs = ["The cat sat.", "Committees deliberate endlessly.", "We walked home slowly."]
    references = ["The dog ran.", "They talk a lot.", "We returned afterwards."]
    ours, theirs = list(map(ari, outputs)), list(map(ari, references))
    scores = score(outputs, outputs, [[text, "No."] for text in references], ["ari", "ari_accuracy", "pcc"])
    assert scores == pytest.approx(
        {"ari": np.mean(ours), "ari_accuracy": 100 / 3, "pcc": np.corrcoef(ours, theirs)[0, 1]}
    )


@pytest.mark.parametrize(
    ("output", "broken", "damaged"),
    [
        ("Okonjo's trip to Colombia wasn’t long.", 0, 0),
        ("In a trip to Colombiahe had had rain.", 100, 0),
        ("Okonjo had had rain,.", 0, 100),
        (", Okonjo had had rain.", 0, 100),
        ("Okonjo had had ( ) rain.", 0, 100),
        ("Okonjo had had  rain.", 0, 100),
        ("The the trip had had rain.", 0, 100),
    ],
)
def test_soundness(output, broken, damaged):
    scores = score(["On a trip to Colombia, Okonjo had had rain."], [output], None, ["broken_words", "damage"])
    assert scores == {"broken_words": broken, "damage": damaged}


TEXT = st.text("ab .,A\né", max_size=12)


@given(st.lists(st.tuples(TEXT, TEXT, st.lists(TEXT, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_scores_are_finite_and_ignore_order_and_repetition(lines):
    scores = score(*zip(*lines, strict=True), OFFLINE)
    assert all(map(math.isfinite, scores.values()))
    assert all(0 <= value <= 100 + 1e-9 for key, value in scores.items() if key.startswith(("sari", "rouge", "word")))
    assert score(*zip(*lines[::-1] * 2, strict=True), OFFLINE) == pytest.approx(scores, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["a"], [["a"]], ["blue"]), "unknown metric 'blue': choose from sari_paper"),
        ((["a"], ["a", "b"], [["a"]]), "1 sources, 2 outputs and 1 sets"),
        (([], [], []), "no lines"),
        ((["a"], [None], [["a"]]), "line 1 .* not a string"),
        ((["a", "b"], ["a", "b"], [["a"], []]), "sari_paper needs references, and line 2 has none"),
        ((["a"], ["a"], None, ["allowed"]), "allowed needs markings"),
        ((["a b"], ["a"], [["a"]], ["allowed"]), "one of 'a b' is not of that sentence"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(*arguments)


def test_libraries_are_imported_only_for_their_metrics():
    code = (
        "import sys; from editcl_hf.metrics import score; score(['a'], ['a'], ['a'], ['sari_paper', 'rouge_l_paper']);"
        "print({'evaluate', 'datasets', 'rouge_score', 'sacrebleu', 'spellchecker'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
