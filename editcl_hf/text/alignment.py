"""Which word of one text each word of another came from."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from .slots import Slot, SlotVocabulary
from .words import FUNCTION_WORDS, is_mark, split_words

_BETWEEN = "|"  # A source and its draft. Saved models have learned it.


def align(current: Sequence[Hashable], target: Sequence[Hashable]) -> list[int]:
    """For each target position, the slot of `current` that it came from (counted from 1), or 0. No slot is used twice.

    Long runs are matched first, in order. Runs that are left over on both sides have moved, unless they are only
    a mark or a function word, which recur by chance.
    """
    origins = [0] * len(target)
    floor = -1
    for i, j, size in SequenceMatcher(None, current, target, autojunk=False).get_matching_blocks():
        # Of `A, B, C` to `A, C` either comma could go. Always taking the first gives one edit one label.
        while size and j and origins[j - 1] > floor and origins[j - 1] and current[i - 1] == target[j - 1]:
            i, j, size = i - 1, j - 1, size + 1
        origins[j : j + size] = range(i + 1, i + size + 1)
        floor = i + 1

    used = set(origins)
    spare = [object() if slot in used else token for slot, token in enumerate(current, 1)]
    wanted = [object() if origin else token for origin, token in zip(origins, target, strict=True)]
    while any(not _is_filler(token) for token in set(spare).intersection(wanted)):
        i, j, size = SequenceMatcher(None, spare, wanted, autojunk=False).find_longest_match()
        if not all(map(_is_filler, wanted[j : j + size])):
            origins[j : j + size] = range(i + 1, i + size + 1)
        spare[i : i + size] = [object() for _ in range(size)]
        wanted[j : j + size] = [object() for _ in range(size)]
    return origins


def _is_filler(token: Hashable) -> bool:
    return isinstance(token, str) and (token in FUNCTION_WORDS or is_mark(token))


def with_origins(slots: Sequence[Slot], source: Sequence[Slot]) -> list[Slot]:
    origins = align([slot.key for slot in source], [slot.key for slot in slots])
    numbers = [0, *(slot.origin for slot in source)]
    return [Slot(*slot[:3], numbers[origin]) for slot, origin in zip(slots, origins, strict=True)]


def beside_draft(
    source: Sequence[Slot], draft: Sequence[Slot], vocabulary: SlotVocabulary, most_tokens: int
) -> tuple[list[Slot], list[Slot]]:
    """What an encoder that reads drafts is given, and the draft's slots with their origins in that.

    Where both do not fit, the source's first words are left out.
    """
    both = [*source, *vocabulary.slots(split_words(_BETWEEN)), *draft]
    fitting = sum(tokens <= most_tokens for tokens in accumulate(len(slot.pieces) for slot in reversed(both)))
    both = [slot._replace(origin=number) for number, slot in enumerate(both[-max(fitting, len(draft)) :], 1)]
    return both, both[len(both) - len(draft) :]
