"""Editing any number of texts with flat memory, a chunk at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tqdm import tqdm

from ..text.results import Item, Result

# A chunk is large enough for the pipeline to group sentences by length, and small enough for results to flow.
CHUNK_TEXTS = 256
CHUNK_CHARACTERS = 50_000
# A log keeps every refresh, and a message that follows one needs a line of its own.
IN_A_LOG: dict[str, Any] = {"mininterval": 10, "bar_format": "{desc}: {n_fmt} of {total_fmt} texts in {elapsed}\n"}


def edit_stream(
    editor: Callable[..., list[Result]],
    items: Iterable[Item],
    options: dict[str, Any],
    total: int | None = None,
    progress: bool = True,
    interactive: bool = False,
) -> Iterator[Result]:
    """A result for each item, in order. Work that lasts shows a bar, and `interactive` answers each item at once."""
    size = 1 if interactive else max(CHUNK_TEXTS, options.get("batch_size") or 0)
    shown = {} if sys.stderr.isatty() else IN_A_LOG
    with tqdm(desc="Editing", total=total, unit=" texts", delay=2, disable=not progress, **shown) as bar:
        for chunk in chunks(items, size):
            # Only the pipeline can tell how far it is through one long text.
            results = editor(chunk, **options, progress=len(chunk[-1]["text"]) > CHUNK_CHARACTERS)
            bar.update(len(chunk))
            yield from results


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    chunk, characters = [], 0
    for item in items:
        chunk.append(item)
        characters += len(item["text"])
        if len(chunk) == size or characters > CHUNK_CHARACTERS * max(1, size // CHUNK_TEXTS):
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
