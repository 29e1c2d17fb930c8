"""`generate` with the arguments that people give any Transformers model."""

import pytest
import torch
from transformers import GenerationConfig

from editcl_hf import TextEditingPipeline
from editcl_hf.search import standard_arguments

TEXTS = ["Ana really left the harbour yesterday. " * 5, "Ben"]


@pytest.fixture(params=["scored", "chain"])
def model(request, tiny, tiny_scorer):
    return tiny_scorer() if request.param == "scored" else tiny("warm")


@pytest.fixture
def inputs(tokenizer):
    return dict(tokenizer(TEXTS, padding=True, return_tensors="pt"))


def test_what_asks_for_nothing_changes_nothing(model, inputs):
    usual = {"num_beams": 1, "do_sample": False, "use_cache": True, "max_new_tokens": 500, "logits_processor": []}
    found = model.generate(inputs=inputs["input_ids"], eos_token_id=model.config.eos_token_id, **usual)
    assert torch.equal(found, model.generate(**inputs))


def test_lengths_cut_the_result_and_the_nearest_setting_wins(model, inputs):
    inputs |= {"deletion_bias": -50, "max_iterations": 1}
    whole = model.generate(**inputs)
    model.generation_config.max_new_tokens = 5
    for options, length in [
        ({}, 5),
        ({"max_length": 6}, 6),
        ({"max_length": 6, "max_new_tokens": 3}, 3),
        ({"generation_config": GenerationConfig(max_length=4)}, 4),
        ({"generation_config": GenerationConfig(max_new_tokens=4), "max_new_tokens": 2}, 2),
    ]:
        assert torch.equal(model.generate(**inputs, **options), whole[:, :length]) and length < whole.shape[1]


def test_a_generation_config_carries_any_argument(model, inputs):
    options = {"num_return_sequences": 2, "ratio": 0.9, "guards": False}
    config = GenerationConfig(pad_token_id=-100, return_dict_in_generate=True)
    vars(config).update(options)
    wanted = model.generate(**inputs, **options)
    found = model.generate(**inputs, generation_config=config).sequences
    assert torch.equal(found, wanted.masked_fill(wanted == model.config.pad_token_id, -100)) and len(found) == 4


def test_the_models_own_config_cuts_no_pipeline_and_seq2seq_trainers_defaults_nothing(tiny, tokenizer, monkeypatch):
    said, model = [], tiny("paper")
    monkeypatch.setattr(standard_arguments.logger, "warning_once", said.append)
    editor, inputs = TextEditingPipeline(model, tokenizer, device="cpu"), tokenizer(TEXTS[:1], return_tensors="pt")
    results, ids = editor(TEXTS[1]), model.generate(**inputs, deletion_bias=-99, max_iterations=1)
    model.generation_config.update(**GenerationConfig._get_default_generation_params(), defaults_only=True)
    assert torch.equal(model.generate(**inputs, deletion_bias=-99, max_iterations=1), ids) and ids.shape[1] > 20
    model.generation_config.update(num_beams=4, max_new_tokens=1)
    assert editor(TEXTS[1]) == results and not said
    assert model.generate(**inputs, max_iterations=1).shape == (1, 1) and "num_beams=4" in said[0]


def test_settings_hold_beside_decoding(model, inputs):
    decoding = model.config.decoding_for(guards=False, max_iterations=1)
    wanted = model.generate(**inputs, guards=False, max_iterations=1, deletion_bias=-50)
    assert torch.equal(model.generate(**inputs, decoding=decoding, deletion_bias=-50), wanted)
    assert not torch.equal(model.generate(**inputs, decoding=decoding), wanted)


@pytest.mark.parametrize("grade", [None, 3])
def test_a_graded_mode_is_told_the_grades_that_the_pipeline_tells_it(tiny, tokenizer, grade):
    model, told, text = tiny("warm", graded_modes=["easy"]), [], "Yesterday unquestionably everybody misunderstood."
    for name, values in (("mode", ["easy"]), ("source_grade", range(2, 13)), ("target_grade", range(2, 13))):
        model.config.add_control(name, values)
    model.controls.register_forward_pre_hook(lambda _, ids: told.append(ids[0].tolist()))
    TextEditingPipeline(model, tokenizer, device="cpu")(text, grade=grade, max_iterations=1)
    model.generate(**tokenizer([text], return_tensors="pt"), grade=grade, max_iterations=1)
    wanted = model.config.control_ids({"mode": "easy", "source_grade": 12, "target_grade": grade or 9})
    assert told == [[wanted]] * 2


def test_the_rest_is_refused_by_name(model, inputs):
    for options, message in [
        ({"num_beams": 4}, "cannot honour num_beams=4"),
        ({"generation_config": GenerationConfig(do_sample=True)}, "cannot honour do_sample=True"),
        ({"streamer": object()}, "cannot honour streamer"),
        ({"decoder_input_ids": inputs["input_ids"]}, "cannot honour decoder_input_ids"),
        ({"eos_token_id": 77}, "cannot honour eos_token_id"),
        ({"max_new_tokens": 0}, "max_new_tokens must be"),
        ({"generation_config": {}}, "must be a GenerationConfig"),
        ({"decoding": model.config.decoding_for(), "colour": 1}, "unknown option 'colour'"),
        ({"ratio": [0.5] * 3}, "ratio lists 3 values, and there are 2 texts"),
        ({"inputs": inputs["input_ids"]}, "needs input_ids, or else inputs"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.generate(**inputs, **options)
