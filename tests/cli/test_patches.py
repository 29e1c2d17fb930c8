"""`git apply` turns a file into what `--in-place` would."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.cli.patches import as_patch

PARTS = st.sampled_from([b"a\n", b"a\n", b"a\n", b"\n", b"b", b"\r\n", b"\r", b"\xe9", b"-- a\n", b"\\ c\n", b"\0"])
TEXT = "Zoë is very tall.\r\n\r\nShe is here.\r\nThe café is really small."


def git_apply(patch, folder="."):
    plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=folder, check=True, env=plain)


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(PARTS, st.none() | st.none() | PARTS | st.just(b"")), min_size=1, max_size=40))
def test_git_applies_any_difference(tmp_path_factory, parts):
    before, after = b"".join(old for old, _ in parts), b"".join(old if new is None else new for old, new in parts)
    (file := tmp_path_factory.mktemp("patch") / "file").write_bytes(before)
    if patch := b"".join(as_patch("file", before, after)):
        git_apply(patch, file.parent)
    assert file.read_bytes() == after


@pytest.mark.usefixtures("scored_editor")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("how", ["--in-place", "--format patch --output ../patch"])
def test_files_keep_all_but_their_edits(editcl, monkeypatch, encoding, how):
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path("docs").mkdir()
    monkeypatch.chdir("docs")
    files = {"my notes.txt": TEXT, 'é"\t.md': TEXT, "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nIt is very late.\n"}
    for name, text in files.items():
        Path(name).write_bytes(text.encode(encoding))
    assert editcl("edit", *how.split(), "--input", *files, Path("a.srt").absolute()).status == 0
    if "patch" in how:
        assert Path("a.srt").read_bytes() == files["a.srt"].encode(encoding)
        git_apply(Path("../patch").read_bytes())
    for name, text in files.items():
        assert Path(name).read_bytes() == text.replace("very ", "").replace("really ", "").encode(encoding)


@pytest.mark.usefixtures("scored_editor")
def test_a_table_is_patched_and_a_clean_file_is_not(editcl):
    Path("a.csv").write_text("id,text\n1,It is very late.\n")
    git_apply(editcl("edit", "--format", "patch", "a.csv", "--column", "text").out.encode())
    assert Path("a.csv").read_text() == "id,text,edited_text\n1,It is very late.,It is late.\n"
    Path("a.txt").write_text("It is late.\n")
    assert editcl("edit", "--format", "patch", "a.txt").out == ""
