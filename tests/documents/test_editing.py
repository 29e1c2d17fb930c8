import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf import apply_edits
from editcl_hf.documents.editing import edit_document
from editcl_hf.text.selection import Goal

# The fake editor drops "very " and "see ". Here VERY marks each that should go, and the others must stay.
MARKDOWN = """\
---
title: a very good title
---
# A very good heading #

A very good underlined heading
===

A VERY good [very fine link](http://a.org "a very good title"), ![a very big image](a.png), a [very short] one,
`a very literal span`, <kbd>a very big key</kbd> &amp; **a VERY bold** and *very light* VERY last word.\\
A VERY hard break.

> [!NOTE]
> A VERY quoted line
lazily VERY continued.
>
> 1. A VERY nested item,
>    VERY wrapped.

- [ ] A VERY urgent task
-\tA VERY tabbed one

```text
a very fenced block
```

    a very indented block

a very wide | table
--- | ---
a very small | cell

<div>
a very raw block
</div>

$$
a very long formula
$$

[very short]: http://b.org "a very good title"
"""


def edited(text, *changes):
    """Apply (old, new) changes, and optionally a move number, to the only passage of a document."""

    def edit(items):
        for item in items:
            edits = []
            for old, new, *move in changes:
                start = item["text"].index(old) if old else len(item["text"])
                edits.append({"start": start, "end": start + len(old), "text": new, "score": 0.5})
                edits[-1].update(zip(["move"], move, strict=False))
            yield {"edits": edits, "iterations": 2}

    return edit_document(text, edit, protect=["2.5 mg"])


@pytest.mark.parametrize("as_one", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_prose_is_edited(fake_editor, line_end, as_one):
    marked = MARKDOWN.replace("\n", line_end)
    text = marked.replace("VERY", "very")
    result = edit_document(text, fake_editor, as_one=as_one)
    assert result["edited_text"] == marked.replace("VERY ", "")
    assert [(edit["start"], edit["end"]) for edit in result["edits"]] == [
        m.span() for m in re.finditer("VERY ", marked)
    ]


def test_paragraphs_are_unwrapped_up_to_hard_breaks(fake_editor):
    edit_document("- One\n  sentence.  \n  Two\n\n[^1]: A short\n  note.\n[^2]: And more.", fake_editor)
    assert [item["text"] for item in fake_editor.calls[0][0]] == ["One sentence.", "Two", "A short note.", "And more."]


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("- the old\n  grey cat sat", ("old grey ", ""), "- the\n  cat sat"),
        ("the old\ngrey cat sat", (" old grey", ""), "the\ncat sat"),
        ("a cat, old and\ngrey. It sat", (", old and grey", ""), "a cat.\nIt sat"),
        ("it sat down\nto rest.", (" down to rest", ""), "it\nsat."),
        ("one two\nthree\nfour five", ("three ", ""), "one two\nfour\nfive"),
        ("it sat and\nthen slept", (" and then", ". It"), "it sat.\nIt slept"),
        ("she gave 2.5 mg\nat noon.", (" at noon", ""), "she gave\n2.5 mg."),
    ],
)
def test_a_swallowed_line_end_takes_the_nearest_space(text, change, expected):
    assert edited(text, change)["edited_text"] == expected


def test_a_deletion_across_lines_is_reported_around_the_line_end():
    assert edited("the old\n  grey cat", ("old grey ", ""))["edits"] == [
        {"op": "delete", "start": 3, "end": 7, "text": "", "score": 0.5},
        {"op": "delete", "start": 10, "end": 15, "text": "", "score": 0.5},
    ]


@pytest.mark.parametrize(
    ("text", "change"),
    [("In 1984. Then more", ("In ", "")), ("one\nso - two", ("so ", "")), ("one\ntwo\nthree", ("two ", ""))],
)
def test_edits_that_would_change_the_layout_are_dropped(text, change):
    assert edited(text, change) == {"edited_text": text, "iterations": 0, "edits": [], "fits": True}


@pytest.mark.parametrize("as_one", [False, True])
@pytest.mark.parametrize(("characters", "fits"), [(18, True), (17, False)])
def test_fits_is_of_the_prose_as_it_ends_up(fake_editor, characters, fits, as_one):
    def goal_for(prose):
        assert prose == "a very b\nsee 1984. Then"
        return Goal(characters)

    result = edit_document("# Title\n\n- a very\n  b\n\nsee 1984. Then\n", fake_editor, (), goal_for, as_one)
    assert (result["edited_text"], result["fits"]) == ("# Title\n\n- a\n  b\n\nsee 1984. Then\n", fits)


def test_moves_are_numbered_through_the_document():
    result = edited("now we go\n\nnow you go", ("now ", "", 1), ("", " now", 1))
    assert result["edited_text"] == "we go now\n\nyou go now"
    assert [(edit["op"], edit["move"]) for edit in result["edits"]] == [
        ("delete", 1),
        ("insert", 1),
        ("delete", 2),
        ("insert", 2),
    ]


@given(
    st.lists(
        st.lists(st.sampled_from(["a", "bb", "cc,"]), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=5
    ),
    st.sampled_from(["\n", "\r\n  ", " \n"]),
    st.data(),
)
def test_any_edits_keep_every_line_and_lose_no_word(lines, line_end, data):
    prose = " ".join(lines)
    offsets = sorted(data.draw(st.lists(st.integers(0, len(prose)), max_size=8)))
    edits = [
        {"start": start, "end": end, "text": data.draw(st.sampled_from(["", "x", " y", "z z "])), "score": 0.5}
        for start, end in zip(offsets[::2], offsets[1::2], strict=False)
    ]
    text, words = line_end.join(lines), apply_edits(prose, edits).split()
    result = edit_document(text, lambda _: [{"edits": edits, "iterations": 1}])
    if len(words) < len(lines) or "  " in apply_edits(prose, edits) and not result["edits"]:
        assert result["edited_text"] == text
    else:
        assert result["edited_text"].split() == words
        assert len([line for line in result["edited_text"].split(line_end) if line.strip()]) == len(lines)
    offsets = [edit[side] for edit in result["edits"] for side in ("start", "end")]
    assert offsets == sorted(offsets)
