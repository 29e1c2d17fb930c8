"""Where sentences end: by pysbd if it is installed, and otherwise by a plain rule."""

import functools
import re
from collections.abc import Iterator
from itertools import groupby

try:
    import pysbd
except ImportError:
    pysbd = None

# Where a sentence may end: final marks, any closing quotes, brackets, emphasis and footnote numbers, then more text.
MARK = re.compile(r"""(?<![.!?…])(?P<stop>[.!?…]+)(?:["'”’»)\]*_]|\[\d+\])*(?=\s+(?P<next>\S{1,20}))""")
LAST_WORD = re.compile(r"[\w.]*$")
INITIALS = re.compile(r"(?:[a-z]{1,2}\.)*[a-z]")
ABBREVIATION = re.compile(
    r"mr|mrs|ms|dr|prof|rev|hon|st|mt|ft|gen|col|lt|sgt|capt|gov|sen|rep|pres|jr|sr|inc|corp|co|ltd|bros|dept|univ|ave"
    r"|blvd|rd|vs|etc|cf|al|approx|ca|est|fig|vol|pp|ch|sec|jan|feb|apr|aug|sep|sept|oct|nov|dec|calif|fla"
)
OPENER = re.compile(r"\W*(?:The|This|That|These|Those|There|Then|They|He|She|It|We|You|His|Her|Its|But|In|However)\b")

PLAIN_WORD = re.compile(r"(?<=[ -])[A-Za-z][a-z]{2,}\Z")
CAPITAL = re.compile(r"[A-Z](?:[a-z]|$)")
ENCLOSING = re.compile(r"""["“”«»()\[\]`‘]|--|(?<!\w)'""")  # pysbd ends no sentence between two of these.

# pysbd's time grows faster than its input, so it sees this many characters at once, plus context on both sides.
WINDOW = 1000
CONTEXT = 300


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence in one line. Every character but the space around them is in exactly one.

    >>> split_sentences("Dr. Lee left at 7 a.m. sharp.  We stayed. ")
    [(0, 29), (31, 41)]
    """
    spans, start = [], 0
    for end in [*(_pysbd_ends(text) if pysbd else rule_ends(text)), len(text)]:
        part = text[start:end]
        if part.strip():
            spans.append((end - len(part.lstrip()), start + len(part.rstrip())))
        start = end
    return spans


def rule_ends(text: str) -> Iterator[int]:
    """The offset after each sentence but the last, by a rule that is quick and the same on every machine."""
    for mark in MARK.finditer(text):
        if _is_abbreviation(mark):
            if OPENER.match(mark["next"]):
                yield mark.end()
        elif mark[0] == "." or not mark["next"][0].islower():
            yield mark.end()


def _is_abbreviation(mark: re.Match[str]) -> bool:
    """Whether the mark is the full stop of "Dr.", "J.", "a.m." or "No. 5"."""
    last = LAST_WORD.search(mark.string[max(0, mark.start() - 12) : mark.start()])
    if mark["stop"] != "." or last is None:
        return False
    word = last[0].lower()
    return bool(ABBREVIATION.fullmatch(word) or INITIALS.fullmatch(word) or word == "no" and mark["next"][0].isdigit())


def _pysbd_ends(text: str) -> Iterator[int]:
    """The marks at which pysbd ends a sentence. It also cuts elsewhere, as at "(a)" in a clause, which is ignored."""
    end = 0
    candidates = (mark for mark in MARK.finditer(text) if mark["next"][0].isupper() or not _is_abbreviation(mark))
    for _, group in groupby(candidates, key=lambda mark: mark.start() // WINDOW):
        marks = list(group)
        start = max(end, marks[0].start() - CONTEXT)
        window = text[start : marks[-1].start() + CONTEXT]
        plain = all(map(_is_plain_end, marks)) and not ENCLOSING.search(window)
        cuts = {mark.end() for mark in marks} if plain else {start + cut for cut in _pysbd_cuts(window)}
        for mark in marks:
            if not cuts.isdisjoint(range(mark.end("stop"), mark.end() + 1)):
                yield (end := mark.end())


def _is_plain_end(mark: re.Match[str]) -> bool:
    """A full stop between an ordinary word and a capital. pysbd would take milliseconds to agree."""
    last = PLAIN_WORD.search(mark.string[max(0, mark.start() - 24) : mark.start()])
    return bool(last and mark[0] == "." and CAPITAL.match(mark["next"]) and last[0].lower() not in _abbreviations())


@functools.cache
def _abbreviations() -> frozenset[str]:
    return frozenset(pysbd.Segmenter().language_module.Abbreviation.ABBREVIATIONS)


def _pysbd_cuts(window: str) -> Iterator[int]:
    # Each substitution keeps the offsets. Odd spaces crash pysbd, it uses rare letters and symbols as its own markers,
    # it pairs straight quotes wrongly in a window that opens inside one, and ".[1 2 3 ..." takes it exponential time.
    window = re.sub(r"[^\x20-\u017f\u0391-\u045f\u2010-\u2027]", "x", re.sub(r"\s", " ", window))
    window = re.sub(r'(?<![^ (\[])"', "“", window).replace('"', "”")
    window = re.sub(r"(?<=[.\]])\[(?!\d{1,3}\])", "(", window)
    window = re.sub(r"`[^`]*`", lambda code: "X" * len(code[0]), window)  # no sentence ends inside inline code
    offsets = [match.start() for match in re.finditer(r"[^ ]|(?<! ) ", window)]  # its rules expect single spaces
    squeezed = "".join(window[offset] for offset in offsets)
    try:
        sentences = pysbd.Segmenter().processor(squeezed).process()
    except (re.error, ValueError, IndexError):  # it builds patterns from the text without escaping them
        yield from rule_ends(window)
        return
    position = 0
    for sentence in map(str.strip, sentences):
        if sentence and (found := squeezed.find(sentence, position)) >= 0:
            position = found + len(sentence)
            yield offsets[position - 1] + 1
