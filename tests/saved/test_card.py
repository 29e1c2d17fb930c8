import copy
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from transformers import pipeline

from editcl_hf import EditCLTrainer, EditCLTrainingArguments
from editcl_hf.cli import main
from editcl_hf.data.corpora import CORPORA
from editcl_hf.saved.card import Score, model_card, write_terms


def test_training_writes_results_data_terms_and_settings(tiny, tmp_path):
    start = tiny("warm", training_data=[CORPORA["msr"].terms])
    start.save_pretrained(tmp_path / "start")
    for name, rows in (("own.csv", "a b c,a c\nb c d,b d\n"), ("dev.csv", "c d e,c e\n")):
        (tmp_path / name).write_text(f"source,target\n{rows}")
    flags = f"--train_data own.csv --dev_data dev.csv --max_steps 2 --learning_rate 0.002 --data_dir {tmp_path}"
    assert main(["train", *flags.split(), "--model", f"{tmp_path}/start", "--output_dir", f"{tmp_path}/mine"]) == 0
    card = ModelCard.load(tmp_path / "mine/README.md")
    assert (card.data.license_name, card.data.model_name) == ("research-use-only", "mine")
    assert {("dev.csv", "sari_paper"), ("dev.csv", "loss")} <= {
        (result.dataset_name, result.metric_type) for result in card.data.eval_results
    }
    for fact in (
        CORPORA["msr"].terms,
        "own.csv: terms not recorded",
        "| learning_rate | `0.002` |",
        "| updates | `2` |",
    ):
        assert fact in card.text
    assert str(tmp_path) not in card.content
    assert CORPORA["msr"].terms in (tmp_path / "mine" / card.data.license_link).read_text(encoding="utf-8")


def test_terms_are_written_only_for_restricted_weights_and_spare_a_licence(tiny, tmp_path):
    restricted, file = tiny("paper", training_data=["Mine: research use"]).config, tmp_path / "LICENSE"
    write_terms(restricted, tmp_path)
    assert "- Mine: research use" in file.read_text()
    write_terms(tiny("paper").config, tmp_path)
    assert not file.exists()
    file.write_text("Mine.")
    write_terms(restricted, tmp_path)
    assert file.read_text() == "Mine."


def test_each_dataset_has_an_id_of_its_own_that_the_hub_allows(editor):
    ids = {"the dev set": "the-dev-set", "the dev/set!": "the-dev-set-2", "me/data": "me/data", "试验": "data"}
    card = ModelCard(model_card(editor.model.config, "me", [Score(name, "loss", 1.0) for name in ids]))
    assert {result.dataset_name: result.dataset_type for result in card.data.eval_results} == ids


def test_the_card_has_the_best_models_score_and_spares_a_readme(tiny, tokenizer, pairs, tmp_path):
    scores = iter([1, 7, 3])
    stopping = {"eval_strategy": "steps", "eval_steps": 1, "metric_for_best_model": "quality"}
    trainer = EditCLTrainer(
        tiny("warm"),
        EditCLTrainingArguments(str(tmp_path), max_steps=3, early_stopping_patience=5, **stopping),
        train_dataset=pairs,
        eval_dataset=pairs.select(range(2)),
        processing_class=tokenizer,
        compute_metrics=lambda _: {"quality": next(scores)},
    )
    trainer.train()
    trainer.save_model()
    data = ModelCard.load(tmp_path / "README.md").data
    assert [result.metric_value for result in data.eval_results if result.metric_type == "quality"] == [7]
    assert data.license is None
    (tmp_path / "README.md").write_text("Mine.")
    trainer.save_model()
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_users_words_stay_text(editor):
    config = copy.deepcopy(editor.model.config)
    config.add_control("<b>tone", ["<img src=x>", "a`b``|[c](d)\n# e"])
    page = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(ModelCard(model_card(config, "<i>me", notes=["In <b>x, *y* [c](d)."])).text)
    )
    assert "<p>In &lt;b&gt;x, *y* [c](d).</p>" in page
    assert "<code>a`b``|[c](d) # e</code>" in page and "<code>&lt;img src=x&gt;</code>" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<img", "<a "))


def test_a_model_saved_alone_is_a_whole_folder(editor, tiny, tmp_path):
    tiny("paper").save_pretrained(tmp_path / "new")
    assert pipeline("text-editing", model=str(tmp_path / "new"))("a b")["edited_text"]
    (tmp_path / "new/tokenizer_config.json").unlink()
    with pytest.raises(ValueError, match="tokenizer is unknown"):
        type(editor.model).from_pretrained(tmp_path / "new").push_to_hub("me/none")


@pytest.mark.parametrize("name", ["default", "paper_msr", "paper_newsela"])
def test_the_projects_cards_parse_and_only_a_trained_model_has_results(name):
    data = ModelCard.load(Path(__file__).parents[2] / f"model_cards/{name}.md").data
    assert (data.license, bool(data.eval_results)) == (("apache-2.0", True) if name == "default" else ("other", False))
    assert data.license != "other" or (Path(__file__).parents[2] / "model_cards" / data.license_link).is_file()


def test_the_floors_and_the_limits_are_those_of_each_modes_search(tiny, tiny_scorer):
    config = tiny_scorer().config
    config.decoding["compress"]["min_score"] = 0.83
    scored = model_card(config, "me")
    assert "By default 0.83 in `compress`, " in scored and "`fits`" in scored and "a few sentences" not in scored
    config.leave_scorer("headline")
    mixed = model_card(config, "me")
    assert "- In `compress`, `simplify` it scores one sentence at a time" in mixed
    assert "- In `headline` it edits a few sentences" in mixed
    plain = model_card(tiny("warm").config, "me")
    assert "there is no floor" in plain and "- It edits a few sentences" in plain and "`fits`" not in plain
