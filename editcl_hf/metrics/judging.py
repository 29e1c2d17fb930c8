"""A blind judge's answers, and what they say of each system."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .intervals import wilson
from .scoring import score
from .sheets import Entry

BAD_ENGLISH, MISLEADING, FIT = MARKS = ("g", "m", "k")
MEASURES = ("edit_rate", "length_ratio", "grades_lower", "new_words")


class Answers(NamedTuple):
    marks: dict[int, str]  # By the source's number, a letter for each edit shown.
    problems: list[str]  # Each answer that is missing or cannot be used.


class Judged(NamedTuple):
    source: str
    output: str
    mark: str


def read_answers(lines: Iterable[str], key: Sequence[Entry]) -> Answers:
    """Read lines such as `17 kgk`. A source with nothing shown needs none."""
    asked = {str(number): len(entry.shown) for number, entry in enumerate(key) if entry.shown}
    given: dict[str, set[str]] = {number: set() for number in asked}
    answers = Answers({number: "" for number, entry in enumerate(key) if not entry.shown}, [])
    for place, line in enumerate(lines, 1):
        number, *marks = line.lower().split() or [""]
        if number in asked:
            given[number].add("".join(marks))
        elif number:
            answers.problems.append(f"line {place} does not start with the number of a source on the sheet")
    for number, count in asked.items():
        if problem := _problem(given[number], count):
            answers.problems.append(f"source {number} {problem}")
        else:
            answers.marks[int(number)] = given[number].pop()
    return answers


def _problem(answers: set[str], count: int) -> str | None:
    if len(answers) != 1:
        return "has answers that differ" if answers else "has no answer"
    [marks] = answers
    if not set(marks) <= set(MARKS):
        return f"has a mark that is not one of {', '.join(MARKS)}"
    return None if len(marks) == count else f"has {len(marks)} marks for {count} edits"


def unblind(sheets: Iterable[tuple[Sequence[Entry], Answers]]) -> dict[str, list[Judged]]:
    """Each system's outputs over all the sheets. A copy is fit, and a source with no answer counts for no system."""
    systems: dict[str, list[Judged]] = {}
    for key, answers in sheets:
        for number, marks in sorted(answers.marks.items()):
            source, shown, edits = key[number]
            mark_of = {source: FIT} | dict(zip(shown, marks, strict=True))
            for system, output in edits.items():
                systems.setdefault(system, []).append(Judged(source, output, mark_of[output]))
    return systems


def tally(judged: Sequence[Judged]) -> Mapping[str, float]:
    """How much a system edits, and the percentages of all its outputs that are faulty, with a 95% interval."""
    sources, outputs, marks = zip(*judged, strict=True)
    bad, misleading, total = marks.count(BAD_ENGLISH), marks.count(MISLEADING), len(marks)
    faulty = wilson(bad + misleading, total)
    return {
        "sentences": total,
        **score(sources, outputs, None, MEASURES),
        "bad_english": 100 * bad / total,
        "misleading": 100 * misleading / total,
        **dict(zip(("faulty", "faulty_low", "faulty_high"), faulty, strict=True)),
    }
