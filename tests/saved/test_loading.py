"""The arguments of `from_pretrained` and `save_pretrained`, and folders that are not whole."""

import copy
import pickle
import shutil

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load, save_file
from transformers import AutoModel, AutoTokenizer, T5Tokenizer, pipeline

from editcl_hf import DEFAULT_MODEL, EditCLCollator, EditCLForTextEditing, TextEditingPipeline
from editcl_hf.data import train_bpe
from editcl_hf.saved.checks import first_line
from editcl_hf.text.phrasebook import Phrasebook

TEXT = "Ana really left the harbour yesterday."
from_pretrained = EditCLForTextEditing.from_pretrained


@pytest.fixture(scope="module")
def saved(tiny_scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    tiny_scorer().save_pretrained(folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model", ignore=shutil.ignore_patterns("*.py"))


def change_tensors(folder, change):
    file = folder / "model.safetensors"
    save_file(change(load(file.read_bytes())), file, metadata={"format": "pt"})


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_edits_as_float32_does_under_every_search(editor, dtype):
    text = "The committee, which had already met several times, finally decided to utilize the additional funds."
    calls = [{"mode": "simplify"}, {"search": "chain", "ratio": 0.5}, {"search": "argmax"}]
    wanted = [editor(text, **options)["edited_text"] for options in calls]
    assert text not in wanted
    half = pipeline("text-editing", model=DEFAULT_MODEL, tokenizer=editor.tokenizer, dtype=dtype)
    assert half.model.dtype == dtype
    assert [half(text, **options)["edited_text"] for options in calls] == wanted
    half.model.to(dtype)  # Unlike loading, this leaves no layer in float32.
    assert [half(text, **options)["edited_text"] for options in calls] == wanted


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_writer_runs_in_half_precision(tiny, tokenizer, pairs, tmp_path, dtype):
    model = tiny("warm", writer_layers=1)
    model.save_pretrained(tmp_path)
    batch = EditCLCollator(tokenizer, model.config)(list(pairs)[:2])
    found = from_pretrained(tmp_path, dtype=dtype)(**batch).head_losses
    torch.testing.assert_close(found, model(**batch).head_losses, rtol=0.05, atol=0)


def test_half_precision_keeps_the_counts_exact(tiny, tmp_path):
    model = tiny("warm")
    model.insertion_counts[5] = 100_001
    model.half().save_pretrained(tmp_path)
    for dtype in ("auto", torch.bfloat16):
        loaded = from_pretrained(tmp_path, dtype=dtype)
        assert loaded.dtype.itemsize == 2 and loaded.insertion_counts[5].item() == 100_001


@pytest.mark.parametrize("search", ["scored", "chain", "argmax"])
def test_a_model_loaded_in_inference_mode_edits_inside_it_and_after(folder, search):
    options = {"search": search, "insertion_bias": 8.0, "min_confidence": 0.0, "guards": False, "mode": "simplify"}
    wanted = pipeline("text-editing", model=str(folder))(TEXT, **options)
    assert any(edit["text"] for edit in wanted["edits"])
    with torch.inference_mode():
        editor = pipeline("text-editing", model=str(folder))
        assert editor(TEXT, **options) == wanted
    assert editor(TEXT, **options) == wanted


def test_a_subfolder_is_remembered_from_any_working_folder(folder, tokenizer, monkeypatch):
    train_bpe(["other words"], merges=3).save_pretrained(folder.parent)
    monkeypatch.chdir(folder.parent)
    model = AutoModel.from_pretrained(".", subfolder="model", token="hf_secret")
    monkeypatch.chdir(folder)
    model.save_pretrained("again")
    assert AutoTokenizer.from_pretrained("again").get_vocab() == tokenizer.get_vocab()
    assert copy.deepcopy(model).loaded_from.hub["token"] == "hf_secret"
    assert b"hf_secret" not in pickle.dumps(model.loaded_from) + repr(model.loaded_from).encode()


def test_a_tokenizer_that_does_not_fit_is_refused(folder, editor, tokenizer, caplog):
    other = train_bpe(["zebras quickly jump over wide fences; mixing vowels, just for kicks, takes big nerve"] * 2, 67)
    other.add_tokens([f"w{i}" for i in range(len(tokenizer) - len(other))])
    for wrong, reason in ((other, "other tokens"), (editor.tokenizer, "it has 32,100 tokens")):
        wrong.save_pretrained(folder)
        with pytest.raises(ValueError, match=f"tokenizer from .*model does not fit.*{reason}"):
            pipeline("text-editing", model=str(folder))
    model = from_pretrained(folder)
    with pytest.raises(ValueError, match="does not fit"):
        model.generate(**tokenizer([TEXT], return_tensors="pt"))
    model.save_pretrained(folder / "again")
    assert "without a tokenizer" in caplog.text and not (folder / "again/tokenizer.json").exists()
    with pytest.raises(ValueError, match="only 104 tokens.*tokenizer.json missing"):  # What such a folder gives.
        TextEditingPipeline(model=editor.model, tokenizer=T5Tokenizer())


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda found: {k: v for k, v in found.items() if k != "token_traits"}, r"1 are missing \(token_traits\)"),
        (lambda found: found | {"markers.weight": torch.ones(2, 2)}, r"another shape \(markers.weight\)"),
        (lambda found: found | {"decoder.layers.1.up.bias": torch.ones(2)}, r"no place in it \(decoder.layers.1.up"),
    ],
)
def test_tensors_that_do_not_fit_are_refused_by_name(folder, change, fault):
    change_tensors(folder, change)
    with pytest.raises(ValueError, match=fault):
        AutoModel.from_pretrained(folder)


def test_parts_may_be_added_or_started_anew_on_purpose(folder):
    class WithHead(EditCLForTextEditing):
        def __init__(self, config):
            super().__init__(config)
            self.extra = torch.nn.Linear(2, 2)

    assert WithHead.from_pretrained(folder, output_loading_info=True)[1]["missing_keys"] >= {"extra.weight"}
    assert len(AutoModel.from_pretrained(folder, decoder_layers=2, ignore_mismatched_sizes=True).decoder.layers) == 2
    assert not hasattr(from_pretrained(folder, scorer=None), "scorer")
    lost = ("control_scale", "insertion_counts", "scorer.layers")
    change_tensors(folder, lambda found: {k: v for k, v in found.items() if not k.startswith(lost)})
    model = from_pretrained(folder, ignore_mismatched_sizes=True)
    assert model.control_scale == 1 and not model.insertion_counts.any()
    assert all(0 < weight.abs().mean() < weight.abs().max() <= 48**-0.5 for weight in model.scorer.layers.parameters())


@pytest.mark.parametrize("int8", [False, True])
def test_shards_replace_an_earlier_save_and_a_cut_one_is_named(folder, tiny_scorer, int8):
    model = tiny_scorer(seed=1)
    model.save_pretrained(folder, int8=int8, max_shard_size="500KB")
    torch.testing.assert_close(from_pretrained(folder).state_dict(), model.state_dict(), atol=0.02, rtol=0)
    shard = sorted(folder.glob("model*.safetensors"))[1]
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(ValueError) as caught:
        pipeline("text-editing", model=str(folder))
    assert first_line(caught.value).startswith(f"the weights in {shard} are cut off")


def test_int8_takes_a_state_dict_a_variant_and_a_generation_config(folder, tiny_scorer):
    model, other = tiny_scorer(), tiny_scorer(seed=1).state_dict()
    model.generation_config.max_new_tokens = 77
    model.save_pretrained(folder, int8=True, variant="small", state_dict=dict(other))
    model.save_pretrained(folder)
    assert (folder / "model.small.safetensors").stat().st_size < 0.7 * (folder / "model.safetensors").stat().st_size
    small = from_pretrained(folder, variant="small")
    torch.testing.assert_close(small.state_dict(), other, atol=0.02, rtol=0)
    torch.testing.assert_close(from_pretrained(folder).state_dict(), model.state_dict(), atol=0, rtol=0)
    assert small.generation_config.max_new_tokens == 77


def test_what_saving_cannot_do_is_refused_before_anything_is_written(tiny, tmp_path):
    model = tiny("paper")
    with pytest.raises(ValueError, match="distributed_checkpoint"):
        model.save_pretrained(tmp_path, distributed_checkpoint=True)
    model.save_pretrained(tmp_path, False, safe_serialization=True, save_function=torch.save)  # Not the main process.
    assert not any(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        model.save_pretrained(tmp_path / "file")


def test_an_option_that_saving_cannot_use_is_named_and_costs_no_weights(tiny, tmp_path, caplog):
    tiny("paper").save_pretrained(tmp_path, safe_serialization=False, in8=True)
    assert "safe_serialization=False has no effect" in caplog.text and "in8 has no effect" in caplog.text
    assert (tmp_path / "model.safetensors").exists()


def test_loading_options_reach_the_backbone_or_are_named(folder, caplog):
    model = AutoModel.from_pretrained(folder, attn_implementation="eager", output_attentions=True, device_map="auto")
    assert model.encoder.config._attn_implementation == "eager" and "output_attentions has no effect" in caplog.text
    with pytest.raises(ValueError, match="device_map puts this model on disk"):
        from_pretrained(folder, device_map={"": "disk"}, offload_folder=folder / "offload")


def test_an_adapter_takes_its_own_arguments(folder, tmp_path):
    model = from_pretrained(folder)
    model.add_adapter(LoraConfig(r=2, target_modules=["q"]))
    with pytest.raises(ValueError, match="int8 is for a whole model"):
        model.save_pretrained(tmp_path / "adapters/one", int8=True)
    model.save_pretrained(tmp_path / "adapters/one")
    loaded, report = from_pretrained(tmp_path / "adapters", subfolder="one", adapter_name="a", output_loading_info=True)
    assert loaded.active_adapters() == ["a"] and not report["missing_keys"]


def test_the_phrasebook_is_unpacked_once_and_follows_the_weights(tiny_scorer):
    model, other = tiny_scorer(), tiny_scorer()
    assert model.phrasebook is model.phrasebook and "harbour" in model.phrasebook.swaps
    other.store_phrasebook(Phrasebook())
    model.load_state_dict(other.state_dict())
    assert not model.phrasebook.swaps
