import json
import logging
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model
from transformers import AutoConfig, pipeline

from editcl_hf import EditCLConfig, EditCLForTextEditing, OnnxEditor, TextEditingPipeline
from editcl_hf.cli import main
from editcl_hf.cli.loading import load_quickest
from editcl_hf.imitation.marks_corpus import declare_scorer
from editcl_hf.runtime import export
from editcl_hf.runtime.backends import OnnxModel
from editcl_hf.saved.storage import update_config

TEXTS = ["Ana really left the harbour yesterday.", "Dev found one market. It is 25 (late), the ferry was not.", "Ben"]
ODD = ["", " \n", "A </s> b <unk> \ud800 ☃ it was, in fact, very late.", "word " * 700]


@pytest.fixture(scope="module")
def quick():
    return OnnxEditor()


@pytest.fixture(scope="module")
def saved(tiny_scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scorer")
    tiny_scorer().save_pretrained(folder)
    assert main(["export", "--model", str(folder), "--precision", "fp32"]) == 0
    return folder


@pytest.fixture
def folder(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("EDITCL_CACHE", str(tmp_path / "cache"))
    return Path(shutil.copytree(saved, tmp_path / "model"))


def texts_of(results):
    return [result["edited_text"] for result in results]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "simplify", "grade": 6, "suggest": True},
        {"mode": "headline", "num_return_sequences": 3, "return_steps": True},
        {"max_words": 12, "drop_sentences": True, "protect": ["the"], "min_score": 0.2},
        {"document": True, "ratio": 0.7},
    ],
    ids=str,
)
def test_it_gives_what_the_pipeline_gives_under_onnx(quick, onnx_editor, varied, options):
    texts = [*varied[:8], " ".join(varied[8:11]), *ODD[: 3 if options else 4]]
    assert quick(texts, **options) == onnx_editor(texts, **options)


def test_neither_a_batch_nor_the_threads_change_a_result(quick, varied):
    alone = [quick(text) for text in varied]
    several = OnnxEditor(threads=2, batch_size=2)
    assert several(varied) == list(several(iter(varied))) == [several(text) for text in varied] == alone


def test_editing_imports_neither_torch_nor_transformers(quick, tmp_path):
    (tmp_path / "notes.md").write_text("The ferry, which was late, was postponed.\n")
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["torch", "transformers", "datasets", "safetensors"]))
        from editcl_hf import OnnxEditor
        from editcl_hf.cli import main
        print(OnnxEditor(ratio=0.6)(open("notes.md").read())["edited_text"], end="", flush=True)
        sys.exit(main(["edit", "--input", "notes.md", "--ratio", "0.6"]))
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "The ferry was postponed.\n" * 2), done.stderr


def test_it_uses_the_folders_graph_and_edits_as_pytorch_does(folder):
    editor, full = OnnxEditor(folder), pipeline("text-editing", model=str(folder), device="cpu")
    assert editor.graph.parent == folder / "onnx"
    for options in ({}, {"mode": "simplify"}, {"search": "chain", "min_confidence": 0}):
        assert texts_of(editor(TEXTS, **options)) == texts_of(full(TEXTS, **options)) != TEXTS
    drafted = {"text": TEXTS[0], "draft": "Ana left harbour."}
    assert editor(drafted) == full(drafted)


def test_tuning_keeps_the_graph_and_other_weights_do_not(folder, tiny_scorer, caplog):
    before = texts_of(OnnxEditor(folder)(TEXTS))
    update_config(folder, decoding={"compress": {"search": "scored", "min_score": 1}})
    tuned = OnnxEditor(folder)
    assert tuned.graph.parent == folder / "onnx" and texts_of(tuned(TEXTS)) == TEXTS != before
    tiny_scorer(seed=1).save_pretrained(folder)
    with caplog.at_level(logging.WARNING):
        assert OnnxEditor(folder).graph.parents[1] == folder.with_name("cache")
    assert "not those of these weights" in caplog.text


def test_options_that_are_saved_or_given_hold_in_a_pickled_copy(folder):
    update_config(folder, pipeline_options={"num_return_sequences": 2})
    editor = OnnxEditor(folder, protect=[TEXTS[0]])
    results = pickle.loads(pickle.dumps(editor))(TEXTS)
    assert results == editor(TEXTS) and texts_of(results)[0] == TEXTS[0] and "candidates" in results[1]


def test_a_model_on_the_hub_is_read_from_its_snapshot(folder, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--owner--name", "a" * 40
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert OnnxEditor("owner/name")(TEXTS) == OnnxEditor(folder)(TEXTS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scorer": None}, "has no scorer over a T5 encoder"),
        ({"format_version": 3}, "saved in format 3"),
        ({"model_type": "bert"}, "holds no whole EditCL model"),
    ],
)
def test_other_models_are_refused(folder, change, message):
    update_config(folder, **change)
    with pytest.raises(ValueError, match=message):
        OnnxEditor(folder)


def test_mistakes_are_named_at_once(folder):
    with pytest.raises(FileNotFoundError, match="no such folder"):
        OnnxEditor(folder / "missing")
    with pytest.raises(ValueError, match="unknown option 'ration'"):
        OnnxEditor(folder, ration=0.5)
    with pytest.raises(ValueError, match="threads must be"):
        OnnxEditor(folder, threads=0)
    (folder / "onnx/scorer.onnx").write_bytes(b"cut")
    with pytest.raises(OSError, match="scorer.onnx is missing or damaged"):
        OnnxEditor(folder)


def test_the_command_takes_it_only_where_it_serves(folder, monkeypatch, caplog):
    def kind(device=None, backend=None):
        return type(load_quickest(str(folder), device, backend))

    assert kind() is kind("cpu", "onnx") is OnnxEditor
    assert kind(backend="torch") is TextEditingPipeline
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "onnxruntime", None)
        assert kind() is TextEditingPipeline
    shutil.rmtree(folder / "onnx")
    folder.with_name("cache").write_text("A file, so no cache can be made here.")
    with caplog.at_level(logging.WARNING):
        assert kind() is TextEditingPipeline
    assert "Using the torch back end" in caplog.text
    with pytest.raises(OSError, match="cache"):
        kind(backend="onnx")
    update_config(folder, decoding={})
    assert kind(backend="torch") is kind() is TextEditingPipeline


@pytest.mark.parametrize("kind", ["gated", "adapted", "bert"])
def test_other_encoders_score_as_in_pytorch(kind, tokenizer, tiny_scorer, scores_of, tmp_path):
    model = tiny_scorer()
    if kind == "adapted":
        inject_adapter_in_model(LoraConfig(target_modules=["q", "wo"], init_lora_weights=False), model.encoder)
    else:
        sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": len(tokenizer)}
        own = {"model_type": "t5", "d_ff": 32, "d_kv": 8, "feed_forward_proj": "gated-gelu"}
        backbone = AutoConfig.for_model(**sizes | (own if kind == "gated" else {"model_type": kind}))
        config = EditCLConfig.warm(backbone, hidden_size=32, scorer=model.config.scorer | {"phrasebook_bytes": 0})
        declare_scorer(model := EditCLForTextEditing.from_tokenizer(tokenizer, config))
    export.export_graphs(model.eval(), tmp_path, "fp32")
    assert (tmp_path / "scorer.onnx").exists() == (kind != "bert")
    assert scores_of(OnnxModel(model, tmp_path)) == pytest.approx(scores_of(model), abs=1e-4)


def test_a_scorer_that_the_graph_does_not_follow_is_refused(tiny_scorer, tmp_path):
    model = tiny_scorer()
    model.scorer.layers[0].register_forward_hook(lambda module, inputs, output: torch.zeros_like(output))
    with pytest.raises(ValueError, match="scorer gives other results in ONNX"):
        export.export_graphs(model, tmp_path, "int8")
    assert not (tmp_path / "export.json").exists()


def test_the_manifest_knows_a_copys_files(folder, tmp_path):
    assert main(["export", "--model", str(folder), "--output", str(tmp_path / "copy")]) == 0
    assert json.loads((tmp_path / "copy/onnx/export.json").read_text())["precision"] == "int8"
    assert OnnxEditor(tmp_path / "copy").graph.parent == tmp_path / "copy/onnx"
