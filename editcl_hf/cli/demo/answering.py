"""What the page answers to its Edit button, and to a click on a change."""

import html
import re
import textwrap
from dataclasses import replace
from typing import Any

from .panel import counted, render
from .pasted import find_phrases, foreign_lines, layout, unwrap
from .review import Review

LONGEST_TEXT = 20_000  # characters
AUTOMATIC = "the model's choice"
UNITS = {"words": "max_words", "characters": "max_chars"}


def show(
    editor: Any,
    text: str,
    mode: str,
    percent: Any,
    grade: Any,
    protect: str,
    min_score: str = AUTOMATIC,
    limit: str = "",
    unit: str = "words",
    drop_sentences: bool = False,
    join_lines: bool = True,
    progress: bool = False,
) -> str:
    """The result as HTML, or the reason that there is none."""
    try:
        pasted = read_text(text, protect)
        text = unwrap(pasted) if join_lines else pasted
        phrases = dict.fromkeys(filter(None, map(str.strip, protect.splitlines())))
        spans, missing = find_phrases(text, list(phrases))
        share = None if percent == AUTOMATIC else int(percent.rstrip("%"))
        most = read_limit(limit)
        graded = grade != AUTOMATIC and mode in editor.model.config.graded_modes
        goals: dict[str, Any] = {"grade": int(grade) if graded else None, UNITS[unit]: most}
        result = editor(
            text,
            mode=mode,
            ratio=None if share is None else share / 100,
            min_score=None if min_score == AUTOMATIC else float(min_score),
            protect=spans + layout(text),
            drop_sentences=drop_sentences and most is not None,
            suggest=True,
            return_steps=True,
            progress=progress,
            **goals,
        )
    except ValueError as error:
        return f'<p role="alert">{html.escape(str(error))}</p>'
    english, notes = language(text)
    if missing:
        notes.append(f"Not found in the text, so not protected: {', '.join(f'“{phrase}”' for phrase in missing)}.")
    if joined := pasted.count("\n") - text.count("\n"):
        notes.append(f"Removed {counted(joined, 'line break')} from inside paragraphs.")
    made, changes = len(result["edits"]), result["edits"] + result["suggestions"]
    steps = [[step["repositioned"], step["filled"]] for step in result["steps"]]
    return render(
        Review(
            text, changes, made, list(range(made)), percent=share, english=english, notes=notes, steps=steps, **goals
        )
    )


def decide(click: dict[str, Any]) -> str:
    """The result as HTML after a click, whose `action` is a change's number, "none" or "reset"."""
    review, action = Review(**click["review"]), click["action"]
    if action in ("none", "reset"):
        return render(replace(review, taken=list(range(review.made if action == "reset" else 0))))
    return render(review.toggled(int(action)))


def read_text(text: str, protect: str) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    if not text.strip():
        raise ValueError("Type or paste a text to edit.")
    for name, size in (("text", len(text)), ("list to protect", len(protect))):
        if size > LONGEST_TEXT:
            most = f"this page takes {LONGEST_TEXT:,} at most"
            raise ValueError(f"The {name} has {size:,} characters, and {most}. Use editcl edit for more.")
    return text


def read_limit(limit: str) -> int | None:
    if not (limit := limit.strip()):
        return None
    if not re.fullmatch(r"[1-9](?:\d{0,8}|\d{0,2}(?:[, ]\d{3}){1,2})", limit):
        raise ValueError(f"The limit must be a whole number of 1 or more, not “{limit[:40]}”.")
    return int(re.sub(r"\D", "", limit))


def language(text: str) -> tuple[bool, list[str]]:
    """Whether most of the text is English, and a note if any is not."""
    lines = foreign_lines(text)
    if not lines:
        return True, []
    warning = "The model knows only English, so do not trust its edits"
    if 2 * sum(map(len, lines)) > len(text.strip()):
        return False, [f"This text does not look like English. {warning}. No grade is shown."]
    first = textwrap.shorten(lines[0], 40, placeholder="…")
    return True, [f"Part of this text does not look like English, first at “{first}”. {warning} there."]
