"""Whether an output is among those that a sentence's marks allow. The references are its markings."""

from ..text.marks import allows, read_marks
from .measure import Measure, divide, each_line


def allowed_line(source: str, output: str, markings: tuple[str, ...]) -> tuple[bool, ...]:
    """Allowed, and marked at all; then the same two where the output is not a copy."""
    read = list(map(read_marks, markings))
    if any(sentence.strip() != source for sentence, _ in read):
        raise ValueError(f"allowed takes markings as references, and one of {source!r:.60} is not of that sentence")
    allowed, edited = any(allows(sentence, marks, output) for sentence, marks in read), output != source
    return allowed, bool(read), allowed and edited, bool(read) and edited


ALLOWED = Measure(
    "% of outputs whose words one marking of the source allows; a copy is allowed",
    each_line(allowed_line),
    lambda means: [100 * divide(*means[:2]), 100 * divide(*means[2:])],
    parts=("of_edited",),
    reads_marks=True,
)
