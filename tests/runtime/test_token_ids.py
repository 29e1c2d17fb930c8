"""`generate` in a mode that the scorer edits."""

import math

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForSeq2SeqLM, Seq2SeqTrainer, Seq2SeqTrainingArguments

from editcl_hf import TextEditingPipeline
from editcl_hf.network.state import State
from editcl_hf.search import generation
from editcl_hf.text.changes import Change
from editcl_hf.text.offers import Offer

TEXTS = ["Ana really left the harbour yesterday. Dev found one market, not the school.", "Ben", "It is 25 (late)."]


@pytest.fixture
def model(tiny_scorer):
    return tiny_scorer()


@pytest.fixture
def inputs(tokenizer):
    return tokenizer(TEXTS, padding=True, return_tensors="pt")


@pytest.fixture
def texts_of(tokenizer):
    return lambda ids: [text.strip() for text in tokenizer.batch_decode(ids, skip_special_tokens=True)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "headline", "guards": False, "mend": False},
        {"ratio": 0.8, "min_score": 0.2},
        {"mode": "simplify", "grade": 2, "min_score": 0.2},
    ],
    ids=str,
)
def test_it_edits_as_the_pipeline_does(model, tokenizer, inputs, texts_of, options):
    wanted = TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu")(TEXTS, **options)
    output = model.generate(**inputs, return_dict_in_generate=True, **options)
    assert texts_of(output.sequences) == [result["edited_text"] for result in wanted] != TEXTS
    for name in ("fits", "iterations"):
        assert output[name].tolist() == [result[name] for result in wanted]


def test_each_row_has_its_own_ratio_and_an_unedited_one_its_own_ids(model, tokenizer, texts_of):
    ids = tokenizer([TEXTS[0]] * 2, return_tensors="pt", add_special_tokens=False).input_ids
    assert torch.equal(model.generate(ids, min_score=1), ids)
    short, long = texts_of(model.generate(ids, ratio=[0.5, 0.9], min_score=0, guards=False))
    assert len(short) <= 0.5 * len(TEXTS[0]) < len(long) <= 0.9 * len(TEXTS[0])
    empty = tokenizer([""], return_tensors="pt", add_special_tokens=False).input_ids.long()
    assert model.generate(empty).shape == (1, 0)


def test_candidates_fill_their_rows(model, tokenizer, inputs, texts_of):
    wanted = TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu")(TEXTS[0], num_return_sequences=3)
    output = model.generate(**inputs, num_return_sequences=3, return_dict_in_generate=True)
    assert texts_of(output.sequences)[:6] == [one["edited_text"] for one in wanted["candidates"]] + ["Ben"] * 3
    scores = [one["score"] for one in wanted["candidates"]]
    assert output.scores[:6].tolist() == pytest.approx([*scores, 0, -math.inf, -math.inf], abs=1e-4)


def test_the_output_says_what_became_of_each_slot(model, tokenizer, texts_of):
    offers = [Offer(Change(1, 2), 0.95, 1), Offer(Change(4, 5, "garden"), 0.97, 1)]
    model.find_offers = lambda _, sentences, **inputs: [offers if len(words) > 1 else [] for words in sentences]
    inputs = tokenizer(["Ben", "Ana really left the harbour yesterday."], padding=True, return_tensors="pt")
    output = model.generate(**inputs, mode="simplify", return_steps=True)
    assert texts_of(output.sequences) == ["Ben", "Ana left the garden yesterday."]
    assert output.state.anchors[1].tolist() == [0, 1, 3, 4, -1, 6, 7, 8]
    assert output.state.scores[1, 4] == pytest.approx(0.97)
    assert output.deletion_scores[1].tolist() == pytest.approx([0, 0, 0.95, 0, 0, 0.97, 0, 0, 0])
    (step,) = output.steps
    assert step.rows.tolist() == [1]
    assert texts_of(step.repositioned.tokens(0)) == ["Ana left the yesterday."]
    assert texts_of(step.filled.tokens(0)) == ["Ana left the garden yesterday."]


def test_seq2seq_trainer_predicts_with_a_loaded_model(model, tokenizer, inputs, texts_of, tmp_path):
    model.save_pretrained(tmp_path)
    args = Seq2SeqTrainingArguments(str(tmp_path), predict_with_generate=True, use_cpu=True, disable_tqdm=True)
    trainer = Seq2SeqTrainer(AutoModelForSeq2SeqLM.from_pretrained(tmp_path), args, processing_class=tokenizer)
    found = trainer.predict(Dataset.from_dict(dict(tokenizer(TEXTS))), mode="headline").predictions
    assert texts_of(found) == texts_of(model.generate(**inputs, mode="headline")) != TEXTS


@pytest.mark.parametrize("cause", ["draft", "tokenizer is unknown"])
def test_where_it_cannot_run_the_chain_search_does_and_says_why(model, inputs, monkeypatch, cause):
    said = []
    monkeypatch.setattr(generation.logger, "warning_once", said.append)
    if cause == "draft":
        inputs["draft"] = State.from_source(inputs.input_ids, model.default_word_ids(**inputs))
    else:
        model.own_tokenizer = None
    assert torch.equal(model.generate(**inputs), model.generate(**inputs, search="chain"))
    assert len(said) == 1 and cause in said[0]
    for options in ({"search": "scored"}, {"min_score": 0.5}):
        with pytest.raises(ValueError, match=f"scored search cannot run.*{cause}"):
            model.generate(**inputs, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ratio": 2}, "ratio is the share"),
        ({"grade": 4}, "not trained with grades"),
        ({"mode": "shout"}, "unknown mode"),
        ({"num_return_sequences": 0}, "num_return_sequences must be"),
        ({"search": "chain", "min_score": 0.5}, "only the pipeline can apply min_score"),
    ],
)
def test_bad_options_are_named(model, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        model.generate(**inputs, **options)
