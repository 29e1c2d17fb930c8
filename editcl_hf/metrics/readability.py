"""The outputs' ARI, how far it is below the sources', and how closely it follows that of the first references."""

import math

import numpy as np

from ..text.readability import ari
from .measure import Measure, each_line, percent


def accuracy_line(source: str, output: str, references: tuple[str, ...]) -> tuple[bool]:
    return (abs(ari(output) - ari(references[0])) <= 1,)


def moments_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    x, y = ari(output), ari(references[0])
    return x, y, x * x, y * y, x * y


def correlation(moments: np.ndarray) -> list[float]:
    """Pearson's r, or 0 where one side does not vary."""
    x, y, xx, yy, xy = moments
    variances = xx - x * x, yy - y * y
    return [(xy - x * y) / math.sqrt(math.prod(variances)) if min(variances) > 1e-9 else 0.0]


ARI = Measure(
    "Automated Readability Index, mean over lines",
    each_line(lambda source, output, references: (ari(output),)),
    list,
    needs_references=False,
)
GRADES_LOWER = Measure(
    "the source's ARI less the output's, mean over lines",
    each_line(lambda source, output, references: (ari(source) - ari(output),)),
    list,
    needs_references=False,
)
ARI_ACCURACY = Measure("% of outputs within 1 of the first reference's ARI", each_line(accuracy_line), percent)
PCC = Measure("Pearson's r with the first reference's ARI", each_line(moments_line), correlation)
