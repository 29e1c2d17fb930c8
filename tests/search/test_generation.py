import pytest
import torch

from editcl_hf.network.state import State
from editcl_hf.search import loop
from editcl_hf.search.step import Step
from editcl_hf.text.slots import Slot


@pytest.fixture
def scripted(tiny, tokenizer, monkeypatch):
    """Generates with a table of rewrites in place of the model's choices, and records each iteration's batch."""

    def run(table, texts, **options):
        def step(model, state, *_):
            current = [text.strip() for text in tokenizer.batch_decode(state.tokens(1), skip_special_tokens=True)]
            batches.append(current)
            rows = [tokenizer.encode(table.get(text, text), add_special_tokens=False) for text in current]
            result = State.from_slots([[Slot(i, (i,), 0) for i in row] for row in rows])
            result = result._replace(anchors=torch.full_like(result.anchors, -1))
            return Step(state, state.mask, result, torch.zeros(len(rows)), state.scores)

        batches = []
        monkeypatch.setattr(loop, "argmax_step", step)
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        output = tiny("paper").generate(**inputs, return_steps=True, **options)
        return (
            [text.strip() for text in tokenizer.batch_decode(output.sequences, skip_special_tokens=True)],
            output,
            batches,
        )

    return run


def test_finished_rows_leave_the_batch(scripted):
    texts, output, batches = scripted({"a b c": "a b", "a b": "b", "d e": "e"}, ["t", "a b c", "d e"])
    assert texts == ["t", "b", "e"]
    assert output.iterations.tolist() == [0, 2, 1]
    assert batches == [["t", "a b c", "d e"], ["a b", "e"], ["b"]]
    assert [step.rows.tolist() for step in output.steps] == [[1, 2], [1]]


def test_a_cycle_is_caught(scripted):
    texts, _, batches = scripted({"a": "b", "b": "c", "c": "b"}, ["a"])
    assert (texts, len(batches)) == (["c"], 3)


@pytest.mark.parametrize(("options", "limit"), [({}, 10), ({"max_iterations": 3}, 3)])
def test_the_limit_of_iterations(scripted, options, limit):
    growing = {" ".join("a" * n): " ".join("a" * (n + 1)) for n in range(1, 30)}
    assert scripted(growing, ["a"], **options)[0] == [" ".join("a" * (limit + 1))]


def test_a_text_never_loses_all_its_words(scripted):
    assert scripted({"a b.": "a.", "a.": "."}, ["a b."])[0] == ["a."]


@pytest.mark.parametrize(("preset", "search"), [("paper", "argmax"), ("warm", "argmax"), ("warm", "chain")])
def test_the_encoder_runs_once_and_results_stay_under_the_length_cap(tiny, tokenizer, preset, search):
    model, calls = tiny(preset), []
    model.encoder.register_forward_hook(lambda *_: calls.append("encoder"))
    model.decoder.cross_kv.register_forward_hook(lambda *_: calls.append("keys"))
    inputs = tokenizer(["a b", "a b c d e t a b"], padding=True, return_tensors="pt")
    options = {"insertion_bias": 50, "min_confidence": 0, "guards": False, "search": search}
    output = model.generate(**inputs, return_dict_in_generate=True, **options)
    assert calls == ["encoder", "keys"]
    assert output.iterations.min() >= 1
    assert (output.state.token_counts <= torch.tensor([10, 16])).all()


def test_straight_from_a_tokenizer(editor):
    text = "The committee, which had already met several times, finally decided to postpone the vote."
    inputs = editor.tokenizer([text], return_tensors="pt").to(editor.device)
    outputs = editor.tokenizer.batch_decode(editor.model.generate(**inputs, ratio=0.6), skip_special_tokens=True)
    assert outputs == [editor(text, ratio=0.6)["edited_text"]] != [text]


def test_a_settled_text_is_not_read_again(editor, varied):
    def run(**options):
        passes = []
        hook = editor.model.decoder.register_forward_hook(lambda module, inputs, output: passes.append(len(output)))
        outputs = [result["edited_text"] for result in editor(varied, mode="headline", search="chain", **options)]
        hook.remove()
        return outputs, sum(passes)

    (quick, few), (checked, many) = run(), run(settled_confidence=1)
    assert quick == checked
    assert len(varied) <= few < 1.2 * len(varied) < 1.7 * len(varied) < many


def test_too_long_an_input_is_refused_not_cut(tiny, tokenizer):
    with pytest.raises(ValueError, match="200 tokens are more than this model's 160"):
        tiny("warm").generate(**tokenizer([" ".join("a" * 200)], return_tensors="pt"))
