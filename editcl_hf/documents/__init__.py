"""Documents: a file in, its prose out, and the edits back in."""

from typing import Any


def edit_as_document(*args: Any) -> dict[str, Any]:
    """What `document=True` calls. The Markdown parser is loaded on first use."""
    from .requests import edit_request

    return edit_request(*args)
