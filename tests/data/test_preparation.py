import sys

import pytest
from datasets import Dataset

from editcl_hf.data import add_grades, normalize_punctuation


def test_grades_fill_only_the_gaps_of_simplify_rows():
    hard = "Municipal authorities subsequently abandoned negotiations."
    columns = {"mode": ["simplify", "simplify", "compress"], "target_grade": [7, None, None]}
    graded = add_grades(Dataset.from_dict({"source": [hard] * 3, "target": ["We quit."] * 3} | columns)).to_dict()
    assert (graded["source_grade"], graded["target_grade"]) == ([12, 12, None], [7, 2, None])


def test_punctuation_is_normalised_in_every_text():
    pytest.importorskip("sacremoses")
    row = {"source": "“Wait…”", "target": "it’s", "references": ["a – b"], "draft": None}
    assert normalize_punctuation(Dataset.from_list([row])).to_list() == [
        {"source": '"Wait..."', "target": "it's", "references": ["a - b"], "draft": None}
    ]


def test_a_missing_sacremoses_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sacremoses", None)
    with pytest.raises(ValueError, match="pip install sacremoses"):
        normalize_punctuation(Dataset.from_dict({"source": ["a"]}))
