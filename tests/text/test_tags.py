import re

import pytest

from editcl_hf.text.changes import Change
from editcl_hf.text.dropping import standings
from editcl_hf.text.permits import permits
from editcl_hf.text.rules import find_rules
from editcl_hf.text.words import split_words

TAG = re.compile(r"</?\w+")


def lone_tags(text):
    waiting = []
    for tag in TAG.findall(text):
        if waiting[-1:] == [tag.replace("/", "")] and "/" in tag:
            waiting.pop()
        else:
            waiting.append(tag)
    return waiting


@pytest.mark.parametrize(
    "text",
    [
        "<p>The council, which had <b>already met</b>, agreed.</p>",
        "It was <i>late and <b>very</b><u>dark out</u> there</i>, so we <em>left at once",
        f'We read <a class="a b" href="http://a.org/{"x" * 90}">the long report</a> twice<br> and left.',
    ],
)
def test_whatever_is_deleted_tags_go_in_pairs(text):
    words = split_words(text)
    rules = find_rules(words)
    spans = [(first, end) for end in range(len(words) + 1) for first in range(end)]
    left = [text[: words[a].start] + text[words[b - 1].end :] for a, b in spans if permits(rules, words, Change(a, b))]
    assert all(lone_tags(rest) == lone_tags(text) for rest in left)
    assert any(len(TAG.findall(rest)) < len(TAG.findall(text)) for rest in left)


def test_a_sentence_is_dropped_only_with_whole_elements():
    sentences = ["The sea was <i>calm.", "The sky was</i> clear.", "The <b>boat</b> held a List<String> of names."]
    assert [one.price is not None for one in standings(sentences, [False] * 3, None)] == [False, False, True]
