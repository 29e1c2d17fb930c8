import evaluate
import pytest

from editcl_hf.metrics import METRICS, modules, score

SOURCES = ["The old cat sat on the warm mat.", "Rain fell all day, and the match was stopped."]
OUTPUTS = ["The cat sat on the mat.", "Rain fell all day,."]
REFERENCES = [["The cat sat.", "An old cat sat on the mat."], ["Rain stopped the match."]]
MARKINGS = [["The [old] cat sat on the <warm> mat."], ["Rain fell [all day], and the match was stopped."]]
VARIANTS = [(cls, variant) for cls in modules.EditingMetric.__subclasses__() for variant in cls.variants]


def test_every_metric_has_a_module():
    assert sorted(name for cls, variant in VARIANTS for name in cls.variants[variant]) == sorted(METRICS)


@pytest.mark.parametrize(("cls", "variant"), [pair for pair in VARIANTS if pair[0] is not modules.FluencyGap])
def test_modules_agree_with_score(cls, variant):
    references = MARKINGS if cls is modules.Allowed else REFERENCES
    scores = cls(variant).compute(
        predictions=OUTPUTS, references=references, **{"sources": SOURCES} if cls.needs_sources else {}
    )
    assert scores == score(SOURCES, OUTPUTS, references, cls.variants[variant])


def test_modules_combine_and_accumulate():
    combined = evaluate.combine([modules.Sari(), modules.RougeL(), modules.Soundness()])
    for source, output, references in zip(SOURCES, OUTPUTS, REFERENCES, strict=True):
        combined.add_batch(sources=[source], predictions=[output], references=[references[0]])
    firsts = [references[:1] for references in REFERENCES]
    assert combined.compute() == score(
        SOURCES, OUTPUTS, firsts, ["sari_paper", "rouge_l_paper", "broken_words", "damage"]
    )


def test_soundness_needs_no_references():
    assert modules.Soundness().compute(sources=SOURCES, predictions=OUTPUTS) == {"broken_words": 0, "damage": 50}


def test_unknown_variant():
    with pytest.raises(ValueError, match="choose from paper_raw, easse_default"):
        modules.Sari("hub")
