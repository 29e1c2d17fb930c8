"""What the pipeline returns for a text."""

from typing import Any

Item = dict[str, Any]
"""One of the pipeline's inputs: a `text`, and any settings that hold for it alone."""
Result = dict[str, Any]
"""One of the pipeline's outputs: `edited_text`, `iterations` and `edits`."""
