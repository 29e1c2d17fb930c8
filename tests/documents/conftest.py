import re

import pytest

from editcl_hf import apply_edits


class Trimmer:
    """Stands in for the pipeline. It makes these changes from left to right, and under a limit only until it fits."""

    CHANGES = {
        ", which was late,": "",
        " as it happens": "",
        "However, the": "The",
        "very ": "",
        "really ": "",
        "subsequently": "later",
        "(?<=It )(?=rained)": "then ",
    }

    def __init__(self):
        self.texts = []

    def __call__(self, items, **options):
        self.texts += [item["text"] for item in items]
        return [self.edit(**options | item) for item in items]

    def edit(self, text, protect=(), max_chars=None, max_words=None, suggest=False, **others):
        def fits(edits):
            edited = apply_edits(text, edits)
            return len(edited) <= (max_chars or len(edited)) and len(edited.split()) <= (max_words or len(edited))

        edits, rest = [], []
        for found in re.finditer("|".join(f"({old})" for old in self.CHANGES), text):
            if not any(start < found.end() and found.start() < end for start, end in protect):
                new = list(self.CHANGES.values())[found.lastindex - 1]
                edit = {"op": "replace", "start": found.start(), "end": found.end(), "text": new, "score": 0.9}
                (rest if (max_chars or max_words) and fits(edits) else edits).append(edit)
        limited = not (max_chars or max_words) or fits(edits)
        result = {"edited_text": apply_edits(text, edits), "iterations": 1, "edits": edits, "fits": limited}
        return result | ({"suggestions": rest} if suggest else {})


@pytest.fixture
def trimmer():
    return Trimmer()


@pytest.fixture(scope="session")
def make_trimmer():
    """For property tests, which cannot share one between their examples."""
    return Trimmer
