"""A review as HTML: its sizes, its messages, the text with its edits, and the result."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from ...text.readability import GRADES, ari, count_letters_and_words
from ...text.selection import Goal
from .review import Review

SHORT_TEXT = 300  # characters. The steps of a longer one start folded.
LONGEST_ALTERNATIVE = 32  # characters shown of a change that has no room in the line


def table(name: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f'<table id="{name}">{line("th", header)}{"".join(line("td", row) for row in rows)}</table>'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shown_grade(text: str, english: bool = True) -> str:
    if not english or not count_letters_and_words(text)[1]:
        return "–"
    grade = round(ari(text), 1)
    return f"under {GRADES[0]}" if grade < GRADES[0] else f"over {GRADES[-1]}" if grade > GRADES[-1] else f"{grade:.1f}"


def shortfalls(review: Review, edited: str) -> Iterator[str]:
    limits = (review.max_words, len(edited.split()), "word"), (review.max_chars, len(edited), "character")
    for limit, size, unit in limits:
        if limit is not None and size > limit:
            excess = counted(size - limit, unit)
            yield f"The limit of {counted(limit, unit)} was not reached: the result is {excess} over."
    if review.percent is not None and 100 * len(edited) > review.percent * len(review.text):
        yield f"The length that you asked for was not reached: the result is over {review.percent}%."
    if review.english and not Goal(grade=review.grade).fits(edited):
        yield f"The grade that you asked for was not reached: the result is grade {shown_grade(edited)}."


def shortfall(review: Review, edited: str) -> str:
    """It comes and goes with the clicks, so it is shown below the edits, which then do not move."""
    if not (missed := " ".join(shortfalls(review, edited))):
        return ""
    offer = "Take more suggestions, or lower" if len(review.taken) < len(review.changes) else "Lower"
    return f'<p id="shortfall" class="note">{missed} {offer} the minimum score and risk more mistakes.</p>'


def change_button(review: Review, number: int, taken: bool, aside: bool = False) -> str:
    """`aside` is for a change whose words are already shown as part of another."""
    change = review.changes[number]
    old, new = review.text[change["start"] : change["end"]], change["text"]
    kind = change["kind"]
    action = "reject" if taken else "restore" if number < review.made else "take"
    hint = f"{kind.capitalize()}, score {change['score']:.2f}. Click to {action} it."
    if taken:
        move = f' data-move="{escape(str(change["move"]))}"' if "move" in change else ""
        inner = "".join(f"<{tag}{move}>{escape(part)}</{tag}>" for tag, part in (("del", old), ("ins", new)) if part)
    elif aside:
        short = textwrap.shorten(old, LONGEST_ALTERNATIVE, placeholder="…")
        inner = f"<s>{escape(short)}</s>" + (f" → {escape(new.strip())}" if new.strip() else "")
        hint = f"“{old.strip()}”: {hint}"
    else:
        inner = escape(old) + (f"<small>→{escape(new.strip())}</small>" if new.strip() else "")
    style = ("edit" if number < review.made else "suggestion") + " aside" * aside
    return (
        f'<span role="button" tabindex="0" class="{style}" data-action="{number}" aria-pressed="{str(taken).lower()}"'
        f' title="{escape(hint)}">{inner or "␣"}</span>'
    )


def marked_text(review: Review) -> str:
    """Every change is a button. Of those that overlap, the one in force has the line, else an edit, else the best."""
    taken, changes = set(review.taken), review.changes
    owners: dict[int, int] = {}  # By half characters, so that an insertion has a place too.
    inline: dict[int, list[int]] = {}
    for n in sorted(range(len(changes)), key=lambda n: (n not in taken, n >= review.made, -changes[n]["score"])):
        start, end = 2 * changes[n]["start"], 2 * changes[n]["end"]
        places = range(start + 1, end) or [start]
        rivals = [owners[at] for at in places if at in owners and review.clash(n, owners[at])]
        if rivals:
            inline[rivals[-1]].append(n)
        else:
            inline[n] = []
            owners |= dict.fromkeys(places, n)
    parts, at = [], 0
    for n in review.in_order(list(inline)):
        parts += [escape(review.text[at : changes[n]["start"]]), change_button(review, n, n in taken)]
        if others := [change_button(review, other, False, aside=True) for other in inline[n]]:
            button = f'<button class="more" aria-expanded="false" title="Other choices here">+{len(others)}</button>'
            parts.append(f'{button}<span class="others">{"".join(others)}</span>')
        at = changes[n]["end"]
    return "".join([*parts, escape(review.text[at:])])


def render(review: Review) -> str:
    text, edited = review.text, review.edited
    sizes = [
        (when, shown_grade(each, review.english), len(each.split()), len(each), f"{len(each) / len(text):.0%}")
        for when, each in (("Before", text), ("After", edited))
    ]
    tally = f"{len(review.taken):,} made, {len(review.changes) - len(review.taken):,} on offer"
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in review.notes)
    hint = "Click an edit to reject it, or a dotted suggestion to take it."
    steps = [(number, *step) for number, step in enumerate(review.steps, 1)]
    steps_table = table("steps", ["Iteration", "After repositioning", "After inserting"], steps)
    return f"""<div id="review" data-review="{escape(json.dumps(vars(review)))}">
<div id="messages" role="status">{notes}</div>
<header><h3>Edits</h3><span id="tally">{tally}</span>
<button data-action="none"{" disabled" * (not review.taken)}>Reject all</button>
<button data-action="reset"{" disabled" * (review.taken == list(range(review.made)))}>Reset</button></header>
<p class="hint">{hint if review.changes else "The model found nothing that is safe to change."}</p>
<div id="edits" class="pane"><p dir="auto">{marked_text(review)}</p></div>
<header><h3>Result</h3><span id="copied" role="status"></span><button id="copy">Copy</button></header>
<div id="outcome" class="pane" tabindex="0"><p id="edited" dir="auto">{escape(edited)}</p></div>
{table("sizes", ["", "Grade (ARI)", "Words", "Characters", "Length"], sizes)}
<div role="status">{shortfall(review, edited)}</div>
</div>""" + (
        f"<details{' open' * (len(text) <= SHORT_TEXT)}><summary>Steps</summary>{steps_table}</details>" * bool(steps)
    )
