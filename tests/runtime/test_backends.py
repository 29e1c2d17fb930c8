import json
import logging
import random
import sys

import onnxruntime
import pytest
import torch
from transformers import AutoConfig, pipeline

from editcl_hf import EditCLConfig, EditCLForTextEditing, TextEditingPipeline
from editcl_hf.runtime import backends
from editcl_hf.runtime.export import GRAPHS, export_graphs, sample_inputs
from editcl_hf.saved.fingerprint import fingerprint

WORDS = ["Ana", "really", "left", "the", "harbour", ",", "yesterday", "it", "is", "not", "25", "(late)", "ferry", "."]
TEXTS = [" ".join(random.Random(n).choices(WORDS, k=n)) for n in (1, 2, 5, 5, 9, 14, 33, 60)]
WILD = {"min_confidence": 0, "insertion_bias": 3, "max_iterations": 2}
ONE_LAYER = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
BACKBONES = {
    "bert": ONE_LAYER,
    "roberta": ONE_LAYER,
    "bart": {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32},
    "modernbert": ONE_LAYER | {"num_hidden_layers": 2, "local_attention": 16, "pad_token_id": 0},
}


@pytest.fixture
def exported(tokenizer, tmp_path):
    def load(model, precision, **options):
        model.save_pretrained(tmp_path)
        tokenizer.save_pretrained(tmp_path)
        export_graphs(model, tmp_path / "onnx", precision)
        editor = pipeline("text-editing", model=str(tmp_path), backend="onnx", device="cpu", **options)
        assert (editor.onnx.folder, editor.onnx.precision) == (tmp_path / "onnx", precision)
        return editor

    return load


def texts_of(results):
    return [result["edited_text"] for result in results]


@pytest.mark.parametrize("kind", ["paper", "warm", *BACKBONES])
def test_fp32_edits_as_pytorch_does_and_pytorch_does_none_of_the_work(kind, tiny, tokenizer, exported):
    model = tiny(kind if kind == "paper" else "warm")
    if kind in BACKBONES:
        backbone = AutoConfig.for_model(kind, **BACKBONES[kind], vocab_size=len(tokenizer))
        counts, config = model.insertion_counts, EditCLConfig.warm(backbone, hidden_size=32)
        model = EditCLForTextEditing.from_tokenizer(tokenizer, config).eval()
        model.insertion_counts.copy_(counts)
    editor = exported(model, "fp32", **WILD)
    for stack in (editor.model.encoder, editor.model.decoder):
        stack.register_forward_pre_hook(lambda *_: pytest.fail("PyTorch ran"))
    wanted = texts_of(TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu", **WILD)(TEXTS))
    assert texts_of(editor(TEXTS)) == wanted != TEXTS


@torch.no_grad()
def test_int8_graphs_are_small_and_close_and_a_loud_row_changes_no_other(tiny, tmp_path):
    model = tiny("paper")
    for precision in ("fp32", "int8"):
        export_graphs(model, tmp_path / precision, precision)
    for name, inputs in sample_inputs(model, 3, 20, 11).items():
        files = [tmp_path / precision / f"{name}.onnx" for precision in ("fp32", "int8")]
        full, small = map(onnxruntime.InferenceSession, files)
        feed = {key: tensor.numpy() for key, tensor in zip(GRAPHS[name][0], inputs, strict=True)}
        wanted, found = (torch.from_numpy(session.run(None, feed)[0]) for session in (full, small))
        assert 0 < (found - wanted).norm() < 0.05 * wanted.norm()
        inputs[0][1:] *= 100
        assert torch.equal(torch.from_numpy(small.run(None, feed)[0][0]), found[0])
        assert files[1].stat().st_size < 0.8 * files[0].stat().st_size


@pytest.mark.parametrize("shortlist", [0, 1])
def test_a_model_that_has_edited_or_can_only_copy_is_exported(tiny, tokenizer, exported, shortlist):
    model = tiny("warm")
    model.insertion_counts *= shortlist
    wanted = texts_of(TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu", **WILD)(TEXTS[:4]))
    assert texts_of(exported(model, "fp32", **WILD)(TEXTS[:4])) == wanted


def test_a_graph_that_holds_only_at_the_traced_length_is_refused(tiny, tmp_path):
    model = tiny("paper")
    model.encoder.register_forward_hook(lambda module, inputs, output: output * int(output.shape[1]))
    with pytest.raises(ValueError, match="encoder gives other results in ONNX"):
        export_graphs(model, tmp_path, "fp32")


def test_auto_exports_once_and_again_when_the_weights_change(tiny, tokenizer, tmp_path, monkeypatch):
    def folder():
        return TextEditingPipeline(model=model, tokenizer=tokenizer, backend="auto", device="cpu").onnx.folder

    model = tiny("warm")
    monkeypatch.setenv("EDITCL_CACHE", str(tmp_path))
    first = folder()
    with monkeypatch.context() as patch:
        patch.delattr(backends, "export_graphs")
        assert folder() == first
    model.decoder.cross_kv.bias.data += 1
    assert sorted([first, folder()]) == sorted(tmp_path.iterdir())


def test_graphs_of_other_weights_are_passed_over_and_damaged_ones_named(tiny, exported, tmp_path, caplog):
    def load():
        return pipeline("text-editing", model=str(tmp_path), backend="onnx", device="cpu")

    exported(tiny("warm"), "fp32")
    (tmp_path / "onnx/decoder.onnx").write_bytes(b"cut")
    with pytest.raises(OSError, match="decoder.onnx is missing or damaged"):
        load()
    tiny("warm", seed=1).save_pretrained(tmp_path)
    with caplog.at_level(logging.WARNING):
        assert load().onnx.folder != tmp_path / "onnx"
    assert "not those of these weights" in caplog.text


def test_without_the_extra_auto_is_torch_and_onnx_says_what_to_install(tiny, tokenizer, monkeypatch):
    settings = {"model": tiny("warm", seed=2), "tokenizer": tokenizer, "device": "cpu"}
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert TextEditingPipeline(**settings, backend="auto").onnx is None
    with pytest.raises(ValueError, match=r"editcl_hf\[onnx\]"):
        TextEditingPipeline(**settings, backend="onnx")
    with pytest.raises(ValueError, match="unknown backend 'tensorrt': choose from torch, onnx, auto"):
        TextEditingPipeline(**settings, backend="tensorrt")


def test_the_bundled_model_in_int8_stays_close_to_pytorch(editor, onnx_editor, varied):
    assert json.loads((onnx_editor.onnx.folder / "export.json").read_text())["precision"] == "int8"
    ours, theirs = texts_of(onnx_editor(varied)), texts_of(editor(varied))
    assert sum(map(str.__eq__, ours, theirs)) >= 0.8 * len(varied)
    assert ours == [onnx_editor(text)["edited_text"] for text in varied]


def test_the_scorers_graph_does_the_encoders_work_and_keeps_to_its_copy(tiny_scorer, scores_of, exported):
    model = tiny_scorer()
    wanted = scores_of(model, TEXTS)
    model.hand_to_heads(["headline"])
    model.encoder.final_layer_norm.weight.data *= torch.randn(64)
    editor = exported(model, "fp32")
    editor.model.reader.register_forward_pre_hook(lambda *_: pytest.fail("PyTorch ran"))
    assert scores_of(editor.onnx, TEXTS) == pytest.approx(wanted, abs=1e-4)


def test_in_int8_a_score_is_close_and_the_batch_does_not_change_it(tiny_scorer, scores_of, exported):
    editor = exported(tiny_scorer(), "int8")
    together, full = scores_of(editor.onnx, TEXTS), scores_of(editor.model, TEXTS)
    alone = {key: score for text in TEXTS for key, score in scores_of(editor.onnx, [text]).items()}
    assert together == pytest.approx(alone, abs=1e-5)
    errors = [abs(score - full[key]) for key, score in together.items() if key in full]
    assert len(errors) > 0.8 * len(full) and 0 < max(errors) < 0.05


def test_a_graph_is_opened_when_its_search_first_runs(tiny_scorer, exported, tmp_path):
    def load():
        return pipeline("text-editing", model=str(tmp_path), backend="onnx", device="cpu")

    editor = exported(tiny_scorer(), "fp32")
    assert editor(TEXTS, search="chain") != editor(TEXTS)
    (tmp_path / "onnx/decoder.onnx").write_bytes(b"cut")
    assert load()(TEXTS) == editor(TEXTS)
    with pytest.raises(OSError, match="decoder.onnx is missing or damaged"):
        load()(TEXTS, search="chain")
    (tmp_path / "onnx/scorer.onnx").write_bytes(b"cut")
    with pytest.raises(OSError, match="scorer.onnx is missing or damaged"):
        load()


def test_the_fingerprint_follows_the_layers_that_the_scorer_reads(tiny_scorer):
    model = tiny_scorer()
    before = fingerprint(model)
    model.config.scorer = model.config.scorer | {"layers": [2, 1]}
    assert fingerprint(model) != before
