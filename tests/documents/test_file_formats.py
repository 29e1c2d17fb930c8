import pytest

from editcl_hf.documents.formats import edit_file, format_of


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("README.MD", "", "markdown"),
        ("a.md", "\\section{On TeX}", "markdown"),
        ("a.docx", "", "word"),
        ("a.en.vtt", "", "subtitles"),
        ("a.txt", "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\nHi.", "subtitles"),
        ("a.txt", "Wait.\n.. and then: nothing.\nUse \\section{} for it.", None),
        ("-", "Write:\n\n```\n\\documentclass{article}\n```\n", None),
        ("-", "<p>The council agreed.</p>", None),
    ],
)
def test_the_format_follows_the_suffix_and_then_the_text(name, text, expected):
    assert format_of(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "called"),
    [
        ("a.rst", "Hi.", "reStructuredText"),
        ("a.TEX", "Hi.", "LaTeX"),
        ("a.doc", "", "Word 97-2003.*save it as .docx"),
        ("a.ass", "", "SubStation Alpha.*convert it to .srt"),
        ("-", "Title\r\n=====\r\n\r\n.. code-block:: c\r\n\r\n   int a;", "reStructuredText"),
        ("a.txt", "% A paper\n\\documentclass{article}", "LaTeX"),
        ("-", "= Title\n:toc:\n\nHi.", "AsciiDoc"),
        ("-", "<!DOCTYPE html>\n<p>Hi.", "HTML"),
        ("a.txt", "{\\rtf1\\ansi Hi.}", "RTF"),
    ],
)
def test_other_formats_are_refused_by_name(trimmer, name, text, called):
    with pytest.raises(ValueError, match=f"this is {called}"):
        edit_file(name, trimmer, data=text.encode())
    assert not trimmer.texts


def test_markdown_is_edited_as_a_document_and_the_file_is_only_read(tmp_path):
    def editor(items, document):
        assert document
        return [{"edited_text": item["text"].replace("very ", ""), "edits": []} for item in items]

    (path := tmp_path / "a.md").write_bytes(saved := "\ufeff# Café\r\n\r\nA very\tbig very old\r\nboat.".encode())
    edited = edit_file(path, editor)
    assert edited.data == saved.replace(b"very ", b"") and path.read_bytes() == saved
    assert edited.prose == ("A very\tbig very old boat.", "A very\tbig old boat.")


def test_what_a_format_cannot_take_is_refused(trimmer):
    with pytest.raises(ValueError, match="is for subtitles"):
        edit_file("a.md", trimmer, data=b"Hi.", max_cps=20)
    with pytest.raises(ValueError, match="not a text file"):
        edit_file("a.srt", trimmer, data=b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
