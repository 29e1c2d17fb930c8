"""Which parts of a Markdown or plain document are prose, and which parts of that prose are markup."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .extensions import PARSER, parse_blocks

Span = tuple[int, int]

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
# What the parser leaves in a paragraph though it is not prose: a formula straight after text, an unknown kind of
# container or alert, a tab's title, a table without a header, a template's tag.
DIRECTIVE = re.compile(r'^\s*(?:\$\$|:::|!!!|\[!\w+\]|=== "|\||\{[%{<]|:(?:class|name):)', re.MULTILINE)
CHECKBOX = re.compile(r"\[[ xX]\]\s+")  # The plugin for task lists finds only those that open a list's item.
MARKED_WORD = re.compile(r"[*_~\[\]{}|\\]|://|www\.")
LITERAL = ("code_inline", "html_inline", "math_inline", "math_inline_double")
TAG = re.compile(r"<(/?)(\w+)")
# What the parser takes for words: templates' tags, MDX's expressions and components, and TeX's other delimiters.
EMBEDDED = re.compile(
    r"\{\{.{0,500}?\}\}|\{%.{0,500}?%\}|\{#.{0,500}?#\}|<%.{0,500}?%>|\{(?:[^{}]|\{[^{}]*\})*\}"
    r"|<[A-Z][\w.]* (?:[^<>{}]|\{[^{}]*\})*>|\\\(.{0,500}?\\\)|\\\[.{0,500}?\\\]"
    r"|(?<!\S)\$ (?=[^$]*[\\^_=])[^$]* \$(?!\d)"
)
# A quotation that starts so is the writer's own note.
NOTICE = re.compile(r"\W*(?:note|tip|hint|info|important|caution|warning)(?:[*_]*:|[*_]+(?:\s|$))", re.IGNORECASE)


class Markdown:
    def __init__(self, text: str) -> None:
        self.text = text
        self.environment: dict[str, Any] = {}  # the link definitions, which tell a link from words in brackets
        self.tokens = parse_blocks(text, self.environment)

    def passages(self) -> Iterator[list[Span]]:
        """Each paragraph, cut at hard line breaks, as the spans of its lines without their marks and indentation."""
        lines = [line.span() for line in LINE.finditer(self.text)]
        for inline in self._paragraphs():
            if not inline.map or DIRECTIVE.search(inline.content):
                continue
            passage: list[Span] = []
            for (start, end), content in zip(lines[slice(*inline.map)], inline.content.split("\n"), strict=False):
                prose = content.strip().removesuffix("\\").rstrip()
                if box := CHECKBOX.match(prose):
                    prose = prose[box.end() :]
                # The parser reports lines but not columns. It only takes marks off the front, so look from the back.
                found = self.text.rfind(prose, start, end) if prose else -1
                if passage and (box or found < 0):
                    yield passage
                    passage = []
                if found >= 0:
                    passage.append((found, found + len(prose)))
                    if content.endswith(("  ", "\\")):
                        yield passage
                        passage = []
            if passage:
                yield passage

    def _paragraphs(self) -> Iterator[Token]:
        """Those outside block quotations, which are someone else's words."""
        quoted: list[bool] = []
        for number, token in enumerate(self.tokens):
            if token.type == "blockquote_open":
                quoted.append(not any(NOTICE.match(inside.content) for inside in self.tokens[number + 2 : number + 3]))
            elif token.type == "blockquote_close":
                quoted.pop()
            elif token.type == "paragraph_open" and not any(quoted):
                yield self.tokens[number + 1]

    def markup(self, prose: str) -> list[Span]:
        """The links, images, code, maths, HTML elements, entities, and words with marks such as those of emphasis."""
        spans = [word.span() for word in re.finditer(r"\S+", prose) if MARKED_WORD.search(word[0])]
        spans += [found.span() for found in EMBEDDED.finditer(prose)]
        state = StateInline(prose, PARSER, self.environment, [])
        open_tags: dict[str, int] = {}
        while (start := state.pos) < len(prose):
            PARSER.inline.skipToken(state)
            if state.pos > start + 1 and prose[start] in "[!`<&$":
                if tag := TAG.match(prose, start):
                    if tag[1]:
                        start = open_tags.pop(tag[2], start)
                    else:
                        open_tags[tag[2]] = start
                spans.append((start, min(state.pos, len(prose))))  # Deep nesting sends the parser past the end.
                if prose[start] == "$":  # It may be no formula, and end inside code or a link, as in "$A or `$B`".
                    state.pos = start + 1
        return sorted(spans)

    def structure(self, lines: list[str]) -> list[tuple[Any, ...]]:
        """All that these lines would render as but their words, to tell whether an edit made or broke any markup."""
        blocks = PARSER.parse("\n".join(lines), dict(self.environment))
        return [
            (token.type, token.attrs, token.content.split() if token.type in LITERAL else None)
            for block in blocks
            for token in block.children or [block]
            if token.type not in ("text", "softbreak")
        ]


def prose_of(text: str) -> str:
    """A document's paragraphs, unwrapped, one a line."""
    return "\n".join(" ".join(text[start:end] for start, end in spans) for spans in Markdown(text).passages())
