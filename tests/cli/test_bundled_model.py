"""The command from end to end, with the bundled model."""

import json
from pathlib import Path

import pytest

from editcl_hf import apply_edits

SENTENCE = (
    "The committee, which had already met several times during the spring, finally decided on Tuesday "
    "to postpone the vote until the end of the year."
)


def test_a_sentence_is_compressed(editcl):
    run = editcl("edit", SENTENCE, "--protect", "on Tuesday", "--format", "jsonl")
    result = json.loads(run.out)
    assert apply_edits(SENTENCE, result["edits"]) == result["edited_text"]
    assert "on Tuesday" in result["edited_text"]
    assert len(result["edited_text"]) < len(SENTENCE)
    assert "Loading weights" not in run.err


def test_a_document_keeps_its_markup_and_its_lines(editcl):
    item = SENTENCE.replace("several ", "several\n  ").replace("the vote", "[the vote](votes.md)")
    Path("notes.md").write_text(text := f"# Notes\n\n- {item}\n\n```\n{SENTENCE}\n```\n")
    assert editcl("edit", "--document", "--input", "notes.md", "--output", "notes.md", "--ratio", "0.7").status == 0
    edited = Path("notes.md").read_text()
    assert len(edited) < len(text) and "[the vote](votes.md)" in edited
    assert [line[:2] if line.startswith(("-", " ")) else line for line in edited.split("\n")] == [
        *("# Notes", "", "- ", "  ", "", "```", SENTENCE, "```", "")
    ]


def test_evaluation_follows_the_datas_modes(editcl):
    rows = [
        {"source": SENTENCE, "target": "The committee put off the vote.", "mode": m} for m in ("headline", "simplify")
    ]
    Path("pairs.json").write_text(json.dumps(rows))
    scores = json.loads(editcl("evaluate", "--data", "pairs.json", "--json").out)["scores"]
    assert scores["system"]["sari_easse"]["score"] > scores["copy"]["sari_easse"]["score"]
    assert scores["system"]["length_ratio"]["score"] < 1


@pytest.mark.parametrize("option", ["--ratio 0", "--ratio 3", "--mode shorten", "--grade 13", "--control tone=plain"])
def test_a_bad_option_gets_one_line(editcl, option):
    run = editcl("edit", SENTENCE, *option.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert option.split()[0].lstrip("-") in run.err
