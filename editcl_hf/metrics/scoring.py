"""The metrics by name, over a corpus."""

from collections.abc import Iterable, Sequence

import numpy as np

from . import fluency, marked, ngrams, overlap, readability, rouge, sari, soundness
from .measure import Line, Measure

METRICS: dict[str, Measure] = {
    "sari_paper": sari.SARI_PAPER,
    "sari_easse": sari.SARI_EASSE,
    "rouge_l_paper": rouge.ROUGE_L_PAPER,
    "rouge_l": rouge.ROUGE_L,
    "exact_match": overlap.EXACT_MATCH,
    "bleu": ngrams.BLEU,
    "gleu": ngrams.GLEU,
    "word_f1": overlap.WORD_F1,
    "ter": overlap.TER,
    "length_ratio": overlap.LENGTH_RATIO,
    "copy_rate": overlap.COPY_RATE,
    "edit_rate": overlap.EDIT_RATE,
    "new_words": overlap.NEW_WORDS,
    "allowed": marked.ALLOWED,
    "grades_lower": readability.GRADES_LOWER,
    "ari": readability.ARI,
    "ari_accuracy": readability.ARI_ACCURACY,
    "pcc": readability.PCC,
    "broken_words": soundness.BROKEN_WORDS,
    "damage": soundness.DAMAGE,
    "fluency_gap": fluency.fluency_gap(),
}
DEFAULT_METRICS = ("sari_paper", "rouge_l_paper", "length_ratio", "copy_rate", "broken_words", "damage")
LOWER_IS_BETTER = ("ter", "length_ratio", "copy_rate", "ari", "broken_words", "damage", "fluency_gap")

References = Sequence[Sequence[str]] | None


def score(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: References,
    metrics: Iterable[str] = DEFAULT_METRICS,
) -> dict[str, float]:
    """Score outputs against a list of references each. A metric with parts adds keys such as `sari_paper_keep`.

    >>> score(["It was very cold."], ["It was cold."], [["It was cold."]], ["word_f1", "copy_rate"])
    {'word_f1': 100.0, 'copy_rate': 0.0}
    """
    lines = make_lines(sources, outputs, references)
    scores: dict[str, float] = {}
    for name in check_metrics(metrics):
        scores |= summarize(name, line_statistics(name, lines).mean(axis=0))
    return scores


def check_metrics(names: Iterable[str]) -> list[str]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    for name in names:
        if name not in METRICS:
            raise ValueError(f"unknown metric {name!r}: choose from {', '.join(METRICS)}")
    return names


def make_lines(sources: Sequence[str], outputs: Sequence[str], references: References) -> list[Line]:
    """Zip a corpus into lines, without the space around each text. A lone string is one reference."""
    references = [()] * len(sources) if references is None else references
    if not len(sources) == len(outputs) == len(references):
        raise ValueError(f"got {len(sources)} sources, {len(outputs)} outputs and {len(references)} sets of references")
    if not len(sources):
        raise ValueError("there are no lines to score")
    lines = []
    for number, (source, output, texts) in enumerate(zip(sources, outputs, references, strict=True), 1):
        texts = [source, output, *([texts] if texts is None or isinstance(texts, str) else texts)]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError(f"line {number} has a source, an output or a reference that is not a string")
        source, output, *texts = map(str.strip, texts)
        lines.append(Line(source, output, tuple(texts)))
    return lines


def line_statistics(name: str, lines: Sequence[Line]) -> np.ndarray:
    """The metric's (line, statistic) array. Its mean over any choice of lines gives their score, by `summarize`."""
    if METRICS[name].reads_marks:
        if not any(line.references for line in lines):
            raise ValueError(f"{name} needs markings as references, and no line has any")
    elif METRICS[name].needs_references:
        for number, line in enumerate(lines, 1):
            if not line.references:
                raise ValueError(f"{name} needs references, and line {number} has none")
    return np.array(METRICS[name].statistics(lines), dtype=float)


def summarize(name: str, means: np.ndarray) -> dict[str, float]:
    keys = [name, *(f"{name}_{part}" for part in METRICS[name].parts)]
    return dict(zip(keys, map(float, METRICS[name].summarize(means)), strict=True))
