"""From the model's slots back to the user's characters: the list of edits, and the text that they give."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from .kinds import Kind, word_kinds
from .mending import EditedWord, separator, with_own_spaces
from .slots import Slot, SlotVocabulary
from .words import FUNCTION_WORDS, Word, fold, has_letters, split_words

Edit = dict[str, Any]


def apply_edits(text: str, edits: Iterable[Mapping[str, Any]]) -> str:
    """Replace each edit's span with its text. Any subset of a result's edits can be applied, in their order."""
    parts, at = [], 0
    for edit in edits:
        parts += [text[at : edit["start"]], edit["text"]]
        at = edit["end"]
    return "".join([*parts, text[at:]])


def as_one_edit(text: str, edits: Sequence[Edit]) -> Edit:
    """From the first of these to the last, with the first's score."""
    start, end = edits[0]["start"], edits[-1]["end"]
    new = edited_span(text, (start, end), edits)
    return edits[0] | {"op": "insert" if start == end else "replace" if new else "delete", "end": end, "text": new}


def edited_span(text: str, span: tuple[int, int], edits: Iterable[Edit]) -> str:
    """What a stretch of the text becomes under edits that lie inside it."""
    shifted = (edit | {side: edit[side] - span[0] for side in ("start", "end")} for edit in edits)
    return apply_edits(text[slice(*span)], shifted)


def guess_kind(text: str, edit: Edit) -> str:
    """For the heads' edits, which come with none. A deletion is a trim if it takes at most one word of content."""
    old, new = (
        [fold(word.text) for word in split_words(part)] for part in (text[edit["start"] : edit["end"]], edit["text"])
    )
    if new.count(".") > old.count("."):
        return "split"
    if "move" in edit or not old or set(new) - {*old, "a", "an"}:
        return "swap"
    lost = [word for word in old if has_letters(word) and word not in FUNCTION_WORDS and word not in new]
    return "cut" if len(lost) > 1 else "trim"


def read_words(
    vocabulary: SlotVocabulary,
    words: Sequence[Word],
    kinds: Sequence[Kind],
    slots: Sequence[Slot],
    row: Iterable[tuple[list[int], int, float]],
    spaced_marks: bool = False,
) -> list[EditedWord]:
    """One row of a state, as (tokens, anchor, score) for each slot, turned into words.

    A word that is still whole is copied from the original. Only the rest passes through the tokenizer.
    With `spaced_marks`, a new mark keeps a space that the model wrote before it.
    """
    found = [slot for slot in row if slot[0][0] >= 0]
    spans: dict[int, list[int]] = {}
    for number, slot in enumerate(slots, 1):
        spans.setdefault(slot.word, []).append(number)
    anchors = [anchor for _, anchor, _ in found]
    edited: list[EditedWord] = []
    pending: list[tuple[list[int], int, float]] = []

    def flush() -> None:
        if not pending:
            return
        text = vocabulary.decode([token for tokens, _, _ in pending for token in tokens if token >= 0])
        edited.extend(new_words(text, min(score for _, _, score in pending), vocabulary.whole_words, spaced_marks))
        pending.clear()

    at = 0
    while at < len(found):
        word = slots[anchors[at] - 1].word if anchors[at] > 0 else -1
        if word >= 0 and anchors[at : at + len(spans[word])] == spans[word]:
            flush()
            edited.append(EditedWord(words[word].text, kinds[word], word, found[at][2]))
            at += len(spans[word])
        else:
            pending.append(found[at])
            at += 1
    flush()
    edited = recognise(edited, words, kinds)
    return with_own_spaces(edited, words) if spaced_marks else edited


def new_words(text: str, score: float, whole_words: bool, spaced_marks: bool) -> Iterator[EditedWord]:
    """What the model wrote in one gap. It starts with a space unless it continues the word before."""
    new = split_words(text[:1].isspace() * " " + " ".join(text.split()))
    for i, (word, kind) in enumerate(zip(new, word_kinds(new), strict=True)):
        touches = word.start == (new[i - 1].end if i else 0)
        closing = kind == Kind.OPEN and word.start == 0 and word.text in "\"'"
        glued, spaced = touches and (i > 0 or not whole_words), spaced_marks and not touches
        yield EditedWord(word.text, Kind.CLOSE if closing else kind, None, score, glued, spaced)


def recognise(edited: list[EditedWord], words: Sequence[Word], kinds: Sequence[Kind]) -> list[EditedWord]:
    """A run of words that the model deleted in one place and wrote in another is the same run, moved."""
    if all(item.word is not None for item in edited):
        return edited
    present = {item.word for item in edited}
    gone = [object() if i in present else fold(word.text) for i, word in enumerate(words)]
    new = [fold(item.text) if item.word is None and not item.glued else object() for item in edited]
    for i, j, size in SequenceMatcher(None, gone, new, autojunk=False).get_matching_blocks():
        if any(kinds[i + k] == Kind.WORD and gone[i + k] not in FUNCTION_WORDS for k in range(size)):
            edited[j : j + size] = [item._replace(word=i + k) for k, item in enumerate(edited[j : j + size])]
    return edited


def _runs(indices: Iterable[int], label: Any) -> list[tuple[Any, list[int]]]:
    return [(key, list(run)) for key, run in itertools.groupby(indices, label)]


def _in_place(edited: Sequence[EditedWord], count: int, protected: Iterable[int]) -> dict[int, int]:
    """Each edited word's number in the original, if it kept its order. A protected word is never said to move."""
    order = [(i, item.word) for i, item in enumerate(edited) if item.word is not None]
    if all(left[1] < right[1] for left, right in itertools.pairwise(order)):
        return dict(order)
    weights = dict.fromkeys(protected, count)
    best: list[tuple[int, list[tuple[int, int]]]] = []
    for i, word in order:
        weight, chain = max((entry for entry in best if entry[1][-1][1] < word), default=(0, []))
        best.append((weight + weights.get(word, 1), [*chain, (i, word)]))
    return dict(max(best)[1])


def find_edits(
    text: str,
    words: Sequence[Word],
    edited: Sequence[EditedWord],
    deletion_scores: Sequence[float],
    protected: Iterable[int],
) -> list[Edit]:
    """The edits that turn `words`, a stretch of `text`, into `edited`. Moves are numbered from 0."""
    in_place = _in_place(edited, len(words), protected)
    moved_words: dict[int, int] = {}
    moved_edited: dict[int, int] = {}
    for i, item in enumerate(edited):
        if item.word is not None and i not in in_place and item.word not in {*in_place.values(), *moved_words}:
            continues = i - 1 in moved_edited and edited[i - 1].word == item.word - 1
            moved_words[item.word] = moved_edited[i] = len(set(moved_edited.values())) - continues

    def edit(start: int, end: int, new: str, scores: list[float], move: int | None = None) -> Edit:
        op = "insert" if start == end else "replace" if new else "delete"
        score = round(min(1.0, sum(scores) / len(scores)), 4) if scores else 1.0
        return {"op": op, "start": start, "end": end, "text": new, "score": score} | (
            {} if move is None else {"move": move}
        )

    edits = []
    untouched = [(i, word) for i, word in in_place.items() if edited[i].text == words[word].text]
    for (i, a), (j, b) in itertools.pairwise([(-1, -1), *untouched, (len(edited), len(words))]):
        if j == i + 1 and b == a + 1:
            continue
        start = words[a].end if a >= 0 else words[0].start
        end = words[b].start if b < len(words) else words[-1].end
        # Each new word brings the space before it. `tail` is the space after the last one.
        spaces = {
            k: separator(text, words, edited[k - 1], edited[k]) for k in range(max(i + 1, 1), j + 1) if k < len(edited)
        }
        written = {k: spaces.get(k, "") + edited[k].text for k in range(i + 1, j)}
        tail = spaces.get(j, "")
        kept = {edited[k].word for k in written}
        scores = [deletion_scores[w] for w in range(a + 1, b) if w not in kept]
        scores += [edited[k].score for k in written if k not in in_place]

        old_runs, new_runs = _runs(range(a + 1, b), moved_words.get), _runs(written, moved_edited.get)
        if all(move is None for move, _ in old_runs + new_runs):
            old, new = text[start:end], "".join(written.values()) + tail
            lead = _shared_space(old, new)
            trail = _shared_space(old[lead:][::-1], new[lead:][::-1])
            if old != new:
                edits.append(edit(start + lead, end - trail, new[lead : len(new) - trail], scores))
            continue
        # A move's two halves are edits of their own, whatever else happened beside them.
        cuts = [start, *(words[run[-1]].end for _, run in old_runs)]
        shared_tail = text[cuts[-1] : end] == tail
        if old_runs and not shared_tail:
            cuts[-1] = end
        for (move, run), (left, right) in zip(old_runs, itertools.pairwise(cuts), strict=True):
            sure = [deletion_scores[w] for w in run] if move is None else _move_scores(edited, moved_edited, move)
            edits.append(edit(left, right, "", sure, move))
        parts = [(move, "".join(written[k] for k in run), [edited[k].score for k in run]) for move, run in new_runs]
        if not shared_tail:
            if cuts[-1] < end:
                edits.append(edit(cuts[-1], end, "", []))
                cuts[-1] = end
            move, new, sure = parts.pop() if parts else (None, "", [])
            parts.append((move, new + tail, sure))
        edits += [edit(cuts[-1], cuts[-1], new, sure, move) for move, new, sure in parts if new]
    return edits


def _move_scores(edited: Sequence[EditedWord], moved_edited: Mapping[int, int], move: int) -> list[float]:
    return [edited[i].score for i, number in moved_edited.items() if number == move]


def _shared_space(old: str, new: str) -> int:
    shared = os.path.commonprefix([old, new])
    return len(shared) - len(shared.lstrip())
