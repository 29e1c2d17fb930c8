"""From the chosen offers of a sentence to its edits, in the user's characters."""

from collections.abc import Sequence, Set

from .edits import Edit, find_edits
from .kinds import word_kinds
from .mending import EditedWord, mend
from .offers import Offer
from .rules import Rules
from .switches import MENDING
from .words import Word, split_words


def render(
    text: str, words: Sequence[Word], rules: Rules, offers: Sequence[Offer], mending: bool | Set[str]
) -> list[Edit]:
    """`offers` are in order. Where mending joins two of them into one edit, it has the lower score and its kind."""
    if not offers:
        return []
    edited = [EditedWord(word.text, rules.kinds[i], i) for i, word in enumerate(words)]
    for (first, end, new), _, _ in reversed(offers):
        written = split_words(new[:1].upper() + new[1:] if words[first].text[0].isupper() and not first else new)
        edited[first:end] = [
            EditedWord(w.text, kind, None) for w, kind in zip(written, word_kinds(written), strict=True)
        ]
    if mending:
        edited = mend(edited, words, rules.kinds, rules.protected, MENDING if mending is True else mending)
    edits = find_edits(text, words, edited, [1.0] * len(words), rules.protected)

    def distance(edit: Edit, offer: Offer) -> int:
        start, end = words[offer.change.first].start, words[offer.change.end - 1].end
        return max(0, start - edit["end"] + 1, edit["start"] - end + 1)

    for edit in edits:
        nearest = min(offers, key=lambda offer: (distance(edit, offer), offer.score))
        edit |= {"score": round(nearest.score, 4), "kind": nearest.kind}
    return edits
