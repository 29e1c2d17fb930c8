import re
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.text.marks import Mark, allows, read_marks, write_marks


def markings(plain):
    swap = st.builds("{{{}|{}}}".format, plain, plain)

    def nest(inner):
        parts = st.lists(inner, min_size=1, max_size=3).map("".join)
        return parts | parts.map("[{}]".format) | parts.map("<{}>".format)

    return st.lists(st.recursive(plain | swap, nest, max_leaves=3), max_size=3).map("".join)


SIGNS = st.lists(st.sampled_from(["a", " ", "é\n", *(f"\\{sign}" for sign in "\\[]<>{}|")]), max_size=3).map("".join)
WORDS = st.lists(st.sampled_from(["x ", "y ", "z, "]), min_size=1, max_size=2).map("".join)


def test_marks_nest_and_have_the_sentences_offsets():
    assert read_marks(r"A <[very] {large|big}> \[cat\].") == (
        "A very large [cat].",
        [Mark("trim", 2, 6), Mark("swap", 7, 12, "big"), Mark("cut", 2, 12)],
    )


@given(markings(SIGNS))
def test_what_is_read_can_be_written_and_read_again(marked):
    read = read_marks(marked)
    assert read_marks(write_marks(*read)) == read


@given(markings(WORDS))
def test_writing_gives_back_the_marking(marked):
    assert write_marks(*read_marks(marked)) == marked


@given(st.text("a \\[]<>{}|\n"))
def test_any_sentence_can_be_written(source):
    assert read_marks(write_marks(source, [])) == (source, [])


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("a [b", r"'\[' is never closed"),
        ("a b>", "'>' at character 4"),
        ("[a <b] c>", "']' at character 6"),
        ("a {b} c", "'{' at character 3"),
        ("{a [b]|c}", "'{' at character 1"),
    ],
)
def test_a_broken_marking_is_refused_with_its_place(marked, message):
    with pytest.raises(ValueError, match=message):
        read_marks(marked)


def every_output(source, marks):
    for count in range(len(marks) + 1):
        for chosen in combinations(sorted(marks, key=lambda mark: mark.start), count):
            if all(left.end <= right.start for left, right in pairwise(chosen)):
                text = source
                for mark in reversed(chosen):
                    text = text[: mark.start] + mark.text + text[mark.end :]
                yield tuple(re.findall(r"\w+", text))


@given(markings(WORDS), st.lists(st.lists(st.sampled_from("xyz"), max_size=5).map(tuple), max_size=5))
def test_allows_agrees_with_trying_every_choice(marked, others):
    source, marks = read_marks(marked)
    outputs = set(every_output(source, marks))
    near = {words[:at] + words[at + 1 :] for words in sorted(outputs)[:10] for at in range(len(words))}
    for words in {*outputs, *near, *others}:
        assert allows(source, marks, " ".join(words)) == (words in outputs)


@pytest.mark.parametrize(
    ("marked", "output", "expected"),
    [
        ("[Well,] it is a [big] egg.", "It is an egg", True),
        ("It is [very old].", "It is old.", False),
        ("It is {|so }old.", "It is so old.", True),
        ("The cat[s] sat [down].", "The cats sat down.", True),
        ("The cat[s] sat [down].", "The cats sat.", True),
    ],
)
def test_allows(marked, output, expected):
    assert allows(*read_marks(marked), output) == expected
