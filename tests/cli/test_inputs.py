"""A file is read as its suffix says, or is refused before the model is loaded."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

MARKDOWN = "# A very big title\n\nIt is very late.\n"
FILES = {
    "a.txt": "It is very late.\n",
    "a.md": MARKDOWN,
    "a.csv": "id,body\n1,It is very late.\n",
    "rows.txt": '{"id": 1, "body": "It is very late."}\n',
    "a.tex": "It is very late.\n",
    "paper": "\\documentclass{article}\nIt is very late.\n",
    "a.rst": "It is very late.\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nIt is very late.\n",
    "a.docx": "",
}


@pytest.fixture
def files(editcl):
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--input a.csv", "the columns 'id', 'body'; name one with --column"),
        ("--input a.csv --document", "the columns 'id', 'body'"),
        ("--input rows.txt", "the columns 'id', 'body'"),
        ("--input a.tex --document", "this is LaTeX"),
        ("--input paper", "this is LaTeX"),
        ("--in-place a.txt a.rst", "a.rst: this is reStructuredText"),
        ("--in-place a.txt missing.md", "missing.md: no such file"),
        ("--input a.txt a.md", "several files go with --in-place"),
        ("--input a.txt --max-cps 20", "--max-cps is for subtitles"),
        ("--input a.srt --max-cps nan", "a number above 0"),
        ("--input a.srt --output b.vtt", "subtitles keep their format"),
        ("--input a.docx", "--output reviewed.docx"),
        ("--input a.docx --output b.txt", "--output reviewed.docx"),
        ("--input a.docx --output a.docx --format diff", "only a Word document"),
        ("--input a.md --output b.docx", "only a Word document"),
        ("--input a.md --author Ana", "--author is for"),
        ("--format patch a.docx", "a patch is for text files"),
        ("--format patch a.txt --output a.txt", "would overwrite"),
        (f"--format patch {__file__} --lines", "within the current folder"),
        ("--input a.md --protect-file a.txt --output a.txt", "would overwrite"),
        ("--check a.txt --in-place", "--check changes no file"),
        ("--in-place a.txt --format diff", "--in-place takes no"),
        ("--in-place -", "need a file, not a pipe"),
        ("--input a.md --lines --document", "--lines goes with neither"),
        ("text --max-chars 0", "a whole number of 1 or more"),
        ("text --max-tokens 5", "--count-with"),
        ("text --drop-sentences", "--drop-sentences needs"),
        ("text --max-words 5 --query ferry", "--query goes with"),
        ("text --protect-pattern (", "'(' is not a regular expression"),
        ("text --protect-file a.csv", "this has 2 columns"),
        ("text --protect-file missing", "missing: no such file"),
    ],
)
def test_a_refusal_comes_first_and_changes_nothing(editcl, files, monkeypatch, argv, message):
    monkeypatch.setattr("editcl_hf.cli.edit.load_quickest", None)
    run = editcl("edit", *argv.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err
    assert {name: Path(name).read_text() for name in os.listdir()} == FILES


@pytest.mark.parametrize("name", ["a.md", "a.csv", "rows.txt", "a.tex", "a.srt"])
def test_any_file_can_be_read_as_plain_lines(editcl, files, fake_editor, name):
    assert editcl("edit", "--input", name, "--lines").out == FILES[name].replace("very ", "")


@pytest.mark.parametrize("argv", [["--input", "a.md"], ["--document"], ["--document", MARKDOWN[:-1]]])
def test_markdown_is_known_by_its_suffix_or_by_the_flag(editcl, files, scored_editor, monkeypatch, argv):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(MARKDOWN.encode())))
    assert editcl("edit", *argv).out == MARKDOWN.replace("very late", "late")


def test_a_pipe_is_known_by_its_content(editcl, files, scored_editor, monkeypatch):
    runs = {}
    for name in ("a.srt", "a.csv", "paper"):
        with open(name) as file:
            monkeypatch.setattr(sys, "stdin", file)
            runs[name] = editcl("edit", "--max-chars", "12")
    assert (runs["a.srt"].status, runs["a.srt"].out) == (0, FILES["a.srt"].replace("very ", ""))
    assert "this is a table" in runs["a.csv"].err and "this is LaTeX" in runs["paper"].err


@pytest.mark.parametrize("argv", ["--input a.txt", "--input a.txt --output /dev/stdout", "--input -"])
def test_a_file_is_not_appended_to_itself(editcl, files, fake_editor, argv):
    with open("a.txt") as reader, open("a.txt", "a") as writer, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", reader)
        patch.setattr(sys, "stdout", writer)
        run = editcl("edit", *argv.split())
    assert run.status == 1 and "is also standard output" in run.err
    assert Path("a.txt").read_text() == FILES["a.txt"]


def test_dev_stdin_loses_nothing_to_the_look_at_its_start(editcl, fake_editor, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"It is very late.\n"))))
    assert editcl("edit", "--input", "/dev/stdin").out == "It is late.\n"


def test_a_glossary_may_come_from_a_spreadsheet(editcl, fake_editor):
    Path("terms.csv").write_text('very\xa0old\n"very big, very ""fat"""\nour very own Zoe\u0308\'s\n', "utf-8-sig")
    text = 'A very old, very big, very "fat" cat. Our very own Zoë’s is very thin.'
    assert editcl("edit", text, "--protect-file", "terms.csv").out == text.replace("very thin.", "thin.\n")


def test_in_place_leaves_a_clean_file_untouched_and_mixed_encodings_as_they_are(editcl, fake_editor):
    Path("clean.txt").write_text("Hi.\n")
    Path("mixed.txt").write_bytes(mixed := "Zoë is very tall.\n".encode() + b"\x81Caf\xe9 is very old.\n")
    before = os.stat("clean.txt").st_ino
    assert editcl("edit", "--in-place", "--input", "clean.txt", "mixed.txt").status == 0
    assert (os.stat("clean.txt").st_ino, sorted(os.listdir())) == (before, ["clean.txt", "mixed.txt"])
    assert Path("mixed.txt").read_bytes() == mixed.replace(b"very ", b"")


def test_word_gets_tracked_changes_by_the_author(editcl, scored_editor):
    subprocess.run(["pandoc", "--output", "report.docx"], input=MARKDOWN, text=True, check=True)
    assert editcl("edit", "--check", "report.docx").out.startswith("report.docx:2:")
    run = editcl("edit", "--input", "report.docx", "--output", "reviewed.docx", "--author", "Ana")
    assert run.status == 0 and run.err.startswith("1 edit;")
    with zipfile.ZipFile("reviewed.docx") as package:
        assert 'w:author="Ana"' in package.read("word/document.xml").decode()
    for choice, expected in (("reject", MARKDOWN), ("accept", MARKDOWN.replace("very late", "late"))):
        command = ["pandoc", "reviewed.docx", "--to", "commonmark", f"--track-changes={choice}"]
        assert subprocess.check_output(command, text=True) == expected
