"""What `editcl edit` tells the user: limits that were missed, findings, warnings and the closing line."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.usefixtures("scored_editor")

CUES = "".join(
    f"{number}\n00:00:0{number},000 --> 00:00:0{number + 1},000\n{text}\n\n"
    for number, text in enumerate(["It is very late.", "We are really here now.", "Nothing in this cue can go."], 1)
)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("--max-chars 16", "25 characters, and room for 16"), ("--max-words 4", "5 words, and room for 4")],
)
def test_texts_that_do_not_fit_are_written_and_named(editcl, limit, cause):
    Path("a.txt").write_text("It is very late.\nThe very old cat sat.\nNothing here can very well go.\n")
    run = editcl("edit", "--input", "a.txt", "--output", "a.txt", *limit.split())
    assert Path("a.txt").read_text() == "It is very late.\nThe old cat sat.\nNothing here can well go.\n"
    named, closing = run.err.splitlines()
    assert (run.status, named) == (3, f"a.txt:3: does not fit: {cause}")
    assert re.fullmatch(r"2 edits; words 15 -> 13; grade \d+ -> \d+; 1 text over the limit", closing)


def test_a_missed_ratio_is_no_failure(editcl):
    assert editcl("edit", "It is late.", "--ratio", "0.1").status == 0


def test_a_cell_is_named_by_its_line(editcl):
    Path("a.csv").write_text('id,text\n1,"It\nis."\n' + "2,Hi.\n" * 300 + "3,Nothing can go.\n")
    run = editcl("edit", "--input", "a.csv", "--column", "text", "--max-words", "2")
    assert (run.status, run.err.splitlines()[:-1]) == (3, ["a.csv:304: does not fit: 3 words, and room for 2"])


def test_tokens_are_counted_with_the_named_tokenizer(editcl, tokenizer):
    tokenizer.save_pretrained("counter")
    room = len(tokenizer.tokenize("The old cat sat."))
    argv = "edit", "The very old cat sat.", "--count-with", "counter", "--max-tokens"
    assert editcl(*argv, room).out == "The old cat sat.\n"
    assert "TEXT:1: does not fit: no safe edits reach 2 tokens" in editcl(*argv, 2).err


@pytest.mark.parametrize(
    ("query", "kept"), [("ferry", "The ferry left at noon."), ("bread", "Our bread was all gone.")]
)
def test_a_query_says_which_sentence_stays(editcl, query, kept):
    text = "The ferry left at noon. Our bread was all gone."
    run = editcl("edit", text, "--max-words", "5", "--drop-sentences", "--query", query)
    assert (run.status, run.out.strip()) == (0, kept)


def test_cues_that_fit_stay_and_those_that_cannot_are_listed(editcl):
    Path("a.srt").write_text(CUES)
    run = editcl("edit", "--input", "a.srt", "--max-cps", "20")
    assert (run.status, run.out) == (3, CUES.replace("really ", ""))
    assert run.err.splitlines()[:-1] == ["a.srt:10: does not fit: cue 3 has 27 characters, and room for 20"]


def test_check_points_at_each_edit_and_changes_nothing(editcl):
    files = {
        "a.md": "# A very big title\r\n\r\nThe cat sat and\r\nit was very late.\r\n",
        "b.txt": "Hi.\nZoë really ran.\n",
        "clean.txt": "Hi.\n",
    }
    for name, text in files.items():
        Path(name).write_bytes(text.encode())
    run = editcl("edit", "--check", *files)
    assert run.status == 4 and run.err.startswith("2 edits to make; words 13 -> 11;")
    found = re.findall(r'^(.+):(\d+):(\d+): trim (".+") \(\d\.\d\d\)$', run.out, re.MULTILINE)
    assert [(name, line, json.loads(old).strip()) for name, line, _, old in found] == [
        ("a.md", "4", "very"),
        ("b.txt", "2", "really"),
    ]
    for name, line, column, old in found:
        assert files[name].splitlines()[int(line) - 1][int(column) - 1 :].startswith(json.loads(old))
    assert {name: Path(name).read_bytes().decode() for name in os.listdir()} == files
    clean = editcl("edit", "--check", "clean.txt")
    assert (clean.status, clean.out) == (0, "")


def test_the_hook_checks_the_files_that_it_is_given(editcl):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    Path("a.md").write_text("We subsequently left.\n")
    run = editcl(*shlex.split(hook["entry"])[1:], "--mode", "simplify", "a.md")
    assert re.search(hook["files"], "a.md")
    assert (run.status, run.out) == (4, 'a.md:1:4: swap "subsequently" -> "later" (0.98)\n')


def test_suggestions_go_beside_the_text(editcl):
    run = editcl("edit", "The very old cat sat.", "--suggest")
    assert run.out == "The old cat sat.\n"
    assert re.match(r'TEXT:1:\d+: maybe \w+ " ?old ?" \(0\.65\)\n1 edit; 1 suggestion;', run.err)
    run = editcl("edit", "The very old cat sat.", "--suggest", "--format", "jsonl")
    assert (len(json.loads(run.out)["suggestions"]), run.err.count("\n")) == (1, 1)


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_patterns_and_glossaries_protect_and_only_typed_terms_are_missed(editcl, name):
    Path(name).write_text(text := "It is very late.\n\nIt is really 42.\n\nIt is very cold.\n")
    Path("terms").write_bytes("very late \r\n\r\nabsent\r\n".encode("utf-16"))
    argv = "--protect-file terms --protect-pattern really.\\d+ --protect-pattern z* --protect Cold --protect It".split()  # noqa: SIM905
    run = editcl("edit", "--input", name, *argv)
    assert (run.status, run.out) == (0, text.replace("very cold", "cold"))
    assert re.findall(r"warning: (\S+ \S+)", run.err) == ["--protect 'Cold'", "--protect-pattern 'z*'"]


def test_a_phrase_is_found_across_a_documents_lines(editcl):
    Path("a.md").write_bytes(text := b"The cat was very\r\nbig and fat.\r\n\r\n    very literal\r\n")
    run = editcl("edit", "--input", "a.md", "--protect", "very big")
    assert run.out == text.decode() and run.err.startswith("0 edits; words 7 -> 7;")
