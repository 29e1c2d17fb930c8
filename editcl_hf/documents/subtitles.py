"""Editing SRT and WebVTT. Only the cues' words change, and a limit holds for each cue."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from numbers import Integral, Real
from typing import Any, NamedTuple

from ..text.edits import Edit, apply_edits
from ..text.results import Result
from .cues import Cue, read_cues
from .prose import Job, Pipeline, as_one, check_protect, edit_jobs
from .script import Script


class Misfit(NamedTuple):
    """A cue that no safe edit brings within its limit."""

    cue: str  # Its number or identifier, or else its position.
    line: int  # Of its timing in the file, from 1.
    size: int
    limit: int
    unit: str  # "characters" or "words"
    text: str

    def __str__(self) -> str:
        return f"cue {self.cue} has {self.size} {self.unit}, and room for {self.limit}"


class Limits(NamedTuple):
    max_chars: int | None
    max_words: int | None
    max_cps: float | None

    def exceeded(self, cue: Cue) -> Iterator[Misfit]:
        by_time = None if self.max_cps is None else int(self.max_cps * max(0, cue.end - cue.start) / 1000 + 1e-9)
        characters = min((limit for limit in (self.max_chars, by_time) if limit is not None), default=None)
        sizes = {"characters": (cue.characters, characters), "words": (len(cue.shown.split()), self.max_words)}
        for unit, (size, limit) in sizes.items():
            if limit is not None and size > limit:
                yield Misfit(cue.name, cue.line, size, limit, unit, cue.shown)


def edit_subtitles(
    text: str, name: str, editor: Pipeline, options: dict[str, Any], max_cps: float | None = None
) -> tuple[Result, tuple[str, str], tuple[Misfit, ...]]:
    """The result in the file's offsets, the prose before and after, and the cues that are still too long."""
    options = dict(options)
    limits = Limits(options.pop("max_chars", None), options.pop("max_words", None), max_cps)
    _check(name, limits, options)
    cues = read_cues(text, name)
    script = Script(cues)
    if any(limit is not None for limit in limits):
        results = _fit(text, name, cues, script, limits, editor, options)
    else:
        whole = [Job(0, len(script.prose), script.locked)] if script.prose else []
        results = edit_jobs(script.prose, whole, script.sift, editor, options)

    chosen = script.sift(_gather(results))
    edits = script.place(chosen)
    edited = apply_edits(text, edits)
    misfits = tuple(misfit for cue in read_cues(edited, name) for misfit in limits.exceeded(cue))
    result = {
        "edited_text": edited,
        "iterations": max((result["iterations"] for result in results), default=0),
        "edits": edits,
        "fits": not misfits and (any(limits) or all(result["fits"] for result in results)),
    }
    if options.get("suggest"):
        offered = (as_one(text, script.place([edit])) for result in results for edit in result["suggestions"])
        result["suggestions"] = sorted(offered, key=_span)
    return result, (script.prose, apply_edits(script.prose, chosen)), misfits


def _check(name: str, limits: Limits, options: dict[str, Any]) -> None:
    check_protect(options.get("protect"))
    for option, value in limits._asdict().items():
        kind, described = (Real, "a number") if option == "max_cps" else (Integral, "a whole number")
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        if value is not None and not (is_number and 0 < value < math.inf):
            raise ValueError(f"{option} must be {described} above 0, not {value!r}")
    for option in ("max_tokens", "drop_sentences", "query"):
        if options.get(option):
            raise ValueError(
                f"{name}: {option} is not for subtitles, whose limits are max_chars, max_words and max_cps"
            )
    if any(limits) and (options.get("ratio") is not None or options.get("grade") is not None):
        raise ValueError(f"{name}: a limit leaves the cues that fit alone, so it cannot go with a ratio or a grade")


def _span(edit: Edit) -> tuple[int, int]:
    return edit["start"], edit["end"]


def _gather(results: list[Result]) -> list[Edit]:
    """All the jobs' edits in order, with their moves numbered through the file."""
    moves: dict[tuple[int, int], int] = {}
    edits = sorted(
        ((n, edit) for n, result in enumerate(results) for edit in result["edits"]), key=lambda e: _span(e[1])
    )
    return [
        edit | {"move": moves.setdefault((number, edit["move"]), len(moves) + 1)} if "move" in edit else edit
        for number, edit in edits
    ]


def _fit(
    text: str, name: str, cues: list[Cue], script: Script, limits: Limits, editor: Pipeline, options: dict[str, Any]
) -> list[Result]:
    """Edit each cue that is too long within its whole sentence, whose other cues are locked.

    Neighbours take turns, so that their edits cannot meet. Where that leaves one too long, they try again together,
    since a clause may run from one into the next.
    """
    over = {number: misfits for number in script.spans if (misfits := list(limits.exceeded(cues[number])))}
    script.frozen = set(script.spans) - set(over)
    scenes = {number: scene for scene in script.scenes for number in scene}

    def job(run: list[int], busy: list[Edit]) -> Job:
        scene = scenes[run[0]]
        start, end = script.spans[scene[0]][0], script.spans[scene[-1]][1]
        first, last = script.spans[run[0]][0], script.spans[run[-1]][1]
        prose = script.prose[start:end]
        # An "a" that ends the cue before could not become "an".
        article = bool(re.search(r"(?i)\ban? $", script.prose[max(start, first - 4) : first]))
        locked = [(start, first - 1), (last + 1, end), (first, first + article), *script.locked_in(start, end)]
        for edit in busy:
            if first - 2 <= edit["end"] and edit["start"] <= last + 2:
                locked.append((edit["start"] - 2, edit["end"] + 2))
        settings = {}
        for option, unit, size in (("max_chars", "characters", len(prose)), ("max_words", "words", len(prose.split()))):
            if excess := sum(m.size - m.limit for number in run for m in over[number] if m.unit == unit):
                settings[option] = max(1, size - excess)
        return Job(start, end, locked, settings)

    found: dict[int, Result] = {}

    def around(number: int) -> list[Edit]:
        return [edit for near in (number - 1, number + 1) if near in found for edit in found[near]["edits"]]

    for turn in (0, 1):
        numbers = [number for number in over if number % 2 == turn]
        jobs = [job([number], around(number)) for number in numbers]
        found |= dict(zip(numbers, edit_jobs(script.prose, jobs, script.sift, editor, options), strict=True))

    def still_over(results: dict[int, Result]) -> set[int]:
        edited = read_cues(apply_edits(text, script.place(script.sift(_gather(list(results.values()))))), name)
        return {number for number in over if any(limits.exceeded(edited[number]))}

    apart = still_over(found)
    runs = [list(run) for scene in script.scenes for is_over, run in groupby(scene, over.__contains__) if is_over]
    runs = [run for run in runs if len(run) > 1 and apart.intersection(run)]
    jobs = [job(run, []) for run in runs]
    joint = dict(
        zip((run[0] for run in runs), edit_jobs(script.prose, jobs, script.sift, editor, options), strict=True)
    )
    together = still_over(joint) if runs else set()
    for run in runs:
        if len(together.intersection(run)) < len(apart.intersection(run)):
            for number in run:
                del found[number]
            found[run[0]] = joint[run[0]]
    return list(found.values())
