"""The lines of a Markdown file that are in another language: settings, MDX, TeX and templates' blocks."""

import re
from collections.abc import Iterator, Sequence

import yaml

_RULE = re.compile(r"(---|\+\+\+|;;;)[ \t]*")
_KEY = re.compile(r"(?:[a-z_][\w.-]*|\"[^\"]*\") ?[:=](?:\s|$)")
_MODULE = re.compile(
    r"import\s+(?:[\"'{*]|type\s+\{|\w+\s*,\s*[{*]|\w+\s+from\s+[\"'])"
    r"|export\s+(?:[{*]|(?:default|const|let|var|function|async|class)\b)"
)
_EXPRESSION = re.compile(r"\s*(?:\{(?![{%#])|<[A-Z][\w.]*(?:\s*$|\s+\w+=))")
_LITERAL_TAGS = r"raw|verbatim|highlight|codeblock|code|comment|math|katex|mermaid|capture|macro|script"
# What opens a block that can hold blank lines, and what then closes it.
_BLOCKS = [
    (re.compile(rf"\s*\{{%-?\s*({_LITERAL_TAGS})\b"), r"\{%-?\s*end<name>\b"),
    (re.compile(rf"\s*\{{\{{[<%]\s*({_LITERAL_TAGS})\b"), r"\{\{[<%]\s*/\s*<name>\b"),
    (re.compile(r"\s*\\begin\{([\w*]+)\}"), r"\\end\{<name>\}"),
    (re.compile(r"\s*(\\\[)\s*$"), r"\\\]"),
    (re.compile(r"\s*(\{\{)"), r"\}\}"),
    (re.compile(r"\s*(\{%)"), r"%\}"),
    (re.compile(r"\s*(\{#)(?![\w-]+[ }])"), r"#\}"),
    (re.compile(r"\s*(<%)"), r"%>"),
]
_LONGEST_BLOCK = 500  # lines. An opener with no end that near is taken for text.


def foreign_lines(lines: Sequence[str], code: set[int]) -> set[int]:
    """Their numbers, from 0. The lines have no ends, and those in `code` open nothing."""
    found: set[int] = set()
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    for number, line in enumerate(lines):
        if number not in found and number not in code and line.strip():
            apart = number == first or not lines[number - 1].strip() or number - 1 in found
            found.update(range(number, number + max(_lengths(lines, number, apart, number == first), default=0)))
    return found


def _lengths(lines: Sequence[str], number: int, apart: bool, opens_file: bool) -> Iterator[int]:
    """In lines, of each kind of block that starts here. `apart` says that no paragraph is under way."""
    line = lines[number]
    if apart and (rule := _RULE.fullmatch(line)):
        yield _settings(lines[number : number + _LONGEST_BLOCK], rule[1], opens_file)
    elif apart and (_MODULE.match(line) or _EXPRESSION.match(line)):
        yield _code(lines[number : number + _LONGEST_BLOCK])
    for opener, closer in _BLOCKS:
        if opened := opener.match(line):
            closing = re.compile(closer.replace("<name>", re.escape(opened[1])))
            ahead = enumerate(lines[number : number + _LONGEST_BLOCK], 1)
            yield next((count for count, text in ahead if closing.search(text)), 0)


def _settings(lines: Sequence[str], rule: str, opens_file: bool) -> int:
    """Front matter after a blank line or with a template in it, and the later blocks of pandoc and of slides."""
    end = next((number for number, line in enumerate(lines) if number and line.rstrip() in (rule, "...")), 0)
    body = [line for line in lines[1:end] if line.strip() and not line.startswith("#")]
    if not body or not (opens_file or lines[1].strip()):
        return 0
    try:
        mapping = opens_file and isinstance(yaml.compose("\n".join(body), yaml.SafeLoader), yaml.MappingNode)
    except (yaml.YAMLError, RecursionError):
        mapping = False
    return end + 1 if mapping or _KEY.match(body[0]) else 0


def _code(lines: Sequence[str]) -> int:
    """JavaScript runs until its brackets close. It is not parsed, so if they never do, only its first line counts."""
    depth = 0
    for count, line in enumerate(lines, 1):
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if depth <= 0 and (lines[0].lstrip()[0] != "<" or ">" in line):
            # A sentence may well start with a value, as in "{name} has left."
            return 0 if count == 1 and line.lstrip()[0] in "{<" and not line.rstrip().endswith(("}", ">")) else count
    return 1
