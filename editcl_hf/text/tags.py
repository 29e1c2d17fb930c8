"""HTML and XML tags in plain text. They stay, or go in pairs with all that lies between them."""

import re
from collections import Counter
from collections.abc import Iterator

from .passage import Passage, Span
from .ties import Tie

# A very long word has lost its middle, so a tag with attributes may have lost its end.
_TAG = re.compile(
    r"<(?P<closing>/?)(?P<name>[A-Za-z][\w:.-]*)"
    r"(?: ?/?>|(?: [\w:-]+)* [\w:@.-]+ ?=(?:\"[^\"<]*\"|'[^'<]*'|[^<>])*+>?|(?: [a-z-]+){1,2} ?/?>)"
)
_LITERAL = re.compile(r"<!--.*?-->|<(code|kbd|samp|pre|script|style|math|q)\b[^<>]*>.*?</\1>", re.IGNORECASE)
_WORDS = frozenset(["unk", "mask"])  # These stand for a word in corpora.


def tags(passage: Passage) -> Iterator[Span]:
    """Each tag with its attributes, comments, and the elements that hold code or a quotation."""
    if "<" in passage.text:
        yield from passage.matches(_TAG)
        yield from passage.matches(_LITERAL)


def elements(passage: Passage) -> Iterator[Tie]:
    """A tag without a partner here may have one in another sentence, so it is tied to all of this one."""
    if "<" not in passage.text:
        return
    everything = (0, len(passage) - 1)
    waiting: dict[str, list[Span]] = {}
    for tag, words in zip(_TAG.finditer(passage.text), passage.matches(_TAG), strict=True):
        name = tag["name"].lower()
        if tag["closing"] and waiting.get(name):
            opening = waiting[name].pop()
            yield Tie(opening, (opening[0], words[1]))
            yield Tie(words, (opening[0], words[1]))
        elif tag["closing"] or tag[0].endswith("/>"):
            yield Tie(words, everything)
        elif name not in _WORDS and not _is_type_argument(tag):
            waiting.setdefault(name, []).append(words)
    yield from (Tie(words, everything) for unclosed in waiting.values() for words in unclosed)


def has_lone_tag(sentence: str) -> bool:
    """Whether dropping this sentence whole could leave a tag elsewhere without its partner."""
    depths: Counter[str] = Counter()
    for tag in _TAG.finditer(sentence):
        name = tag["name"].lower()
        if not (tag[0].endswith("/>") or name in _WORDS or _is_type_argument(tag)):
            depths[name] += -1 if tag["closing"] else 1
            if depths[name] < 0:
                return True
    return any(depths.values())


def _is_type_argument(tag: re.Match[str]) -> bool:
    """As in `List<String>`."""
    glued = tag.string[max(tag.start() - 1, 0) : tag.start()].isalnum()
    return glued and not tag["closing"] and tag["name"][0].isupper() and f"</{tag['name']}>" not in tag.string
