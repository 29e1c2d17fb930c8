"""Parsers for Markdown with its common extensions, which CommonMark alone would take for prose."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from .foreign import foreign_lines

# The `:::` blocks that hold prose. Others hold diagrams, code or settings.
ADMONITION = re.compile(
    r"\s*(?:\{\s*\.?)?(?:callout-)?(?:note|tip|hint|info|important|attention|caution|warning|danger|details|error"
    r"|success|example|question|seealso|admonition)(?![\w.-])",
    re.IGNORECASE,
)
# What the plugin cannot delimit: TOML, and YAML with an indented `---` in a value.
ODD_FRONT_MATTER = re.compile(
    r"\A(?:\+\+\+[ \t]*\r?\n.*?^\+\+\+|---[ \t]*\r?\n(?=\S)(?>(?:(?!^---).)*?^ +---).*?^(?:---|\.\.\.))[ \t]*\r?$",
    re.DOTALL | re.MULTILINE,
)


def _parser() -> MarkdownIt:
    return (
        MarkdownIt("commonmark", {"alerts": True})
        .enable(["table", "strikethrough"])
        .use(admon_plugin)
        .use(container_plugin, "admonition", validate=lambda name, _: bool(ADMONITION.match(name)))
        .use(footnote_plugin, inline=False, move_to_end=False)
        # So that a price, or a shell's `$$`, opens no formula.
        .use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False, double_inline=True)
    )


PARSER = _parser()
_BLOCKS = _parser().disable("inline")
_BLOCKS_WITH_FRONT_MATTER = _parser().disable("inline").use(front_matter_plugin)


def parse_blocks(text: str, environment: dict[str, Any]) -> list[Token]:
    """A whole document's blocks. Its link and footnote definitions go into `environment`."""
    text = ODD_FRONT_MATTER.sub(lambda matter: re.sub(r"[^\r\n]", " ", matter[0]), text.removeprefix("\ufeff"))
    first: dict[str, Any] = {}
    tokens = _parse(text, first)
    lines = re.split(r"\r\n|\r|\n", text)
    code: set[int] = set()
    rewritten = list(lines)
    for token in tokens:
        if token.type in ("fence", "code_block", "front_matter") and token.map:
            code.update(range(*token.map))
            if token.type == "fence" and token.info.startswith("{") and ADMONITION.match(token.info):
                for number in (token.map[0], token.map[1] - 1):  # MyST's admonition, which may as well have colons
                    rewritten[number] = lines[number].replace(token.markup, ":" * len(token.markup), 1)
    for number in foreign_lines(lines, code):
        # Each becomes a rule, which ends a paragraph and starts nothing, in whatever list or admonition it is.
        if line := lines[number].lstrip():
            rewritten[number] = lines[number].removesuffix(line) + "___"
    if rewritten != lines:
        return _parse("\n".join(rewritten), environment)
    environment |= first
    return tokens


def _parse(text: str, environment: dict[str, Any]) -> list[Token]:
    if re.match(r"---[ \t]*[\r\n]", text):
        tokens = _BLOCKS_WITH_FRONT_MATTER.parse(text, environment)
        if tokens[0].type != "front_matter" or _holds_settings(tokens[0].content):
            return tokens
    return _BLOCKS.parse(text, environment)


def _holds_settings(matter: str) -> bool:
    """The plugin also takes prose between two rules for front matter. That starts with a blank line, and is no YAML."""
    try:
        return not matter[:1].isspace() or isinstance(yaml.compose(matter, yaml.SafeLoader), yaml.MappingNode)
    except (yaml.YAMLError, RecursionError):
        return False
