"""Numbers, with the signs, scales, units and ranges that belong to them."""

import functools
import re
from collections.abc import Iterator, Sequence

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = (
    {word: str(n) for n, word in enumerate(_SMALL.split())}
    | {word: str(10 * n) for n, word in enumerate(_TENS.split(), 2)}
    | {"hundred": "100", "thousand": "1000", "dozen": "12", "twice": "2", "half": "1/2"}
    | {word: word for word in ("million", "billion", "trillion")}
)
_DIGITS = re.compile(r"[*_~≈<>≤≥±+−–-]*(?:[a-z]{0,3}[$€£¥₹])?[−-]?(?:\.?\d|[¼-¾⅐-⅞])")
_SCALE = re.compile(r"hundred|thousand|[mb]illion|trillion|dozen|bn|\d+/\d+|\d{3}|[¼-¾⅐-⅞]|thirds?|quarters?|fifths?")
_SIGNS = frozenset("minus plus negative $ € £ ¥ ₹ usd eur gbp ± − ~ ≈ < > ≤ ≥".split())  # noqa: SIM905
PERIOD = r"(?:second|minute|hour|day|night|week|fortnight|month|quarter|year|decade)"
_UNIT = re.compile(
    rf"(?:{PERIOD}|degree|point|dollar|cent|euro|pound|ounce|ton(?:ne)?|mile|yard|acre|hectare|gallon|pint|knot|calorie"
    r"|(?:tea|table)spoon|(?:kilo|centi|milli|micro|nano|mega|giga|tera)?(?:met(?:er|re)|lit(?:er|re)|gram|byte|bit|watt"
    r"|volt|joule|second)|kilo|time|sec|min|hr|yr|lb)s?|centur(?:y|ies)|f(?:oo|ee)t|inch(?:es)?|pence|yen|percent|%|‰"
    r"|[°º][cfk]?|celsius|fahrenheit|[ap]\.?m\.?|o'clock|bce?|ad|ce|[kcmµμunpd]?[glms]|[mµμn]?mol|[kmgt]i?b|[kmg]?hz"
    r"|[kmg]?wh?|[km]?[vj]|[km]pa|k?cal|k?da|[fhk]|bp|ft|oz|[mk]ph|rpm|ppm|psi|db|px|iu|[a-zµμ]{1,4}/[a-zµμ]{1,4}\d?"
)
_BEFORE_A_UNIT = frozenset(["square", "cubic", "metric", "nautical", "percentage", "basis", "business", "working"])
_RANGE_WORDS = frozenset(["to", "or", "through", "-", "–", "±", "x", "×", "by", "in"])


@functools.lru_cache(maxsize=1 << 14)
def number_value(word: str) -> str | None:
    """The form in which "twelve" and "12" are the same number. None if the word, in lower case, is not one."""
    if _DIGITS.match(word):
        return word.replace(",", "")
    head, _, rest = word.partition("-")
    return _VALUES.get(word) or (f"{_VALUES[head]}-{rest}" if head in _VALUES else None)


def _at(lower: Sequence[str], i: int) -> str:
    return lower[i] if 0 <= i < len(lower) else ""


def _measure_end(lower: Sequence[str], i: int) -> int:
    """The last word of "2 1/2 million square miles", from its first."""
    while _SCALE.fullmatch(_at(lower, i + 1)):
        i += 1
    while True:
        word, following = _at(lower, i + 1), _at(lower, i + 2)
        if (word, following) == ("per", "cent") or (word in _BEFORE_A_UNIT and _UNIT.fullmatch(following)):
            i += 2
        elif _UNIT.fullmatch(word.rstrip("*_")):
            i += 1
        else:
            return i


def _measures(lower: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each number from its sign to its unit. "One" alone is more often a pronoun."""
    last = -1
    for i, word in enumerate(lower):
        if i > last and number_value(word):
            last = _measure_end(lower, i)
            if last > i or word != "one":
                yield i - (_at(lower, i - 1) in _SIGNS), last


def find_quantities(lower: Sequence[str]) -> list[tuple[int, int]]:
    """The measures, with the two ends of a range as one: "5 to 10 mg", "between 2 °C and 8 °C"."""
    found: list[tuple[int, int]] = []
    for first, last in _measures(lower):
        if found and found[-1][1] == first - 2 and _is_range(lower, found[-1], last):
            first = found.pop()[0]
        found.append((first, last))
    return found


def _is_range(lower: Sequence[str], start: tuple[int, int], last: int) -> bool:
    """A change, such as "from 3 to 5" or "12% to $4 billion", is not one: a side of it can stand alone."""
    before, link = _at(lower, start[0] - 1), _at(lower, start[1] + 1)
    if link == "and":
        return before == "between"
    bare = start[0] == start[1] and _at(lower, start[0])[-1] != "%"
    alike = _at(lower, start[1]).lstrip("0123456789.,") == _at(lower, last).lstrip("0123456789.,")
    if link == "in":
        return bare and len(_at(lower, last)) != 4  # "3 in 10", but not "3 in 2010".
    return link in _RANGE_WORDS and (alike or bare) and not (before in ("from", "by") and alike)
