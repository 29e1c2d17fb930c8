import json
import subprocess
import sys
from pathlib import Path

import pytest

from editcl_hf.metrics.sheets import rubric


@pytest.fixture(autouse=True)
def files(editcl, fake_editor):
    Path("sources.txt").write_text("a very old cat\nit rains\nwe see dogs\n")
    Path("old.txt").write_text("a cat\nit rains\nwe dogs\n")
    Path("new.txt").write_text("a very cat\nit rains\nwe see pups\n")


def answer(name, marks):
    key = json.loads(Path(f"{name}.key").read_text())
    lines = [f"{i} {''.join(marks.get(text, 'k') for text in e['shown'])}\n" for i, e in enumerate(key) if e["shown"]]
    Path(f"{name}.marks").write_text("".join(lines))


def test_a_model_is_judged_beside_controls(editcl):
    run = editcl("evaluate", "--data", "sources.txt", "--write-sheet", "s", "--against", "old.txt", "new.txt")
    assert run.status == 0 and "but not s.key" in run.err
    shown = sorted(line.split(maxsplit=1)[1] for line in Path("s.txt").read_text().splitlines())
    assert shown == ["a cat", "a old cat", "a very cat", "a very old cat", "we dogs", "we see dogs", "we see pups"]
    assert Path("s.rubric.md").read_text() == rubric()
    answer("s", {"a old cat": "g", "we dogs": "g", "we see pups": "m"})
    run = editcl("evaluate", "--score-sheet", "s")
    assert (run.status, run.err) == (0, "")
    assert run.out.splitlines()[2:] == [
        "| model | 3 | 67 | 0.73 | 0.99 | 0.00 | 66.7 | 0.0 | 66.7 | 20.8 to 93.9 |",
        "| old | 3 | 67 | 0.61 | 1.68 | 0.00 | 33.3 | 0.0 | 33.3 | 6.1 to 79.2 |",
        "| new | 3 | 67 | 0.88 | 0.30 | 0.33 | 0.0 | 33.3 | 33.3 | 6.1 to 79.2 |",
    ]


def test_files_alone_need_no_model_and_sheets_are_pooled(editcl, fake_editor):
    for name in "st":
        editcl("evaluate", "--data", "sources.txt", "--outputs", "new.txt", "--write-sheet", name)
    answer("s", {"a very cat": "g"})
    answer("t", {})
    [figures] = json.loads(editcl("evaluate", "--score-sheet", "s", "t", "--json").out)["systems"].values()
    assert (figures["sentences"], figures["faulty"], fake_editor.calls) == (6, 100 / 6, [])


def test_missing_answers_are_named_and_fail_the_command(editcl):
    editcl("evaluate", "--data", "sources.txt", "--write-sheet", "s")
    Path("s.marks").write_text("Here you are\n0 k\n")
    run = editcl("evaluate", "--score-sheet", "s")
    assert "| model | 2 |" in run.out and "s.marks: source 2 has no answer" in run.out
    assert run.status == 1 and "s.marks: line 1" in run.err and "1 more" in run.err


def test_systems_keep_distinct_names_that_stay_text(editcl):
    for name in ("old.out", "a|<b>.txt"):
        Path(name).write_text("a\nb\nc\n")
    against = "--against", "old.txt", "old.out", "a|<b>.txt"
    editcl("evaluate", "--data", "sources.txt", "--save-outputs", "mine.txt", "--write-sheet", "s", *against)
    answer("s", {})
    names = [line.split(" | ")[0][2:] for line in editcl("evaluate", "--score-sheet", "s").out.splitlines()[2:]]
    assert names == ["mine", "old.txt", "old.out", r"a\|\<b\>"]


def test_the_files_are_those_of_the_reference_script(editcl, shared):
    script = shared / "judging/sheet.py"
    subprocess.run([sys.executable, script, "make", "s", "sources.txt", "new.txt", "old.txt"], check=True)
    expected = [Path(name).rename(f"their-{name}").read_bytes() for name in ("s.txt", "s.key")]
    editcl("evaluate", "--data", "sources.txt", "--outputs", "new.txt", "--against", "old.txt", "--write-sheet", "s")
    assert [Path(name).read_bytes() for name in ("s.txt", "s.key")] == expected


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--data sources.txt --write-sheet sources", "sources.txt exists"),
        ("--data sources.txt --write-sheet stale", "stale.marks exists"),
        ("--data sources.txt --write-sheet nowhere/s", "no such folder"),
        ("--data sources.txt --write-sheet s --save-outputs s.txt", "would overwrite"),
        ("--data sources.txt --write-sheet s --save-outputs old.txt --against old.txt", "would overwrite"),
        ("--data sources.txt --write-sheet s --against old.txt old.txt", "two systems"),
        ("--data sources.txt --write-sheet s --against stale.marks", "stale.marks has 1 lines"),
        ("--data sources.txt --against old.txt", "goes with --write-sheet"),
        ("--score-sheet s --ratio 0.5", "takes no other option"),
        ("--score-sheet stale", "stale.key: no such file"),
        ("--score-sheet broken", "broken.key: this is not a sheet's key"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(editcl, fake_editor, argv, message):
    Path("stale.marks").write_text("0 k\n")
    Path("broken.key").write_text("{")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = editcl("evaluate", *argv.split())
    assert (run.status, run.out, run.err.count("\n"), fake_editor.calls) == (1, "", 1, [])
    assert message in run.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
