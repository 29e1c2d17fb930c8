"""Turns the tokenised or damaged text of some corpora back into text as people write it."""

import re
from collections.abc import Callable

_CONTRACTION = re.compile(
    r"\b(?:(?:[Dd]o|[Dd]oes|[Dd]id|[Ii]s|[Aa]re|[Ww]as|[Ww]ere|[Hh]as|[Hh]ave|[Hh]ad|[Cc]a|[Ww]o|[Aa]i"
    r"|[Cc]ould|[Ww]ould|[Ss]hould|[Mm]ust|[Nn]eed)n(?=t\b)"
    r"|(?:[Yy]ou|[Tt]hey)(?=(?:re|ve|ll|d)\b)|I(?=(?:m|ve|d)\b)|[Ww]e(?=ve\b)|(?:[Ii]t|[Tt]hat)(?=ll\b)|[Hh]e(?=d\b)"
    r"|(?:[Hh]e|[Ss]he|[Tt]hat|[Tt]here|[Hh]ere|[Ww]hat|[Ww]ho|[Cc]hildren|[Ww]omen|[Mm]en"
    r"|(?:[Ee]very|[Ss]ome|[Aa]ny)(?:one|body))(?=s\b)"
    r"|[Ii]t(?=s (?:a|an|the|not|been)\b(?!-))|o(?=clock\b))"
)


def restore_apostrophes(text: str) -> str:
    """`theyre` becomes `they're`. Forms that are also common words (`were`, `ill`, most uses of `its`) stay."""
    return _CONTRACTION.sub(r"\g<0>'", text)


# A spaced hyphen before one of these words was a dash.
_CLAUSE_OPENERS = "a|an|the|and|but|or|which|who|that|this|it|he|she|they|is|are|was|were|with|as|for|of|including"
_DETOKENIZATION: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"''|``", '"'),
    (r" (n't|'(?:[sSdm]|re|ve|ll))(?![\w'])", r"\1"),
    (r"\b([Gg]on|[Ww]an) na\b", r"\1na"),
    (r"\b([Gg])ot ta\b", r"\1otta"),
    (r'" ([^"]*?) "', r'"\1"'),
    (r'(?<=,|:) " |^" ', lambda m: m[0][:-1]),  # a quotation that the sentence only opens
    (r' "(?!\S)', '"'),  # or only closes
    (r"(?<!\S)' (?=(?:\d\ds?|n|em|til)\b)", "'"),
    (r"(?<!\S)' (\S.*?) '(?!\S)", lambda m: m[0] if _follows_plural(m) else f"'{m[1]}'"),
    (r"(?<=s) '(?!\S)|(?<=[i' ][nN]) '(?!\S)", "'"),
    (r"(?<=\d) -- (?=\d)", "–"),
    (rf" -- |(?<!\d) - (?=(?:{_CLAUSE_OPENERS}) (?!- ))", " – "),
    (r"(?<=\S) ([-/]) (?=\S)", r"\1"),
    (r"\b([A-Z]) & ([A-Z])\b", r"\1&\2"),
    (r"([(\[$£€#]) ", r"\1"),
    (r"\b(US|A|C) \$", r"\1$"),
    (r""" ([)\]%]|(?:[,;:!?]|\.+)(?![\w.]))""", r"\1"),
]


def _follows_plural(match: re.Match[str]) -> bool:
    """Whether both marks are possessives, as in `the boys ' and the girls ' teams`."""
    return match.string[: match.start()].endswith("s ") and match[1].endswith("s")


def detokenize(text: str) -> str:
    """Undo WikiSplit's tokenisation, which also spaces hyphens and slashes and writes both quotes as `''`."""
    for pattern, replacement in _DETOKENIZATION:
        text = re.sub(pattern, replacement, text)
    return text.strip()
