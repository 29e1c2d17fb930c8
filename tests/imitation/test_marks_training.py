"""Training the scorer on marked sentences."""

import copy
import json
import shutil
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, pipeline

from editcl_hf.cli import main
from editcl_hf.imitation.marks_collator import MarksCollator
from editcl_hf.network.vocabulary import Vocabulary
from editcl_hf.text.words import split_words

JUDGED = {
    "source": "Ana left the harbour.",
    "verdicts": [
        {"start": 9, "end": 12, "text": "", "safe": True},
        {"start": 13, "end": 20, "text": "garden", "safe": False},
    ],
}


@pytest.fixture
def labelled(marked):
    rows = [{"source": None, "verdicts": None} | row for row in marked]
    return Dataset.from_list([*rows, *[JUDGED | {"marked": None}] * 4])


def losses(trainer):
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def test_a_model_with_no_scorer_learns_a_house_style(make_trainer, tiny, marked):
    unseen = marked.filter(lambda row: row["marked"].startswith("Dev") and "garden" in row["marked"])
    taught = marked.filter(lambda row: row["marked"] not in unseen["marked"])
    trainer = make_trainer(tiny("warm"), taught, dev=unseen, max_steps=40, learning_rate=2e-3)
    trainer.train()
    trainer.save_model()
    editor, text = (
        pipeline("text-editing", model=trainer.args.output_dir, device="cpu"),
        "Dev really found the garden yesterday.",
    )
    assert editor(text, mode="headline")["edited_text"] == "Dev found the garden."
    words = split_words(text)
    inputs = editor.vocabulary.encoder_inputs([editor.vocabulary.slots(words)])
    (offers,) = editor.model.find_offers(editor.vocabulary, [words], **inputs)
    likely = {offer.change: offer.kind for offer in offers if offer.score > 0.5}
    assert likely == {(1, 2, ""): "trim", (2, 3, "left"): "swap", (5, 6, ""): "cut"}
    found = trainer.evaluate()
    assert (found["eval_allowed"], found["eval_copy_rate"]) == (100, 0)


def test_verdicts_overrule_what_the_marks_left_out(make_trainer, tiny_scorer, labelled, scores_of):
    trainer = make_trainer(tiny_scorer(), labelled, max_steps=60)
    trainer.train()
    found = {change: score for (_, change), score in scores_of(trainer.model.eval(), [JUDGED["source"]]).items()}
    assert found[2, 3, ""] > 0.5 > found[3, 4, "garden"]


def test_dev_verdicts_calibrate_the_scores(make_trainer, tiny_scorer, marked, scores_of):
    """Deleting "the" is judged safe in three of five, and "Ana" in one of four. Swaps have too few verdicts."""
    verdicts = [(9, 12, i < 180) for i in range(300)] + [(0, 3, i < 50) for i in range(200)]
    rows = [JUDGED | {"verdicts": [{"start": a, "end": b, "text": "", "safe": safe}]} for a, b, safe in verdicts]
    taught = Dataset.from_list([{"marked": "Ana left [the] harbour."}, {"marked": "[Ana] left [the] harbour."}] * 4)
    trainer = make_trainer(tiny_scorer(), taught, dev=Dataset.from_list([*rows, JUDGED]), max_steps=30)
    trainer.train()
    found = {change: score for (_, change), score in scores_of(trainer.model, [JUDGED["source"]]).items()}
    assert (found[2, 3, ""], found[0, 1, ""]) == pytest.approx((0.6, 0.25), abs=0.02)
    assert trainer.model.config.scorer_shape.calibration[1] == [1, 0]


def test_every_weight_of_the_scorer_moves_and_no_other(make_trainer, tiny_scorer, labelled):
    trainer = make_trainer(tiny_scorer(), labelled, per_device_train_batch_size=36, weight_decay=0.1)
    trainer.get_train_dataloader()  # The phrasebook learns its swaps here.
    before = copy.deepcopy(trainer.model.state_dict())
    trainer.train()
    moved = {name for name, tensor in trainer.model.state_dict().items() if not torch.equal(tensor, before[name])}
    assert moved == {name for name in before if name.startswith("scorer.")}


@pytest.mark.parametrize("start", ["the first model", "the checkpoint"])
def test_a_resumed_run_ends_as_an_unbroken_one(make_trainer, tiny_scorer, labelled, tmp_path, start):
    settings = {"max_steps": 6, "save_strategy": "steps", "save_steps": 3}
    whole = make_trainer(tiny_scorer(scorer_dropout=0.2), labelled, "whole", **settings)
    whole.train()
    checkpoint = shutil.copytree(tmp_path / "whole/checkpoint-3", tmp_path / "cut/checkpoint-3")
    model = checkpoint if start == "the checkpoint" else tiny_scorer(seed=1, scorer_dropout=0.2)
    resumed = make_trainer(model, labelled, "cut", **settings)
    resumed.train(resume_from_checkpoint=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
    assert resumed.model.config.scorer == whole.model.config.scorer


def test_the_cache_gives_the_same_losses_and_spares_the_encoder(make_trainer, tiny_scorer, labelled, tmp_path):
    def run(model, **settings):
        calls = []
        model.encoder.register_forward_hook(lambda *_: calls.append(1))
        dev = Dataset.from_list([JUDGED | {"source": "Ben left the harbour."}])  # Calibrating reads it.
        trainer = make_trainer(model, labelled, dev=dev, logging_steps=1, learning_rate=1e-3, **settings)
        trainer.train()
        return losses(trainer), len(calls)

    cache = {"state_cache": str(tmp_path / "cache")}
    plain, filling, filled = (run(tiny_scorer(backbone_dropout=0.3), **own) for own in ({}, cache, cache))
    assert filling[0] == filled[0] == pytest.approx(plain[0], rel=2e-3)
    assert filled[1] == 0 < filling[1]
    assert run(tiny_scorer(seed=1), **cache)[1] > 0


def test_padding_and_the_batch_change_no_score(tiny_scorer, scores_of):
    model, texts = tiny_scorer(), ["Ben left.", "Ana really found the harbour, not the market, yesterday.", "Dev"]
    alone = {key: score for text in texts for key, score in scores_of(model, [text]).items()}
    assert scores_of(model, texts) == pytest.approx(alone, abs=1e-5)
    assert len(set(alone.values())) > 10


def test_a_batchs_loss_is_the_mean_of_its_sentences(tiny_scorer, tokenizer):
    model, rows = tiny_scorer(), [JUDGED, {"marked": "Ben [really] left the {market|school}<, not the garden>."}]
    collator = MarksCollator(Vocabulary(tokenizer), model.phrasebook)
    apart = sum(model(**collator([row])).head_losses for row in rows) / 2
    torch.testing.assert_close(model(**collator(rows)).head_losses, apart)
    assert (apart > 0).all()


@pytest.mark.parametrize(
    ("model", "rows", "settings", "message"),
    [
        (
            "warm",
            [{"marked": "Ana left."}, {"marked": "Ana [left."}],
            {},
            r"row 1 of the training set: a '\[' is never",
        ),
        ("warm", [{"marked": "Ana [really] left.", "source": "Ben left."}], {}, "not the same as its source"),
        ("warm", [JUDGED | {"source": "Ana"}], {}, "verdicts must be a list of edits of the sentence"),
        ("warm", [{"marked": 7}], {}, "must be text"),
        ("warm", [{"marked": ""}], {}, "no usable sentence"),
        ("warm", [{"marked": "Ana left.", "tone": "a"}], {"control_columns": ["tone"]}, "control_columns needs pairs"),
        ("paper", [{"marked": "Ana [really] left."}], {}, "needs a warm model"),
    ],
)
def test_what_cannot_be_learned_is_refused(make_trainer, tiny, model, rows, settings, message):
    with pytest.raises(ValueError, match=message):
        make_trainer(tiny(model), Dataset.from_list(rows), **settings)


def test_pairs_and_marks_in_one_dataset_are_refused(make_trainer, tiny):
    rows = [{"source": "a b", "target": "a", "marked": None}, {"source": "a b", "target": None, "marked": "a [b]"}]
    with pytest.raises(ValueError, match="pairs and marked sentences cannot be mixed"):
        make_trainer(tiny("warm"), Dataset.from_list(rows))


def test_marks_need_a_scorer_to_evaluate_and_no_adapter_to_train(make_trainer, tiny, marked):
    with pytest.raises(ValueError, match="no scorer to evaluate"):
        make_trainer(tiny("warm"), None).evaluate(marked)
    with pytest.raises(ValueError, match="an adapter cannot hold its swaps"):
        make_trainer(get_peft_model(tiny("warm"), LoraConfig(target_modules=["q"])), marked)


RECIPE = """
model_name_or_path: start
max_steps: 2
save_strategy: no
stages:
- train_data: ["marked_pairs:train.txt"]
- train_data: [{path: "marked:train.txt", terms: "Our guide: CC0"}, "marked:judged.jsonl"]
  dev_data: ["marked:dev.txt"]
  word_list: words.tsv
  state_cache: cache
  int8: true
"""


def test_a_recipe_teaches_pairs_and_then_marks(tiny, marked, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tiny("warm").save_pretrained("start")
    files = {"train.txt": "\n".join(marked["marked"][2:]), "dev.txt": "\n".join(marked["marked"][:2])}
    files |= {"judged.jsonl": json.dumps(JUDGED), "words.tsv": "purchase\tbuy\n", "recipe.yaml": RECIPE}
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(["train", "recipe.yaml", "--output_dir", "run"]) == 0
    first, model = AutoModel.from_pretrained("run/stage-1"), AutoModel.from_pretrained("run")
    assert first.config.scorer is None and sorted(first.config.modes) == sorted(model.config.scored_modes)
    swaps = model.phrasebook.swaps
    assert (swaps["purchase"]["buy"].listed, swaps["found"]["left"].marked) == (1, 15)
    assert swaps["harbour"]["garden"].unsafe == 1
    assert "Our guide: CC0" in model.config.training_data
    assert "| `marked dev` | `allowed` |" in Path("run/README.md").read_text()

    mixed = ["--train_data", "marked:train.txt", "marked_pairs:train.txt"]
    assert main(["train", "--model", "run", *mixed, "--output_dir", "mixed"]) == 1
    assert "cannot be mixed in one run" in capsys.readouterr().err
