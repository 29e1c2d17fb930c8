import json
from pathlib import Path

import calibration
import hashed
import join
import review

from editcl_hf.data import load_data
from editcl_hf.data.marked import read_word_list
from editcl_hf.metrics.sheets import dump_key
from editcl_hf.text.marks import Mark, read_marks
from editcl_hf.text.phrasebook import Tally

MARKED = r"The ferry<, which was [very] late,> {departed|set off} \[12\]."
SOURCE, MARKS = read_marks(MARKED)


def run_join(monkeypatch, *arguments):
    monkeypatch.setattr("sys.argv", ["join.py", *map(str, arguments)])
    join.main()


def test_hashed_labels_join_their_sentences_and_lost_ones_are_counted(tmp_path, monkeypatch, capsys):
    labels, sentences = tmp_path / "labels", tmp_path / "sentences"
    swap = [Mark("safe", *MARKS[-1][1:])]
    files = {
        sentences / "a.txt": f"{SOURCE}\nThey departed.\n",
        labels / "marks_1.tsv": hashed.line_of(SOURCE, MARKS) + hashed.line_of("Not in the folder.", []),
        labels / "written_1.txt": "It is [very] old.\n",
        labels / "verdicts_1.tsv": hashed.line_of(SOURCE, swap),
        labels / "rare_swaps.tsv": hashed.line_of("They departed.", [Mark("unsafe", 5, 13, "died")]),
        labels / "plain_words.tsv": "departed\tleft\n",
    } | {labels / name: "" for name in ("ratings.tsv", "calibration_verdicts.tsv", "dev.tsv", "test.tsv")}
    for file, text in files.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    assert "ferry" not in files[labels / "marks_1.tsv"]
    run_join(monkeypatch, tmp_path / "out", sentences, "--labels", labels)

    verdict = {"start": swap[0].start, "end": swap[0].end, "text": "set off", "safe": True}
    [row] = load_data(f"marked:{tmp_path}/out/judged.jsonl", "train")
    assert row == {"source": SOURCE, "marked": [MARKED], "verdicts": [verdict]}
    assert json.loads((tmp_path / "out/unjudged.jsonl").read_text())["marked"] == ["It is [very] old."]
    entries = [("departed", "left", Tally(listed=1)), ("departed", "died", Tally(unsafe=1))]
    assert read_word_list(tmp_path / "out/word_list.tsv") == entries
    assert "marks_1.tsv: found no sentence for 1 of 2 lines" in capsys.readouterr().err


def test_no_dev_or_test_sentence_is_trained_on():
    def keys(*patterns):
        files = [file for pattern in patterns for file in join.HERE.glob(pattern)]
        return {line[:16] for file in files for line in file.read_text(encoding="utf-8").splitlines()}

    assert len(keys("dev.tsv", "test.tsv")) == 599
    assert keys("dev.tsv", "test.tsv").isdisjoint(keys("marks_*.tsv", "verdicts_*.tsv", "rare_swaps.tsv"))
    assert keys("test.tsv").isdisjoint(keys("calibration_verdicts.tsv"))


def test_a_round_of_verdicts_ends_as_hashed_labels(editor, varied, tmp_path, capsys):
    name = str(tmp_path / "round")
    review.write_sheet(name, editor, varied[:2])
    first, _ = Path(f"{name}.txt").read_text(encoding="utf-8").split("#1 ")
    letters = [line[0] for line in first.splitlines()[1:]]
    Path(f"{name}.answers").write_text(f"0 a- {' '.join(letter + '+' for letter in letters[1:])}\n1 b+\n")
    (tmp_path / "labels.tsv").write_text("".join(review.collect(name)), encoding="utf-8")
    [(key, labels)] = hashed.read_labels(tmp_path / "labels.tsv")
    assert key == hashed.digest(varied[0])
    assert [label.kind for label in labels] == ["unsafe"] + ["safe"] * (len(letters) - 1)
    assert all(
        varied[0][label.start : label.end] in line for label, line in zip(labels, first.splitlines()[1:], strict=True)
    )
    assert "1 of 2 sentences" in capsys.readouterr().err


def test_calibration_counts_each_edit_in_the_band_of_its_score(editor, varied, tmp_path):
    key = calibration.make_key(editor, varied)
    (tmp_path / "c.key").write_text(dump_key(key))
    right = {output for entry in key for name, output in entry.edits.items() if float(name.split()[0]) >= 0.85}
    answers = (f"{n} " + "".join("mk"[output in right] for output in entry.shown) for n, entry in enumerate(key))
    (tmp_path / "c.marks").write_text("\n".join(answers))
    rows = calibration.report(str(tmp_path / "c")).splitlines()[2:]
    assert [row.split("|")[4].split()[0] for row in rows] == ["0", "0", "0", "100", "100"]
