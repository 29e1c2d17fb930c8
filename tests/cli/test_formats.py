import io
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editcl_hf.cli.formats import Edited, as_diff, as_html, write_results

TEXT = "Today a very big dog ran"
RESULT = {
    "edits": [
        {"op": "delete", "start": 0, "end": 6, "text": "", "move": 1},
        {"op": "replace", "start": 8, "end": 16, "text": "huge"},
        {"op": "insert", "start": 24, "end": 24, "text": " today", "move": 1},
    ]
}


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def written(stream, format, text=TEXT, result=RESULT):
    write_results(stream, [Edited(text, result)], format)
    return stream.getvalue().decode()


def test_diff_is_readable_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert written(Terminal(), "diff") == "[1>Today >]a [-very big-]{+huge+} dog ran{1> today>}\n"


@pytest.mark.parametrize("stream", [Terminal, io.BytesIO])
def test_only_a_terminal_gets_colour(monkeypatch, stream):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert ("\x1b[31m[-very big-]\x1b[0m\x1b[32m{+huge+}\x1b[0m" in written(stream(), "diff")) == (stream is Terminal)


def test_diff_shows_control_characters():
    result = {"edits": [{"start": 0, "end": 1, "text": "\x9b"}]}
    assert as_diff("\x07\x1b[2J\ra\u202e\té\r\n", result) == "[-\\x07-]{+\\x9b+}\\x1b[2J\\ra\\u202e\té\r\n"


def test_page_marks_edits_and_moves():
    page = written(io.BytesIO(), "html")
    assert page.startswith("<!DOCTYPE html>") and page.endswith("</html>\n")
    assert '<del data-move="1" title="move 1">Today </del>a <del>very big</del><ins>huge</ins> dog ran<ins data' in page


@given(st.lists(st.sampled_from(["<script>", "</p>", "<!--", "&lt;", '"', "a", "<"]), min_size=1).map("".join))
def test_text_stays_text_in_a_page(text):
    parser, tags, data = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), data.append
    parser.feed(as_html(text * 2, {"edits": [{"start": 0, "end": len(text), "text": text}]}))
    assert (tags, "".join(data)) == (["p", "del", "ins"], text * 3)
