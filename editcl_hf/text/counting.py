"""Counting a text's tokens with whatever tokenizer the user has."""

from collections.abc import Callable, Sized
from numbers import Integral
from typing import Any


def token_counter(count_with: Any) -> Callable[[str], int]:
    """From a tokenizer, or from a function that gives a text's tokens or their number. No special token is added.

    >>> token_counter(str.split)("Two words.")
    2
    """
    if hasattr(count_with, "all_special_ids"):  # Transformers', which would warn of a text longer than its model takes.
        return lambda text: len(count_with.encode(text, add_special_tokens=False, verbose=False))
    if hasattr(count_with, "encode_ordinary"):  # tiktoken's, whose `encode` refuses a text that names a special token.
        return lambda text: len(count_with.encode_ordinary(text))
    if hasattr(count_with, "post_processor"):  # That of the tokenizers library.
        return lambda text: len(count_with.encode(text, add_special_tokens=False))
    encode = getattr(count_with, "encode", count_with)
    if not callable(encode):
        raise ValueError(f"count_with takes a tokenizer, its name or a function of a text, not {count_with!r:.40}")

    def count(text: str) -> int:
        found = encode(text)
        if isinstance(found, Integral):
            return int(found)
        if not isinstance(found, Sized) or isinstance(found, str) or hasattr(found, "keys"):
            raise ValueError(f"count_with must give a text's tokens or their number, but it gave {found!r:.40}")
        return len(found)

    return count
