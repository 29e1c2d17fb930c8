"""Cutting a text into the stretches that the model edits one at a time. What lies between them is never touched."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .sentences import split_sentences
from .slots import SlotVocabulary
from .words import PAUSES, Word, count_scripts, split_words

# The training pairs are one or two sentences long, so that much stays together.
SHORT_LINE = 400  # characters
LONGEST_SEGMENT = 128  # slots

_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_INNER_STOP = re.compile(r"[.!?…][^\w\s]*\s+\S")


def segments(
    text: str, vocabulary: SlotVocabulary, max_tokens: int, scripts: Sequence[str], max_sentences: int | None = None
) -> Iterator[tuple[list[Word], list[tuple[int, int]]]]:
    """Lines, sentences of long lines, and parts of long sentences: those that have words in a known script.

    With `max_sentences`, that many stay together, as far as they fit `max_tokens`.
    A part comes with a span to protect at each cut, or the model would take the cut for a sentence's end.
    """
    several = (max_sentences or 1) > 1
    for line in _LINE.finditer(text):
        spans = stretches(line[0]) if max_sentences is None else split_sentences(line[0])
        sentences = (split_words(text, line.start() + start, line.start() + end) for start, end in spans)
        for sentence in _grouped(sentences, max_sentences, vocabulary, max_tokens) if several else sentences:
            for words in _parts(sentence, vocabulary, max_tokens, max_tokens if several else LONGEST_SEGMENT):
                first, last = words[0].start, words[-1].end
                if _readable(text[first:last], scripts):
                    cuts = [at for at in (first, last) if sentence[0].start < at < sentence[-1].end]
                    yield words, [(at - 1, at + 1) for at in cuts]


def stretches(line: str) -> list[tuple[int, int]]:
    """A short line of up to two sentences, and each sentence of any other."""
    short = len(line) <= SHORT_LINE
    if short and len(_INNER_STOP.findall(line)) < 2:
        return [(0, len(line))]
    spans = split_sentences(line)
    return [(0, len(line))] if short and len(spans) <= 2 else spans


def _grouped(
    sentences: Iterable[list[Word]], most: int | None, vocabulary: SlotVocabulary, max_tokens: int
) -> Iterator[list[Word]]:
    group: list[Word] = []
    count = tokens = 0
    for words in sentences:
        own = sum(len(slot.pieces) for slot in vocabulary.slots(words[: max_tokens + 1]))
        if group and (count == most or tokens + own > max_tokens):
            yield group
            group, count, tokens = [], 0, 0
        group, count, tokens = group + words, count + 1, tokens + own
    yield group


def _parts(words: list[Word], vocabulary: SlotVocabulary, max_tokens: int, max_words: int) -> Iterator[list[Word]]:
    """A sentence that is too long is cut after a pause in the second half of what fits, or else at a space."""
    at, letters = 0, "".join(word.text for word in words[: max_words + 1])
    if 0 < len(words) <= max_words and letters.isascii() and len(letters) + len(words) <= max_tokens:
        yield words  # It would fit even with a token for each character and each space.
        return
    while at < len(words):
        end, tokens = min(len(words), at + max_words), 0
        for slot in vocabulary.slots(words[at:end]):
            tokens += len(slot.pieces)
            if tokens > max_tokens:
                end = at + max(slot.word, 1)
                break
        if end < len(words):
            spaces = [i for i in range((at + end) // 2 + 1, end + 1) if words[i - 1].end < words[i].start]
            end = max((i for i in spaces if words[i - 1].text in PAUSES), default=max(spaces, default=end))
        yield words[at:end]
        at = end


def _readable(text: str, scripts: Sequence[str]) -> bool:
    letters = count_scripts(text)
    return bool(letters) and (not scripts or 2 * sum(letters[script] for script in scripts) > letters.total())
