"""Agreement with the implementations that published scores come from."""

import json

import pytest

from editcl_hf.metrics import score

SARI_VARIANTS = {"sari_paper": "paper_raw", "sari_easse": "easse_default"}
ROUGE_VARIANTS = {"rouge_l_paper": "pltrdy", "rouge_l": "google"}


@pytest.fixture(scope="module")
def cases(shared):
    return json.loads((shared / "reference/metric_values.json").read_text("utf-8"))


def read(path):
    return path.read_text("utf-8").splitlines()


def check_sari(corpus, expected):
    for name, variant in SARI_VARIANTS.items():
        values = [expected[variant][part] for part in ("sari", "keep", "add", "delete")]
        assert list(score(*corpus, [name]).values()) == pytest.approx(values, abs=1e-9)


def check_rouge(corpus, name, expected):
    values = [expected.get(part, 0) for part in "fpr"]  # pltrdy raises on an empty output
    assert list(score(*corpus, [name]).values()) == pytest.approx(values, abs=1e-5)


def test_sentences(cases):
    for case in cases["sentence"]:
        source, output = [case["source"]], [case["output"]]
        check_sari((source, output, [case["references"]]), case["sari"])
        for name, variant in ROUGE_VARIANTS.items():
            for reference, expected in zip(case["references"], case["rouge_l_per_reference"][variant], strict=True):
                check_rouge((source, output, [[reference]]), name, expected)


def test_corpora(cases, shared):
    for case in cases["corpus"]:
        references = list(zip(*(read(shared / path) for path in case["references"]), strict=True))
        corpus = read(shared / case["source"]), read(shared / case["output"]), references
        if "rouge_l" in case:
            for name, variant in ROUGE_VARIANTS.items():
                check_rouge(corpus, name, case["rouge_l"][variant]["mean_over_lines"])
        else:
            check_sari(corpus, case["sari"])
            scores, expected = score(*corpus, ["ari_accuracy", "pcc"]), case["ari_vs_reference_0"]
            assert scores["ari_accuracy"] == pytest.approx(expected["accuracy"], abs=2.5)
            assert scores["pcc"] == pytest.approx(expected["pcc"], abs=0.03)


def test_keeping_the_first_four_fifths_of_msr(shared):
    sources, targets = read(shared / "data/msr/test.src"), read(shared / "data/msr/test.tgt")
    scores = score(sources, [" ".join(words[: round(0.8 * len(words))]) for words in map(str.split, sources)], targets)
    assert [round(scores[key], 1) for key in ("sari_paper", "rouge_l_paper")] == [37.4, 63.8]
    assert [round(scores[key], 2) for key in ("length_ratio", "broken_words", "damage")] == [0.79, 0, 0]


def test_copying_google_compression(shared):
    sources, targets = (read(shared / f"data/google_compression/test.{side}") for side in ("src", "tgt"))
    assert round(score(sources, sources, targets, ["word_f1"])["word_f1"]) == 58
