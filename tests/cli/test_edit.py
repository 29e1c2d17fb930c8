import io
import json
import os
import sys
from pathlib import Path

import pytest

from editcl_hf.cli import input_kinds, streaming

pytestmark = pytest.mark.usefixtures("fake_editor")


def pipe(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_arguments_and_options(editcl, fake_editor):
    run = editcl(
        *("edit", "A very old cat.", "--mode", "simplify", "A very big dog.", "--ratio", "0.7", "--grade", "5"),
        *("--protect", "very big", "--control", "tone=a=b", "--max-iterations", "2", "--batch-size", "8"),
        *("--min-score", "0"),
    )
    assert (run.status, run.out, run.err) == (
        0,
        "A old cat.\nA very big dog.\n",
        "1 edit; words 8 -> 7; grade 2 -> 2\n",
    )
    assert fake_editor.calls[-1][1] == {
        **{"mode": "simplify", "ratio": 0.7, "grade": 5, "protect": ["very big"], "controls": {"tone": "a=b"}},
        **{"max_iterations": 2, "batch_size": 8, "min_score": 0, "progress": False},
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_line_keeps_its_end(editcl, encoding):
    Path("in.txt").write_bytes("Zoë is very tall.\r\n\n \t\nvery\x0cold\ra very late".encode(encoding))
    assert editcl("edit", "--input", "in.txt").out == "Zoë is tall.\r\n\n \t\nvery\x0cold\ra late"


@pytest.mark.parametrize("argv", [["--input", "-"], []])
def test_standard_input_as_json_lines(editcl, monkeypatch, argv):
    pipe(monkeypatch, "a very b\n\n東京\u2028🦉".encode())
    results = list(map(json.loads, editcl("edit", "--format", "jsonl", *argv).out.splitlines()))
    assert [result["edited_text"] for result in results] == ["a b", "", "東京\u2028🦉"]
    assert results[0]["edits"] == [{"op": "delete", "start": 2, "end": 7, "text": "", "score": 0.5}]


def test_results_flow_before_the_input_is_read(editcl, monkeypatch):
    pipe(monkeypatch, b"a very long line of text\n" * 5000)
    positions = []
    monkeypatch.setattr(
        input_kinds, "write_results", lambda _, texts, __: positions.extend(sys.stdin.buffer.tell() for _ in texts)
    )
    editcl("edit")
    assert len(positions) == 5000
    assert max(position - 25 * line for line, position in enumerate(positions)) < 32_000


def test_long_texts_make_short_chunks_with_their_own_progress(editcl, fake_editor):
    long = "a" * streaming.CHUNK_CHARACTERS
    editcl("edit", "a", long + "a", long, "a", "a")
    assert [(len(items), options["progress"]) for items, options in fake_editor.calls[1:]] == [
        (2, True),
        (2, False),
        (1, False),
    ]


def test_table_keeps_its_other_columns(editcl):
    Path("in.csv").write_text('id;My Text;edited_text\n007;"a very long;\ncell";NA\n8;;x\n')
    assert editcl("edit", "--input", "in.csv", "--column", "my text", "--output", "in.csv").status == 0
    expected = 'id;My Text;edited_text;edited_text_2\n007;"a very long;\ncell";NA;"a long;\ncell"\n8;;x;\n'
    assert Path("in.csv").read_text() == expected


def test_drafts(editcl):
    Path("in.jsonl").write_text('{"src": "sehr alt", "mt": "very old"}\n{"src": "very new", "mt": null}\n')
    argv = "edit", "--input", "in.jsonl", "--column", "src", "--draft-column", "mt"
    assert editcl(*argv, "--format", "diff").out == "[-very -]old\n[-very -]new\n"
    assert json.loads(editcl(*argv, "--format", "jsonl").out.splitlines()[0])["mt"] == "very old"
    editcl(*argv, "--output", "out.tsv")
    assert Path("out.tsv").read_text() == "src\tmt\tedited_text\nsehr alt\tvery old\told\nvery new\t\tnew\n"


def test_output_may_be_the_input_through_a_link(editcl):
    Path("in.txt").write_text("a very b\n" * 1000)
    os.chmod("in.txt", 0o640)
    os.symlink("in.txt", "link.txt")
    assert editcl("edit", "--input", "in.txt", "--output", "link.txt").out == ""
    assert Path("in.txt").read_text() == "a b\n" * 1000
    assert os.stat("in.txt").st_mode & 0o777 == 0o640
    assert os.path.islink("link.txt")


@pytest.mark.parametrize("output", ["in.txt", "new.txt"])
def test_failure_leaves_no_half_file(editcl, output):
    Path("in.txt").write_text(text := "a very b\n" * 1000 + "FAIL\n")
    assert editcl("edit", "--input", "in.txt", "--output", output).status == 1
    assert (os.listdir(), Path("in.txt").read_text()) == (["in.txt"], text)


def test_a_pipe_is_written_to_and_not_replaced(editcl):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        editcl("edit", "a very b", "--output", "pipe")
        assert reader.read() == "a b\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--input empty.txt --ratio 3 --format html", "ratio must be"),
        ("text --ratio half", "invalid float value: 'half'"),
        ("text --colour", "unrecognized arguments: --colour"),
        ("text --format pdf", "invalid choice: 'pdf'"),
        ("text --control tone", "NAME=VALUE"),
        ("text --input empty.txt", "either TEXT or --input"),
        ("caf\udce9", "not valid UTF-8"),
        ("--input missing.txt", "missing.txt: no such file"),
        ("--input .", "folder, not a file"),
        ("--input image.png", "not a text file"),
        ("--input long.txt", "long.txt, line 2: a line can have at most 20 characters"),
        ("--input long.txt --document", "at most 20 characters"),
        ("--input table.json --column body", "no column 'body'"),
        ("--input table.json --column text --output out.csv", "row 1: 'text' should hold text, not a list"),
        ("--input table.json --draft-column text", "goes with --column"),
        ("text --output missing/out.txt", "folder does not exist"),
        ("text --output .", "folder, not a file"),
    ],
)
def test_a_mistake_gets_one_line(editcl, monkeypatch, argv, message):
    monkeypatch.setattr(input_kinds, "MAX_CHARACTERS", 20)
    monkeypatch.setattr("editcl_hf.documents.formats.MAX_CHARACTERS", 20)
    Path("empty.txt").touch()
    Path("image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    Path("long.txt").write_text("a" * 20 + "\r\n" + "a" * 21)
    Path("table.json").write_text('[{"text": ["a"]}]')
    run = editcl("edit", *argv.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err
