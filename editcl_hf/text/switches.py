"""The names by which each guard and each mending rule is switched. docs/editing.md describes them."""

from collections.abc import Mapping
from typing import Any

GUARDS = (
    # The rows of `RULES`, which mark a text's words before it is edited.
    *"""quotations citations references numbers maths code placeholders tags names elements brackets negations idioms
    conditions bounds hedges attributions amounts complements sentences lead_ins splits""".split(),  # noqa: SIM905
    # The checks on what an edit joins or writes.
    *"""clashes doubles half_words phrases pronouns new_brackets new_names new_numbers senses determiners
    risky_tokens""".split(),  # noqa: SIM905
)
MENDING = ("articles", "capitals", "lower_case", "full_stops")
GROUPS = {"guards": GUARDS, "mend": MENDING}  # Under the setting that switches them all.

# These stand on English word lists, and would misread another language.
ENGLISH = frozenset(
    """references negations idioms conditions bounds hedges attributions amounts complements pronouns senses
    determiners risky_tokens articles lower_case""".split()  # noqa: SIM905
)


def read_switches(switches: Any) -> dict[str, bool]:
    """A checked copy of a dict such as `{"negations": False}`, or of its items."""
    try:
        switches = dict(switches)
    except (TypeError, ValueError):
        raise ValueError(f"switches must be a dict such as {{'negations': False}}, not {switches!r:.40}") from None
    for name, value in switches.items():
        if name not in (*GUARDS, *MENDING):
            known = f"the guards are {', '.join(GUARDS)}, and the mending rules {', '.join(MENDING)}"
            raise ValueError(f"unknown switch {name!r}: {known}")
        if not isinstance(value, bool):
            raise ValueError(f"the switch {name!r} must be true or false, not {value!r:.40}")
    return switches


def switched_on(group: str, default: bool, switches: Mapping[str, bool], language: str | None) -> frozenset[str]:
    """The rules of a group that hold. One that is named in `switches` holds as it says there, in any language."""
    english = is_english(language)
    return frozenset(name for name in GROUPS[group] if switches.get(name, default and (english or name not in ENGLISH)))


def is_english(language: str | None) -> bool:
    """`en`, `en-GB` and `eng` are, and so is the language of a model that names none."""
    return language is None or language.lower().replace("_", "-").partition("-")[0] in ("en", "eng")
