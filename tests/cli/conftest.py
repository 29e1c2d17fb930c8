import re
from types import SimpleNamespace

import pytest

from editcl_hf import apply_edits
from editcl_hf.cli import main


class FakeEditor:
    """Stands in for the pipeline: it drops "very " and "see " unless they are protected, and records its calls."""

    def __init__(self):
        self.calls = []

    def __call__(self, items, **options):
        if options.get("ratio") == 3:
            raise ValueError("ratio must be at most 1")
        self.calls.append((items, options))
        return [
            self.edit(item.get("draft", item["text"]), item.get("protect") or options.get("protect")) for item in items
        ]

    def edit(self, text, protect):
        if "FAIL" in text:
            raise ValueError("the model failed")
        spans = [part for part in protect or () if isinstance(part, tuple)]
        phrases = [part for part in protect or () if isinstance(part, str)]
        spans += [found.span() for phrase in phrases for found in re.finditer(re.escape(phrase), text)]
        edits = [
            {"op": "delete", "start": word.start(), "end": word.end(), "text": "", "score": 0.5}
            for word in re.finditer("very |see ", text)
            if not any(start < word.end() and word.start() < end for start, end in spans)
        ]
        return {"edited_text": apply_edits(text, edits), "iterations": min(1, len(edits)), "edits": edits}


@pytest.fixture
def fake_editor(monkeypatch):
    editor = FakeEditor()
    for verb in ("edit", "evaluate"):
        monkeypatch.setattr(f"editcl_hf.cli.{verb}.load_editor", lambda model, device, backend: editor)
    return editor


@pytest.fixture
def editcl(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""

    def run(*argv):
        status = main(list(map(str, argv)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    return run
