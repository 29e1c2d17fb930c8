import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from editcl_hf import DEFAULT_MODEL, EditCLCollator, EditCLConfig, EditCLForTextEditing
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.roll_in import RollIn

BERT_SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
BART_SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
BACKBONES = {
    "google-t5/t5-small": {"d_model": 32, "d_ff": 32, "num_layers": 1, "num_decoder_layers": 1},
    "distilbert/distilroberta-base": BERT_SIZES,
    "google-bert/bert-base-cased": BERT_SIZES,
    "facebook/bart-base": BART_SIZES | {"encoder_attention_heads": 2, "decoder_attention_heads": 2},
}


@pytest.mark.parametrize("name", BACKBONES)
def test_a_warm_model_over_each_family_learns_and_reloads_alone(name, tmp_path):
    """The real tokenizer and architecture, shrunk so that no weights need to be fetched."""
    try:
        tokenizer, config = AutoTokenizer.from_pretrained(name), AutoConfig.from_pretrained(name, **BACKBONES[name])
    except OSError:
        pytest.skip(f"needs the tokenizer of {name} from the Hub")
    torch.manual_seed(0)
    backbone = AutoModel.from_config(config)
    backbone.save_pretrained(tmp_path / "backbone")
    model = EditCLForTextEditing.from_backbone(tmp_path / "backbone", tokenizer, hidden_size=32, dropout=0)
    assert torch.equal(model.get_input_embeddings().weight, backbone.get_input_embeddings().weight)
    (tmp_path / "backbone").rename(tmp_path / "gone")

    rows = [{"source": "Zoë, who was late, utilised the 東京 ferry.", "target": "Zoë misused the 東京 ferry, too."}]
    collator = EditCLCollator(tokenizer, model.config)
    model.get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    model.train()
    for _ in range(60):
        model(**collator(rows * 6)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    editor = pipeline("text-editing", model=str(tmp_path / "model"))
    assert editor(rows[0]["source"])["edited_text"] == rows[0]["target"]


@pytest.mark.parametrize("preset", ["paper", "warm"])
@pytest.mark.parametrize("auto", [AutoModel, AutoModelForSeq2SeqLM, EditCLForTextEditing])
def test_save_and_load_change_nothing(tiny, tokenizer, pairs, tmp_path, preset, auto):
    model = tiny(preset)
    model.save_pretrained(tmp_path)
    loaded = auto.from_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["format_version"] == 2
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    batch = EditCLCollator(tokenizer, model.config)(list(pairs))
    assert loaded(**batch).loss == model(**batch).loss
    inputs = tokenizer(list(pairs["source"]), padding=True, return_tensors="pt")
    assert torch.equal(loaded.generate(**inputs), model.generate(**inputs))


@pytest.mark.parametrize("auto", [AutoModelForSeq2SeqLM, EditCLForTextEditing])
def test_int8_on_disk_loads_as_floats(tiny, tmp_path, auto):
    model = tiny("warm", hidden_size=128)
    model.save_pretrained(tmp_path / "full")
    model.save_pretrained(tmp_path / "small", int8=True)
    full, small = ((tmp_path / name / "model.safetensors").stat().st_size for name in ("full", "small"))
    assert small < 0.4 * full
    loaded = auto.from_pretrained(tmp_path / "small")
    for (name, theirs), mine in zip(loaded.state_dict().items(), model.state_dict().values(), strict=True):
        torch.testing.assert_close(theirs, mine, rtol=0, atol=float(mine.abs().max()) / 250, msg=name)
    assert all(parameter.requires_grad for parameter in loaded.parameters())
    assert auto.from_pretrained(tmp_path / "small", dtype=torch.bfloat16).dtype == torch.bfloat16


def test_the_paper_preset_is_the_transformer_base():
    with torch.device("meta"):
        model = EditCLForTextEditing(EditCLConfig())
    layers = sum(p.numel() for stack in (model.encoder, model.decoder) for p in stack.parameters())
    base = torch.nn.Transformer(device="meta", batch_first=True)
    assert layers == sum(p.numel() for stack in (base.encoder, base.decoder) for p in stack.layers.parameters())
    assert model.heads.placeholder.out_features == 256


@pytest.mark.parametrize("int8", [False, True])
def test_cut_off_weights_and_newer_formats_are_named(tiny, tmp_path, int8):
    tiny("warm").save_pretrained(tmp_path, int8=int8)
    weights, config = tmp_path / "model.safetensors", tmp_path / "config.json"
    weights.write_bytes(weights.read_bytes()[:-1000])
    with pytest.raises(OSError, match="cut off or damaged"):
        AutoModel.from_pretrained(tmp_path)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 3}))
    with pytest.raises(ValueError, match="saved in format 3.*upgrade"):
        AutoModel.from_pretrained(tmp_path)


def test_a_saved_folder_runs_where_the_package_is_absent(editor, tmp_path):
    editor.model.register_for_auto_class()
    editor.save_pretrained(tmp_path / "model")
    text = "The committee, which had already met several times, finally decided to postpone the vote."
    script = (
        "import json, sys; sys.modules.update(editcl_hf=None, pysbd=None); from transformers import pipeline\n"
        f"print(json.dumps(pipeline('text-editing', model='model', trust_remote_code=True)({text!r})['edited_text']))"
    )
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == editor(text)["edited_text"] != text


def test_the_bundled_model_is_small_enough():
    assert 0 < sum(file.stat().st_size for file in Path(DEFAULT_MODEL).iterdir()) <= 45_000_000


@pytest.mark.parametrize("preset", ["paper", "warm"])
def test_forward_returns_the_logits_behind_its_loss_and_takes_plain_tokens(tiny, tokenizer, pairs, preset):
    model = tiny(preset, label_smoothing=(0, 0, 0))
    batch = EditCLCollator(tokenizer, model.config)(list(pairs)[:4])
    output = model(**batch)
    placeholder = torch.nn.functional.cross_entropy(output.placeholder_logits, batch["placeholder_labels"])
    torch.testing.assert_close(placeholder, output.head_losses[1])
    assert output.logits.shape[:2] == batch["state_origins"].shape
    assert len(output.token_logits) == len(batch["token_labels"])
    plain = model(**tokenizer(["a b c"], return_tensors="pt"))
    assert (plain.loss, plain.logits.shape, len(plain.placeholder_logits)) == (None, (1, 5, 5), 4)


@pytest.mark.parametrize("preset", ["paper", "warm"])
@pytest.mark.parametrize("head", range(3))
def test_each_label_smoothing_changes_its_own_loss_alone(tiny, tokenizer, pairs, preset, head):
    model = tiny(preset, label_smoothing=(0, 0, 0))
    batch = EditCLCollator(tokenizer, model.config)(list(pairs)[:4])
    plain = model(**batch).head_losses
    model.config.label_smoothing = [0.3 * (i == head) for i in range(3)]
    assert (model(**batch).head_losses != plain).tolist() == [i == head for i in range(3)]


def test_clean_pairs_have_their_target_as_their_source(tiny, tokenizer, pairs):
    config, roll_in = tiny("warm").config, RollIn(Noise(0, 0, 0), clean_share=1)
    clean = [{"source": row["target"], "target": row["target"]} for row in pairs]
    made, wanted = (EditCLCollator(tokenizer, config, roll_in)(rows) for rows in (list(pairs), clean))
    assert torch.equal(made["input_ids"], wanted["input_ids"])
    assert not made["placeholder_labels"].any()
