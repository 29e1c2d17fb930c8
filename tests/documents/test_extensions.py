import pytest

from editcl_hf.documents.editing import edit_document
from editcl_hf.documents.markdown import Markdown

# The fake editor drops "very ". Here VERY marks each that should go, and the others must stay.
CASES = {
    "yaml": "---\ntitle: a very good one\n\nlead: a very good one\n\n---\nA VERY good text.",
    "yaml after a blank line": "---\n\ntitle: a very good one\n\n---\nA VERY good text.",
    "yaml ended by dots": "---\ntitle: a very good one\n...\nA VERY good text.",
    "yaml that is invalid": "---\ntitle: a: {{ very good }}\n\nlead: a very good one\n\n---\nA VERY good text.",
    "yaml holding a rule": "---\nlead: |\n  a\n  ---\n  a very good one\n\n---\nA VERY good text.",
    "toml": "+++\ntitle = 'a very good one'\n\nlead = 'a very good one'\n+++\nA VERY good text.",
    "toml after a blank line": "+++\n\ntitle = 'a very good one'\n+++\nA VERY good text.",
    "prose between rules": "---\n\nA VERY good text.\n\n---\n\nA VERY good end.",
    "prose after one rule": "---\nA VERY good text.",
    "prose between long rules": "-----\nA VERY good text.\n\n-----\n",
    "formula": "$$\na very long sum\n$$ (1)\nA VERY good text.",
    "formula after text": "It is\n$$\na very long sum\n$$\n\nA VERY good text.",
    "formula with a gap": "$$\na very long\n\nand very wide sum\n$$\n\nA VERY good text.",
    "inline maths": "A VERY good $x very y$ and VERY odd $$a very b$$ sum.",
    "prices": "From $5 to a VERY high $10, or a VERY low $3.",
    "dollars before code": "A VERY good $HOME or `$a very b` path.",
    "dollars before a fence": "$$ is an id.\n\n```\necho $$\na very literal line\n```\n",
    "footnotes": "A VERY good text.[^a]\n\n[^a]: A VERY good note.\n\n    Its VERY last part.\n\n        very literal",
    "tasks": "- [x] A VERY good task\n\n[ ] A VERY bare one\n[ ] A VERY late one",
    "admonition": '!!! note "A very good title"\n    A VERY good\n    text.\n\n        a very literal line\n',
    "folded admonition": '??? tip "A very good title"\n\n    === "A very good tab"\n\n    A VERY good text.',
    "container": "::: warning A very good title\nA VERY good text.\n:::\nA VERY good end.",
    "container of code": "::: mermaid\na very long --> arrow\n:::\n\n:::{math}\na very long sum\n:::",
    "container of settings": "::: note.module\n  title: a very good one",
    "alert": "> [!NOTE]\n> A VERY good text.\n\n> [!custom] A very good title\n> and a very good text.",
    "template": "{% if a very b %}\na VERY good text\n{% endif %}",
    "yaml after blank lines": "\n\n---\ntitle: a very good one\n\nlead: a very good one\n\n---\nA VERY good text.",
    "yaml after a byte-order mark": "\ufeff---\ntitle: a very b\n\nlead: a very good one\n\n---\nA VERY good text.",
    "yaml with a template": "---\n\ntitle: a: {{ very good }}\n\nby: a very good one\n\n---\nA VERY good text.",
    "yaml further on": "A VERY good text.\n\n---\nlead: a very good one\n\n---\n\nA VERY good end.",
    "json": '{\n"title": "a very good one",\n\n"lead": "a very good one"\n}\n\nA VERY good text.',
    "imports": "import very from './a very b'\nimport {\n  very as a,\n\n  very as b\n} from 'c'\n\nA VERY good text.",
    "exports": "export function F() {\n  const very = 1\n\n  return very + 1\n}\n\nA VERY good text.",
    "prose like an import": "import duties are VERY high.",
    "expressions": "{/* a very b\n\nand very c */}\n\nA VERY good {a ? very : b} text.\n\n{name} is VERY late.",
    "components": '<Card\n  title="a very good one"\n  n={1}\n/>\n\nA VERY good <B t={a + very + b} /> text.',
    "maths with indices": "A VERY good $x_i + very y$ and VERY odd \\(a + very + b\\) or $ a^2 + very + b $ sum.",
    "tex": "\\begin{align}\na very b\n\nand very c\n\\end{align}\n\n\\[\na very b\n\\]\n\nA VERY good text.",
    "inline templates": "A VERY good {{ a | very | b }} and {% if a very b %} VERY odd <%= a very b %> text.",
    "templates of code": "{% highlight c %}\n\na very literal line\n\n{% endhighlight %}\n\nA VERY good text.",
    "shortcodes of code": "{{< mermaid >}}\n\na very literal line\n\n{{< /mermaid >}}\n\nA VERY good text.",
    "prose between templates": "{% if a very b %}\n\nA VERY good text.\n\n{% endif %}",
    "a template in a fence": "```\n{% raw %}\n```\n\nA VERY good text.\n\n```\n{% endraw %}\n```",
    "quotations": "> A very good\nand very lazy line.\n>\n> - A very good item\n\nA VERY good text.",
    "a quotation in an alert": "> [!TIP]\n> A VERY good text.\n>\n> > A very good saying.",
    "a note set as a quotation": "> **Note:** A VERY good text.\n\nAnd:\n\n> Note the very good text.",
    "docusaurus": ":::tip[A very good title]\n\nA VERY good text.\n\n:::",
    "quarto": '::: {.callout-note title="A very good title"}\nA VERY good text.\n:::',
    "myst": "```{note}\nA VERY good text.\n```\n\n:::{warning}\nA VERY good text.\n:::\n\n```{python}\na very b\n```",
    "table without a header": "| a very good | cell |",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", CASES)
def test_only_prose_is_edited(fake_editor, name, line_end):
    marked = CASES[name].replace("\n", line_end)
    assert edit_document(marked.replace("VERY", "very"), fake_editor)["edited_text"] == marked.replace("VERY ", "")


@pytest.mark.parametrize("text", ["see !!! note", "see ::: note", "see [^1]: A note."])
def test_an_edit_does_not_make_an_extension(fake_editor, text):
    assert edit_document(text, fake_editor)["edited_text"] == text


def test_markup_that_is_nested_too_deeply_ends_with_its_text():
    text = "[" * 21
    assert max(end for _, end in Markdown(text).markup(text)) == len(text)
