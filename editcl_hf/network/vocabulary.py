"""Between words and a tokenizer's ids."""

import enum
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..text.kinds import Kind, mark_kind
from ..text.slots import Slot
from ..text.tokens import SpecialTokens, WordTokenizer
from ..text.words import is_mark, is_negation

_NUMBER_WORDS = re.compile(
    r"zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|(hundred|thousand|million|billion|trillion|dozen)s?|one|half|twice|percent"
)
_NEGATION_PIECES = re.compile(r"'?t|(do|did|does|is|was|are|were|has|have|had|would|could|should)n")


class Trait(enum.IntEnum):
    """The columns of `token_traits`."""

    KIND = 0
    CHARACTERS = 1  # With the space before it.
    LETTERS = 2
    RISKY = 3  # Inserting it could invent a number or a negation, or unbalance a bracket.


class Vocabulary(WordTokenizer):
    """Over one of Transformers' tokenizers, and with what the network needs as tensors."""

    def __init__(self, tokenizer: Any, whole_words: bool = True, ignore_case: bool = False) -> None:
        self.tokenizer = tokenizer
        special = SpecialTokens(tokenizer.encode("a"), tokenizer.all_special_ids, tokenizer.unk_token_id)
        super().__init__(special, whole_words, ignore_case)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.tokenizer, self.whole_words, self.ignore_case)

    def _encode(self, text: str) -> list[int]:
        backend = getattr(self.tokenizer, "backend_tokenizer", None)
        if backend is None or backend.padding or backend.truncation:
            return self.tokenizer.encode(text, add_special_tokens=False)
        return backend.encode(text, add_special_tokens=False).ids  # The same, without the wrapper's overhead.

    def _decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    def encoder_inputs(self, sources: Sequence[Sequence[Slot]]) -> dict[str, torch.Tensor]:
        """`input_ids` and `attention_mask` as the tokenizer would frame them, and each token's slot as `word_ids`."""
        ids, owners = zip(*map(self.framed, sources), strict=True)
        width = max(1, *map(len, ids))
        return {
            "input_ids": pad(ids, self.tokenizer.pad_token_id or 0, width),
            "attention_mask": pad([[1] * len(row) for row in ids], 0, width),
            "word_ids": pad(owners, -1, width),
        }

    def token_traits(self, size: int) -> torch.Tensor:
        """What decoding knows of each token without the tokenizer, as `[size, len(Trait)]`."""
        traits = [[Kind.SPECIAL, 0, 0, 1]] * size
        for token in set(range(min(size, len(self.tokenizer)))) - self._special:
            text = self.decode([token])
            bare = text.strip(" ").lower()
            kind = _kind(text)
            risky = (
                not re.fullmatch(r"[^\W\d_]*|['’-][^\W\d_]*|[,.;:]", bare)
                or is_negation(bare)
                or bool((_NEGATION_PIECES if kind == Kind.PIECE else _NUMBER_WORDS).fullmatch(bare))
                or bool(len(bare) > 2 and _NEGATION_PIECES.fullmatch(bare))
            )
            traits[token] = [kind, min(len(text), 255), min(sum(map(str.isalnum, text)), 255), risky]
        return torch.tensor(traits, dtype=torch.uint8)


def _kind(text: str) -> Kind:
    bare = text.strip(" ")
    if any(character.isspace() for character in bare):
        return Kind.SPECIAL  # Only the user makes line breaks.
    if bare and is_mark(bare) and text not in ("'", "’", "-"):
        return mark_kind(bare, spaced=text.startswith(" "))
    return Kind.WORD if text.startswith(" ") else Kind.PIECE


def pad(rows: Sequence[Sequence[int]], value: int, width: int | None = None) -> torch.Tensor:
    width = max(map(len, rows), default=0) if width is None else width
    return integers([[*row, *[value] * (width - len(row))] for row in rows]).view(len(rows), width)


def integers(nested: Any) -> torch.Tensor:
    """NumPy reads nested lists several times as fast as `torch.tensor`."""
    return torch.from_numpy(np.array(nested, dtype=np.int64))
