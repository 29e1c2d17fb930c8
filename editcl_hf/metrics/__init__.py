"""Metrics for edited text. `editcl_hf.metrics.modules` has the same ones as `evaluate.Metric` classes."""

from .intervals import Difference, Interval, bootstrap, paired_bootstrap
from .scoring import DEFAULT_METRICS, METRICS, score

__all__ = ["DEFAULT_METRICS", "METRICS", "Difference", "Interval", "bootstrap", "paired_bootstrap", "score"]
