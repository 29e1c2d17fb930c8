import pytest
from datasets import Dataset

from editcl_hf.data import load_data, mix_corpora


@pytest.fixture
def folder(tmp_path):
    for name, text in {
        "train.src": "Stay here.\nIt is cold.\n",
        "train.tgt": "Stay.\nCold.\n",
        "test.src": "It's  WARM today !\n",
        "test.tgt": "Warm.\n",
        "own.csv": "source,target,tone\nIts warm today,Warm,plain\nGo on.,Go.,plain\nGo on.,On.,plain\n",
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_mix_has_weights_grades_and_no_leaks(folder, caplog):
    own = {"path": folder / "own.csv", "mode": "simplify", "weight": 0.5, "control_columns": ["tone"]}
    mix = mix_corpora([f"msr:{folder}", own], held_out=[Dataset.from_dict({"source": ["it is cold"]})])
    assert mix.to_dict() == {
        "source": ["Stay here.", "Go on.", "Go on."],
        "target": ["Stay.", "Go.", "On."],
        "mode": ["compress", "simplify", "simplify"],
        "weight": [1.0, 0.5, 0.5],
        "tone": [None, "plain", "plain"],
        "source_grade": [None, 2, 2],
        "target_grade": [None, 2, 2],
    }
    assert "msr: dropped 1 of 2 pairs" in caplog.text
    assert "own.csv: dropped 1 of 3 pairs" in caplog.text


def test_only_training_has_a_row_for_each_reference(folder):
    assert len(load_data(folder / "own.csv", "train")) == 3
    assert load_data(folder / "own.csv", "dev").to_dict()["references"] == [["Warm"], ["Go.", "On."]]


def test_a_limit_is_the_same_sample_each_time(tmp_path):
    (tmp_path / "a.csv").write_text("source,target\n" + "".join(f"{i:02},x\n" for i in range(100)))
    first, again = (load_data({"path": tmp_path / "a.csv", "limit": 10}, "train").to_dict()["source"] for _ in range(2))
    assert first == again == sorted(set(first))
    assert len(first) == 10 and first[-1] > "50"


@pytest.mark.parametrize(
    "spec, message",
    [
        ("msr", "as in msr:FOLDER"),
        ("mrs:folder", "unknown corpus 'mrs'"),
        ({"corpus": "msr"}, "has no path"),
        ({"path": "a.csv", "wieght": 2}, "unknown data option 'wieght'"),
        ({"path": "msr:folder", "source_column": "a"}, "unknown data option 'source_column'"),
        ({"path": "a.csv", "weight": "half"}, "weight must be a positive number"),
        ({"path": "a.csv", "limit": 0}, "limit must be a positive whole number"),
    ],
)
def test_mistakes(spec, message):
    with pytest.raises(ValueError, match=message):
        load_data(spec, "train")


def test_training_on_the_dev_set_leaves_nothing(folder):
    with pytest.raises(ValueError, match="no training pairs are left"):
        mix_corpora([folder / "own.csv"], [load_data(folder / "own.csv", "dev")])


def test_a_spec_can_set_a_control_for_all_its_rows(tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nIt was very cold.,It was cold.\n")
    spec = {"path": tmp_path / "pairs.csv", "controls": {"tone": "plain"}}
    assert list(load_data(spec, "train")["tone"]) == ["plain"]
