"""A pair's true edit, put through the guards and the mending as if a perfect network had made it."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from typing import Any

from ..configuration_editcl import EditCLConfig
from ..search.clashes import clash
from ..text.alignment import align
from ..text.edits import new_words, recognise
from ..text.kinds import Kind, word_kinds
from ..text.mending import EditedWord, mend, separator, with_own_spaces
from ..text.passage import Passage
from ..text.quantities import number_value
from ..text.rules import RULES, find_rules
from ..text.slots import Slot
from ..text.vetting import vet
from ..text.words import fold, is_negation, split_words

_PLAIN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]*)*|[,.;:]")
_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST_STEM = 4  # letters. A shorter word that starts another is seldom a token of it.


class Replay:
    """`text` is what is edited: the source, or else a draft of `source`. It and `target` must have a word."""

    def __init__(self, text: str, target: str, ignore_case: bool, source: str = "") -> None:
        self.text, self.target = text, target
        self.words, self.wanted = split_words(text), split_words(target)
        self.kinds = word_kinds(self.words)
        self.source = {word.text for word in split_words(source)}
        key = fold if ignore_case else str
        self.origins = align(*([key(word.text) for word in side] for side in (self.words, self.wanted)))
        self.edited = functools.cache(self._edited)

    def _edited(self, spaced_marks: bool = False) -> list[EditedWord]:
        """The target's words as they come from the search: the text's own wherever it has them."""
        edited: list[EditedWord] = []
        for copied, group in itertools.groupby(range(len(self.wanted)), lambda i: self.origins[i] > 0):
            run = list(group)
            if copied:
                edited += [EditedWord(self.words[i].text, self.kinds[i], i) for i in (self.origins[j] - 1 for j in run)]
            else:
                written = self.target[self.wanted[run[0] - 1].end if run[0] else 0 : self.wanted[run[-1]].end]
                edited += new_words(" " * (not run[0]) + written, 1.0, True, spaced_marks)
        edited = recognise(edited, self.words, self.kinds)
        return with_own_spaces(edited, self.words) if spaced_marks else edited

    def rewrite_capitals(self, mending: Set[str]) -> set[int]:
        """The target's words whose case neither a copy nor the mending gives. From now on they count as written."""
        copied = {j: self.words[origin - 1].text for j, origin in enumerate(self.origins) if origin}
        if not (recased := [j for j, text in copied.items() if text[0] != self.wanted[j].text[0]]):
            return set()
        # Without the rule that drops a full stop, the words stay in step with the target's.
        mended = mend(self.edited(), self.words, self.kinds, set(), set(mending) - {"full_stops"})
        wrong = {j for j in recased if j < len(mended) and mended[j].text == copied[j] and copied[j][0].isalpha()}
        self.origins = [0 if j in wrong else origin for j, origin in enumerate(self.origins)]
        self.edited.cache_clear()
        return wrong

    def output(self, mending: Set[str], spaced_marks: bool) -> str:
        edited = mend(self.edited(spaced_marks), self.words, self.kinds, set(), mending)
        spaces = ["", *(separator(self.text, self.words, *pair) for pair in itertools.pairwise(edited))]
        return "".join(space + item.text for space, item in zip(spaces, edited, strict=True))

    def errors(self, mending: Set[str]) -> int:
        """How many words of the target and of the result are not in the other."""
        got = Counter(item.text for item in mend(self.edited(), self.words, self.kinds, set(), mending))
        got.subtract(word.text for word in self.wanted)
        return sum(map(abs, got.values()))

    def broken(self, guards: Set[str]) -> set[str]:
        """Those of these guards that would forbid the edit, or take part of it back."""
        edited, passage = self.edited(), Passage(self.words)

        def vetoed(names: Set[str]) -> bool:
            rules = find_rules(self.words, (), names, passage)
            return vet(edited, self.words, rules, self.source) != edited

        broken = set(self._faults_at_seams(edited)) & set(guards)
        if vetoed(guards):
            plain = find_rules(self.words, (), False)._replace(guards=guards)
            marking = {
                name
                for name in RULES.keys() & guards
                if find_rules(self.words, (), {name}, passage)._replace(guards=guards) != plain
            }
            broken |= {name for name in marking if vetoed({name})}
            # Some checks read what the rules marked, so each is tried beside the rules that the edit keeps.
            kept = marking - broken
            if vetoed(kept):
                broken, kept = broken | kept, set()
            if vetoed(kept | (checks := set(guards) - RULES.keys())):
                broken |= {name for name in checks if vetoed(kept | {name})}
        return broken

    def _faults_at_seams(self, edited: list[EditedWord]) -> Iterator[str]:
        """What `search/clashes.py` would find in the tokens, as far as the words can tell."""
        ends = EditedWord("", Kind.SPECIAL, -1), EditedWord("", Kind.SPECIAL, len(self.words))
        for left, right in itertools.pairwise([ends[0], *edited, ends[1]]):
            if left.word is not None and right.word == left.word + 1:
                continue
            if clash(left.kind, right.kind):
                yield "clashes"
            if left.text == right.text:
                yield "doubles"
            if right.word is None:
                new = right.text.lower()
                if not _PLAIN.fullmatch(new) or is_negation(new) or number_value(new):
                    yield "risky_tokens"
            elif left.word is None and self._starts_a_word(left.text):
                yield "half_words"

    def _starts_a_word(self, new: str) -> bool:
        return len(new) >= _SHORTEST_STEM and any(word.text != new and word.text.startswith(new) for word in self.words)


def with_capitals_to_write(slots: list[Slot], row: Mapping[str, Any], config: EditCLConfig) -> list[Slot]:
    """A target's slots. Where only writing a word anew gives its capital, its key no longer matches the source's."""
    text = row["source"] if row.get("draft") is None else row["draft"]
    if not (config.ignore_case and config.whole_words and slots and text.strip()):
        return slots
    ours, theirs = (Counter(_LETTERS.findall(side)) for side in (text, row["target"]))
    if (ours - theirs).keys().isdisjoint(word[0].swapcase() + word[1:] for word in theirs - ours):
        return slots
    wrong = Replay(text, row["target"], True).rewrite_capitals(config.decoding_for(row.get("mode")).mending_on)
    return [slot._replace(key=(slot.key,)) if slot.word in wrong else slot for slot in slots]
