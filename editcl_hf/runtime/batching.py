"""From requests to batches of segments. One text can need many rows of the model, and many texts share a batch."""

import bisect
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..search.requests import Request
from ..text.alignment import beside_draft, with_origins
from ..text.decoding import Decoding
from ..text.readability import GRADES, grade
from ..text.rules import Rules, find_rules
from ..text.segments import segments
from ..text.settings import Settings
from ..text.slots import Slot, SlotVocabulary
from ..text.words import Word, split_words

WINDOW = 16  # This many batches' worth of segments are sorted by length together.
CPU_SLOTS = 320  # A larger batch is no faster on a CPU, and outgrows its caches.
FULL_BATCH_SLOTS = 64  # The search's memory grows with the square of the length, so longer segments go fewer at a time.
SUGGESTING = (0.8, 0.5)  # The ratios at which the heads look for more edits.


class Segment(NamedTuple):
    """A stretch of one input that the model edits in one go."""

    number: int  # Which input.
    request: Request
    words: list[Word]
    slots: list[Slot]
    source: list[Slot]  # What the encoder reads: `slots`, unless they are a draft's.
    rules: Rules
    trial: float | None = None  # A ratio at which the heads try it, for a limit or for suggestions.

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return self.request.text[self.start : self.end]

    def controls(self, config: Settings) -> dict[str, Any]:
        """The request's controls, with the grade that the segment has and the one to reach if its mode takes them."""
        request = self.request
        if request.controls["mode"] not in config.graded_modes:
            return request.controls
        source = grade(self.text if request.draft is None else request.source)
        target = request.grade or max(GRADES[0], source - request.decoding.grade_drop)
        return {"source_grade": source, "target_grade": target} | request.controls


def segments_of(number: int, request: Request, vocabulary: SlotVocabulary, config: Settings) -> Iterator[Segment]:
    if request.within_limits and not request.suggest:
        return
    source, trials = None, _trials(request)
    if request.draft is not None:
        source = vocabulary.slots(split_words(request.source))
    ends = [end for _, end in request.protect]
    # Marks are made on single sentences, and sentences are dropped singly.
    together = 1 if request.decoding.search == "scored" or request.drop_sentences else request.decoding.max_sentences
    for words, cuts in segments(request.text, vocabulary, config.max_source_tokens, config.scripts, together):
        first, last = (bisect.bisect_left(ends, at) for at in (words[0].start, words[-1].end))
        protect, slots = request.protect[first : last + 1] + cuts, vocabulary.slots(words)
        rules = find_rules(words, protect, request.decoding.guards_on)
        read = slots
        if source is not None:
            read, slots = _with_source(number, slots, source, vocabulary, config)
        for trial in trials:
            yield Segment(number, request, words, slots, read, rules, trial)


def _with_source(
    number: int, draft: list[Slot], source: list[Slot], vocabulary: SlotVocabulary, config: Settings
) -> tuple[list[Slot], list[Slot]]:
    """What the encoder reads, and the draft's slots with their origins in that."""
    if (tokens := sum(len(slot.pieces) for slot in source)) > config.max_source_tokens:
        raise ValueError(
            f"input {number} has a draft, so its source cannot be split, and its {tokens} tokens are more "
            f"than this model's {config.max_source_tokens}: pass it sentence by sentence"
        )
    if config.reads_draft:
        return beside_draft(source, draft, vocabulary, config.max_source_tokens)
    return source, with_origins(draft, source)


def _trials(request: Request) -> list[float | None]:
    """The heads cannot share out a limit. So they edit each segment to several lengths, most near the one needed."""
    if request.decoding.search == "scored":
        return [None]
    ratios: list[float] = [*SUGGESTING] if request.suggest else []
    if request.goal.hard and not request.within_limits:
        size = request.goal.size(request.text)
        needed = min(1.0, *(most / max(getattr(size, unit), 1) for unit, most in request.goal.lengths.items()))
        ratios += [(1 + needed) / 2, needed, 0.95 * needed, 0.85 * needed, 0.65 * needed, 0.01]
    return [None, *dict.fromkeys(ratios)]


def batches(stream: Iterator[Segment], size: int, on_cpu: bool) -> Iterator[list[Segment]]:
    """Segments that are decoded alike and are about as long as each other."""
    while window := list(itertools.islice(stream, WINDOW * size)):
        groups: dict[Decoding, list[Segment]] = {}
        for segment in sorted(window, key=lambda s: sum(len(slot.pieces) for slot in s.source)):
            groups.setdefault(segment.request.decoding, []).append(segment)
        for group in groups.values():
            while group:
                longest = max(len(segment.slots) for segment in group[:size])
                count = min(size, 1 + size * FULL_BATCH_SLOTS**2 // longest**2)
                if on_cpu:
                    count = min(count, 1 + CPU_SLOTS // longest)
                yield group[:count]
                group = group[count:]
