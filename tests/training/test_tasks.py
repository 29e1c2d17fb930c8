import json
import random

import baseline
import english_errors
import pytest
import run_task
import spoken_romanian
import tasks
import write_table
from transformers import AutoModelForSeq2SeqLM, T5Config


def test_made_errors_are_those_that_several_editors_corrected():
    real = [("He go home.", "He goes home."), ("She go there.", "She goes there."), ("It be so.", "It is so.")]
    assert english_errors.learn_errors(real) == {"goes": [("go", pytest.approx(2 / 22))]}
    clean = ["The old ferry goes to the harbour every morning."]
    pairs = english_errors.make_pairs(real, clean, 300, seed=1)
    assert pairs == english_errors.make_pairs(real, clean, 300, seed=1)
    assert {pair["target"] for pair in pairs} == {*clean, *(target for _, target in real)}
    assert 0.2 < sum(pair["source"] != pair["target"] for pair in pairs) / len(pairs) < 0.8


def test_a_spoken_sentence_still_has_the_written_words_in_order():
    written = "Ana are mere, pere și prune de vânzare în piață."
    spoken = [spoken_romanian.speak(written, ["nuci"], random.Random(seed)) for seed in range(20)]
    for words in map(iter, map(str.split, spoken)):
        assert all(word in words for word in written.replace(",", "").split())
    assert len(set(spoken)) > 5


def test_a_task_trains_both_systems_for_the_same_time_and_fills_the_table(
    tiny, tokenizer, pairs, tmp_path, monkeypatch
):
    def run(script, *flags):
        monkeypatch.setattr(
            "sys.argv", ["", *flags, "--data_dir", str(tmp_path), "--output_dir", str(tmp_path / "runs")]
        )
        script.main()

    tiny("warm").save_pretrained(tmp_path / "start")
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    AutoModelForSeq2SeqLM.from_config(T5Config(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path / "peer")
    tokenizer.save_pretrained(tmp_path / "peer")
    pairs.to_json(tmp_path / "pairs.jsonl")
    recipe = {"model_name_or_path": str(tmp_path / "start"), "train_data": ["pairs.jsonl"], "max_steps": 2}
    (tmp_path / "toy.yaml").write_text(json.dumps(recipe))
    figures = [tasks.Figure("Exact", "exact_match"), tasks.Figure("Unchanged", "exact_match", "clean")]
    toy = tasks.Task("Toy", str(tmp_path / "toy.yaml"), {"test": {"path": "pairs.jsonl"}}, figures)
    monkeypatch.setitem(tasks.TASKS, "toy", toy)
    monkeypatch.setattr(baseline, "MODEL", str(tmp_path / "peer"))
    run(run_task, "toy")
    ours, theirs = (json.loads((tmp_path / f"runs/toy/{name}.json").read_text()) for name in run_task.SYSTEMS)
    assert ours["seconds"] == theirs["seconds"] and theirs["pairs"] > 0

    page = tmp_path / "page.md"
    page.write_text(f"Before.\n\n| {' | '.join(write_table.HEADER)} |\n|---|\n| old |\n\nAfter.\n")
    run(write_table, "--tasks", "toy", "--into", str(page))
    text = page.read_text()
    assert "| Exact | 0.0 |" in text and "| Unchanged | 100.0 |" in text
    assert "old" not in text and text.endswith("|\n\nAfter.\n")
