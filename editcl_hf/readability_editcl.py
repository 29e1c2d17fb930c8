"""The public name of `text.readability`."""

from .text.readability import GRADES, ari, ari_of_counts, grade

__all__ = ["GRADES", "ari", "ari_of_counts", "grade"]
