"""`editcl edit` with a scored mode: its floor, `fits`, and a goal that a document's paragraphs share."""

import json
from pathlib import Path

import pytest

from editcl_hf import apply_edits
from editcl_hf.cli.loading import load_editor
from editcl_hf.text.readability import ari


@pytest.fixture
def edit(editcl, scored):
    def run(text, *argv, model=scored):
        Path("in.md").write_text(text)
        done = editcl("edit", "--input", "in.md", "--model", model, "--format", "jsonl", *argv)
        assert done.status == 0, done.err
        result = json.loads(done.out)
        assert apply_edits(text, result["edits"]) == result["edited_text"]
        return result["edited_text"], result["fits"]

    return run


def test_the_floor_decides_whether_a_length_is_reached(edit):
    text = "The very old cat sat."
    assert edit(text, "--min-score", "1") == (text, True)
    assert edit(text, "--ratio", "0.6", "--min-score", "0.9") == ("The old cat sat.", False)
    assert edit(text, "--ratio", "0.6", "--min-score", "0.5") == ("The cat sat.", True)


def test_a_floor_is_a_probability(editcl, scored):
    assert "min_score is a probability" in editcl("edit", "text", "--model", scored, "--min-score", "90").err


def test_a_ratio_is_shared_among_paragraphs_and_counts_prose_alone(edit):
    text = f"# A really long title\n\nThe old cat sat.\n\n- The dog really\n  ran home.\n\n```\n{'code ' * 50}\n```\n"
    assert edit(text, "--document", "--ratio", "0.85") == (text.replace("dog really", "dog"), True)
    assert edit(text, "--document", "--ratio", "0.5") == (text.replace("dog really", "dog").replace("old ", ""), False)


def test_a_grade_is_the_whole_documents(edit):
    hard, easy = "Workers subsequently repaired everything.", "The cat sat on the mat. It had a nap. We let it be."
    assert ari(hard) > 8 > ari(f"{hard} {easy}")
    argv = "--document", "--mode", "simplify", "--grade", "8"
    assert edit(f"{hard}\n\n{easy}", *argv) == (f"{hard}\n\n{easy}", True)
    assert edit(hard, *argv) == (hard.replace("subsequently", "later"), False)


def test_other_paragraphs_make_up_for_one_that_cannot_take_its_edits(edit):
    text = "We\nreally\nran.\n\nThe old cat sat.\n"
    assert edit(text, "--document", "--ratio", "0.9") == (text.replace("old ", ""), True)


def test_a_document_without_prose_fits(edit):
    assert edit("# A really long title\n", "--document", "--ratio", "0.5") == ("# A really long title\n", True)


def test_a_format_1_model_edits_each_paragraph_alone(edit):
    model = Path(__file__).parents[1] / "saved/format_1/warm"
    paragraphs = ["Ana really left harbour yesterday.", "Ben really found one garden yesterday."]
    alone = [result["edited_text"] for result in load_editor(str(model), "cpu")(paragraphs, ratio=0.6)]
    assert alone != paragraphs
    assert edit("\n\n".join(paragraphs), "--document", "--ratio", "0.6", model=model)[0] == "\n\n".join(alone)
