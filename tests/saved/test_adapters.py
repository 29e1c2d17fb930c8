"""LoRA adapters over a model with a scorer, and those that were trained over the release's bundled model."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from editcl_hf import DEFAULT_MODEL, EditCLCollator, EditCLForTextEditing, TextEditingPipeline
from editcl_hf.cli import main
from editcl_hf.saved.adapters import STATE_NAME
from editcl_hf.saved.release import VARIABLE, names_release, write_signpost

FORMAT_1 = Path(__file__).with_name("format_1") / "warm"
TEXT = "Ana really left the harbour yesterday."
ROUTES = {
    "pipeline": lambda folder: pipeline("text-editing", model=str(folder), device="cpu").model,
    "AutoModel": AutoModel.from_pretrained,
    "AutoModelForSeq2SeqLM": AutoModelForSeq2SeqLM.from_pretrained,
    "from_pretrained": EditCLForTextEditing.from_pretrained,
}


@pytest.fixture
def base(tiny_scorer, tmp_path):
    tiny_scorer().save_pretrained(tmp_path / "base")
    return lambda: AutoModel.from_pretrained(tmp_path / "base")


@pytest.fixture
def two_modes(pairs):
    """One of the scorer's, and a new one."""
    return pairs.add_column("mode", ["headline", "reorder"] * 16)


def edits(model, tokenizer):
    editor = TextEditingPipeline(model=model.eval(), tokenizer=tokenizer, device="cpu")
    return {mode: editor(TEXT, mode=mode) for mode in model.config.modes}


@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
@pytest.mark.parametrize("targets", ["all-linear", ["q", "v", "embed_tokens"]], ids=str)
def test_a_reloaded_adapter_edits_as_it_did_in_training(
    make_trainer, base, two_modes, tokenizer, scores_of, tmp_path, targets
):
    model = get_peft_model(base(), LoraConfig(r=4, target_modules=targets))
    trainer = make_trainer(model, two_modes, save_strategy="steps", save_steps=3)
    trainer.train()
    trainer.save_model()
    TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu").save_pretrained(tmp_path / "piped")
    AutoModel.from_pretrained(tmp_path / "run").save_pretrained(tmp_path / "again")
    wanted, batch = edits(model, tokenizer), EditCLCollator(tokenizer, model.config)(list(two_modes)[:4])
    assert list(wanted) == ["headline", "compress", "simplify", "reorder"]
    assert scores_of(model) == scores_of(base())
    for folder, load in zip(("run", "run/checkpoint-3", "piped", "again"), ROUTES.values(), strict=True):
        loaded = load(tmp_path / folder)
        assert loaded.config.scored_modes == ["compress", "simplify"]
        assert (edits(loaded, tokenizer), scores_of(loaded)) == (wanted, scores_of(base()))
        assert loaded(**batch).loss.item() == pytest.approx(model(**batch).loss.item(), rel=1e-5)


def test_an_adapter_holds_its_mode_controls_language_and_words(make_trainer, base, pairs, tokenizer, tmp_path):
    data = pairs.map(lambda row: {"target": row["target"].replace("yesterday", "postponed"), "tone": "plain"})
    model = get_peft_model(base(), LoraConfig(r=4, target_modules="all-linear"))
    model.config.language = "ro"
    make_trainer(model, data, max_steps=1, control_columns=["tone"]).train()
    model.save_pretrained(folder := tmp_path / "adapter")
    assert model.insertion_counts.count_nonzero() > base().insertion_counts.count_nonzero()
    for loaded in (AutoModel.from_pretrained(folder), PeftModel.from_pretrained(base(), folder)):
        config = loaded.config
        assert (config.modes[0], config.language, config.own_controls) == ("custom", "ro", {"tone": ["plain"]})
        assert config.scored_modes == ["compress", "headline", "simplify"]
        assert config.decoding_for() == model.config.decoding_for()
        assert torch.equal(loaded.insertion_counts, model.insertion_counts)


def test_a_state_without_the_later_fields_loads(base, tmp_path):
    get_peft_model(base(), LoraConfig(target_modules=["q"])).save_pretrained(tmp_path / "adapter")
    state = {"format_version": 1, "decoding": None, "control_tokens": ["mode=compress", "mode=old"]}
    state |= {"graded_modes": [], "scripts": [], "training_data": []}
    (tmp_path / "adapter" / STATE_NAME).write_text(json.dumps(state))
    loaded = AutoModel.from_pretrained(tmp_path / "adapter")
    assert loaded.config.modes == ["compress", "old"]
    assert torch.equal(loaded.insertion_counts, base().insertion_counts)


def test_a_run_with_an_adapter_resumes(make_trainer, base, two_modes, tmp_path):
    def run(folder):
        torch.manual_seed(0)
        model = get_peft_model(base(), LoraConfig(r=4, target_modules="all-linear"))
        make_trainer(model, two_modes, folder, max_steps=4, save_strategy="steps", save_steps=2).train(True)
        return model

    whole = run("whole")
    shutil.copytree(tmp_path / "whole/checkpoint-2", tmp_path / "cut/checkpoint-2")
    resumed = run("cut")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert resumed.config.scored_modes == ["compress", "simplify"]


@pytest.mark.filterwarnings("ignore:Found missing adapter keys")
def test_with_no_settings_the_heads_edit_in_every_mode(base, scores_of, tmp_path, caplog):
    model = get_peft_model(base(), LoraConfig(target_modules=["q"]))
    model.encoder.block[0].layer[0].SelfAttention.q.lora_B.default.weight.data.fill_(1)
    model.save_pretrained(tmp_path / "bare")
    assert AutoModel.from_pretrained(tmp_path / "bare").config.scored_modes == []
    assert PeftModel.from_pretrained(base(), tmp_path / "bare").merge_and_unload().config.scored_modes == []
    assert caplog.text.count("the three heads edit in every mode") == 2

    told = base()
    told.hand_to_heads(["headline"])
    merged = PeftModel.from_pretrained(told, tmp_path / "bare").merge_and_unload()
    assert (merged.config.scored_modes, scores_of(merged)) == (["compress", "simplify"], scores_of(base()))


@pytest.mark.parametrize(
    ("content", "message"), [('{"format_version": 2}', "saved in format 2.*upgrade"), ('{"form', "cut off or damaged")]
)
def test_newer_and_damaged_settings_are_named(base, tmp_path, content, message):
    get_peft_model(base(), LoraConfig(target_modules=["q"])).save_pretrained(tmp_path / "adapter")
    (tmp_path / "adapter" / STATE_NAME).write_text(content)
    with pytest.raises((OSError, ValueError), match=message):
        AutoModel.from_pretrained(tmp_path / "adapter")


@pytest.fixture
def old(tmp_path, monkeypatch):
    """An adapter over a bundled model, and its edit. The package is then upgraded, which leaves a signpost."""
    monkeypatch.delenv(VARIABLE, raising=False)
    bundled = shutil.copytree(FORMAT_1, tmp_path / "site-packages/editcl_hf/pretrained")
    torch.manual_seed(0)
    lora = LoraConfig(target_modules="all-linear", init_lora_weights=False)
    model, tokenizer = get_peft_model(AutoModel.from_pretrained(bundled), lora), AutoTokenizer.from_pretrained(bundled)
    model.save_pretrained(tmp_path / "old")
    wanted = edits(model, tokenizer)
    assert wanted != edits(AutoModel.from_pretrained(bundled), tokenizer)
    for file in bundled.iterdir():
        file.unlink()
    write_signpost(bundled)
    return tmp_path / "old", bundled, wanted


@pytest.mark.parametrize("route", ROUTES)
def test_an_old_adapter_asks_for_the_releases_weights_and_then_uses_them(old, monkeypatch, route):
    folder, _, wanted = old
    with pytest.raises(OSError, match=f"git archive 110824b editcl_hf/pretrained.*{VARIABLE}="):
        ROUTES[route](folder)
    monkeypatch.setenv(VARIABLE, str(FORMAT_1))
    model = ROUTES[route](folder)
    assert edits(model, model.find_tokenizer()) == wanted


def test_the_command_line_does_the_same(old, monkeypatch, capsys):
    folder, bundled, wanted = old
    argv = ["edit", "--model", str(folder), "--device", "cpu", TEXT]
    assert main(argv) == 1 and "git archive 110824b" in capsys.readouterr().err
    monkeypatch.setenv(VARIABLE, str(FORMAT_1))
    assert main(argv) == 0 and capsys.readouterr().out == wanted["compress"]["edited_text"] + "\n"
    shutil.rmtree(bundled)
    assert main(argv) == 1 and f"adapter_config.json to {FORMAT_1}" in capsys.readouterr().err


def test_the_class_finds_the_weights_though_the_package_has_moved(old, monkeypatch):
    folder, bundled, wanted = old
    shutil.rmtree(bundled)
    monkeypatch.setenv(VARIABLE, str(FORMAT_1))
    model = EditCLForTextEditing.from_pretrained(folder)
    assert edits(model, model.find_tokenizer()) == wanted


def test_an_old_adapter_is_never_put_on_later_weights(old, base, monkeypatch, tmp_path):
    folder = old[0]
    for wrong, message in ((tmp_path / "base", "holds a later model"), (tmp_path, "holds no model")):
        monkeypatch.setenv(VARIABLE, str(wrong))
        with pytest.raises(OSError, match=message):
            AutoModel.from_pretrained(folder)
    for attach in (PeftModel.from_pretrained, EditCLForTextEditing.load_adapter):
        with pytest.raises(ValueError, match="trained over the weights of release 110824b"):
            attach(base(), str(folder))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("/a/editcl_hf/pretrained/", True), (r"C:\a\editcl_hf\pretrained", True), ("/a/editcl_hf/pretrained/v2", False)],
)
def test_the_releases_folder_is_known_by_its_name(name, expected):
    assert names_release(name) == expected


def test_the_package_has_the_releases_model_or_its_signpost_in_that_folder():
    folder = next(path for path in (Path(DEFAULT_MODEL), *Path(DEFAULT_MODEL).parents) if names_release(path))
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    assert config["model_type"] == "editcl-signpost" or config["format_version"] == 1
