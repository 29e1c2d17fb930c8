"""Steps that apply to a dataset from any origin."""

from functools import cache

from datasets import Dataset

from ..text.readability import grade
from .schema import column, with_column


def add_grades(dataset: Dataset) -> Dataset:
    """Fill the missing `source_grade` and `target_grade` of the `simplify` rows from ARI."""
    modes = column(dataset, "mode")
    if "simplify" not in modes:
        return dataset
    grade_of = cache(grade)  # a source comes once for each of its references
    for side in ("source", "target"):
        rows = zip(column(dataset, f"{side}_grade"), modes, column(dataset, side), strict=True)
        grades = [grade_of(text) if given is None and mode == "simplify" else given for given, mode, text in rows]
        dataset = with_column(dataset, f"{side}_grade", grades)
    return dataset


def normalize_punctuation(dataset: Dataset) -> Dataset:
    """Apply Moses's punctuation normalisation to every text, as the paper does."""
    try:
        from sacremoses import MosesPunctNormalizer
    except ImportError:
        raise ValueError("normalising punctuation needs sacremoses: pip install sacremoses") from None
    normalize = cache(MosesPunctNormalizer(lang="en").normalize)
    for name in ("source", "target", "draft"):
        if name in dataset.column_names:
            dataset = with_column(dataset, name, [text and normalize(text) for text in column(dataset, name)])
    if "references" in dataset.column_names:
        references = [texts and [normalize(text) for text in texts] for texts in column(dataset, "references")]
        dataset = with_column(dataset, "references", references)
    return dataset
