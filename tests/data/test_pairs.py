import datasets
import pytest
from datasets import Dataset, DatasetDict

from editcl_hf.data import load_pairs


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    return write


def test_columns_take_the_schemas_names_and_types(write):
    path = write("a.csv", "Old,New,MT,Tone,Target Grade,id\n007 ,NA,null,plain,4.0,1\nb,c,,,NA,2\n")
    dataset = load_pairs(path, source_column="old", target_column="new", draft_column="mt", control_columns=["tone"])
    assert dataset.to_list() == [
        {"source": "007", "target": "NA", "tone": "plain", "draft": "null", "target_grade": 4},
        {"source": "b", "target": "c", "tone": None, "draft": None, "target_grade": None},
    ]


def test_every_way_to_give_several_references_reads_alike(write):
    forms = [
        (write("wide.csv", "source,target,other\na,1,2\nb,3,\n"), {"reference_columns": ["other"]}),
        (write("bare.csv", "source,x,y\na,1,2\nb,,3\n"), {"reference_columns": ["x", "y"]}),
        (write("long.csv", "source,target\na,1\na,2\nb,3\n"), {}),
        (write("list.json", '{"source": ["a", "b"], "target": [["1", "2"], [3]]}'), {}),
        (write("both.json", '{"source": ["a", "b"], "target": ["1", "3"], "references": [["1", "2"], null]}'), {}),
        (write("src", "a\nb\n"), {"target_file": [write("ref0", "1\n3"), write("ref1", "2\n\n")]}),
    ]
    for path, options in forms:
        assert load_pairs(path, **options).to_dict() == {"source": ["a", "a", "b"], "target": ["1", "2", "3"]}
        assert load_pairs(path, row_per="source", **options).to_dict() == {
            "source": ["a", "b"],
            "target": ["1", "3"],
            "references": [["1", "2"], ["3"]],
        }


def test_references_for_different_controls_stay_apart(write, caplog):
    path = write("a.csv", "source,target,tone\na,1,plain\na,2,Plain\na,3,plain\n")
    assert load_pairs(path, control_columns=["tone"], row_per="source").to_dict()["references"] == [["1", "3"], ["2"]]
    assert "both 'plain' and 'Plain'" in caplog.text


def test_line_aligned_drafts(write):
    dataset = load_pairs(write("src", "a\n"), target_file=write("pe", "b\n"), draft_file=write("mt", "c\n"))
    assert dataset.to_list() == [{"source": "a", "target": "b", "draft": "c"}]


def test_skipped_pairs_are_counted_and_placed(write, caplog):
    assert len(load_pairs(write("a.csv", "source,target\na,\n\nb,c\n ,d\n"))) == 1
    assert "skipped 2 of 3 pairs with an empty source or target (line 2, line 5)" in caplog.text


def test_a_changed_file_is_read_again(write):
    assert load_pairs(write("a.csv", "source,target\na,b\n"))[0]["target"] == "b"
    assert load_pairs(write("a.csv", "source,target\na,c\n"))[0]["target"] == "c"


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("source,target,target_grade\na,b,4\nc,d,13\n", {}, "line 3: target_grade must be .* 2 to 12, not '13'"),
        ("source,target,weight\na,b,-1\n", {}, "line 2: weight must be a positive number"),
        ("source,target\n", {}, "no row has both"),
        ("source,x\na,b\n", {"target_column": "y", "reference_columns": ["x"]}, "no column 'y'"),
        ("source,target\na,b\n", {"control_columns": ["mode"]}, "cannot be named 'mode'"),
    ],
)
def test_mistakes(write, content, options, message):
    with pytest.raises(ValueError, match=message):
        load_pairs(write("a.csv", content), **options)


def test_a_folder_is_read_by_split(write, tmp_path):
    write("data/train-0.csv", "source,target\n007,NA\n")
    write("data/train-1.csv", "source,target\na,b\n")
    Dataset.from_dict({"source": ["c"], "target": ["d"]}).to_parquet(tmp_path / "data/validation.parquet")
    assert load_pairs(tmp_path).to_dict() == {"source": ["007", "a"], "target": ["NA", "b"]}
    assert load_pairs(tmp_path, split="dev").to_list() == [{"source": "c", "target": "d"}]
    with pytest.raises(ValueError, match="has no test split"):
        load_pairs(tmp_path, split="test")
    write("old/train.csv", "source,target\na,b\n")
    with pytest.raises(ValueError, match="the train split could be"):
        load_pairs(tmp_path)


def test_hub_and_saved_datasets(monkeypatch, tmp_path):
    splits = DatasetDict(validation=Dataset.from_dict({"original": ["a"], "simple": [["b", "c"]]}))
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: {("someone/pairs", "en"): splits}[name])
    splits.save_to_disk(tmp_path)
    options = {"config_name": "en", "source_column": "original", "target_column": "simple"}
    for path in ("someone/pairs", tmp_path):
        assert load_pairs(path, split="dev", **options).to_dict() == {"source": ["a", "a"], "target": ["b", "c"]}
        with pytest.raises(ValueError, match="no train split, only validation"):
            load_pairs(path, **options)


def test_a_missing_file_is_not_sought_on_the_hub(monkeypatch):
    monkeypatch.delattr(datasets, "load_dataset")
    with pytest.raises(OSError, match="nowhere/pairs.csv: no such file"):
        load_pairs("nowhere/pairs.csv")


def test_a_lone_surrogate_is_reported_with_its_line(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"source": "a", "target": "b"}\n{"source": "a", "target": "\\ud83d"}\n')
    with pytest.raises(ValueError, match="a.jsonl, line 2: 'target' holds half of a character"):
        load_pairs(tmp_path / "a.jsonl")
