"""Adding tokens, and replacing the embeddings."""

import copy

import pytest
import torch
from torch import nn
from transformers import AutoModel, BertConfig, pipeline

from editcl_hf import EditCLCollator, TextEditingPipeline
from editcl_hf.network.vocabulary import Vocabulary

TEXT = "Ana really left the harbour yesterday."


@pytest.fixture(params=["paper", "t5", "bert", "scorer"])
def model(request, tiny, tiny_scorer, tokenizer):
    if request.param == "scorer":
        model = tiny_scorer()
        model.hand_to_heads(["headline"])  # It then has a second encoder.
        return model
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    backbone = {"backbone": BertConfig(vocab_size=len(tokenizer), **sizes)} if request.param == "bert" else {}
    return tiny("paper" if request.param == "paper" else "warm", **backbone)


def test_added_tokens_are_learned_saved_and_kept(model, tokenizer, tmp_path):
    before = TextEditingPipeline(model=model, tokenizer=tokenizer, device="cpu")(TEXT)["edited_text"]
    larger = copy.deepcopy(tokenizer)
    larger.add_tokens(["zyzzyva"])
    with pytest.raises(ValueError, match="resize_token_embeddings"):
        TextEditingPipeline(model=model, tokenizer=larger)
    size = model.resize_token_embeddings(len(larger), pad_to_multiple_of=64).num_embeddings
    assert size == model.config.vocab_size == 384
    assert not [name for name, tensor in model.state_dict().items() if len(tokenizer) in tensor.shape]

    editor = TextEditingPipeline(model=model, tokenizer=larger, device="cpu")
    assert editor(TEXT)["edited_text"] == before
    assert torch.equal(model.token_traits, Vocabulary(larger).token_traits(size))
    model.save_pretrained(tmp_path)
    loaded = pipeline("text-editing", model=str(tmp_path), device="cpu")
    assert len(loaded.tokenizer) == len(larger) and loaded("A zyzzyva left.") == editor("A zyzzyva left.")

    table = model.get_input_embeddings().requires_grad_().weight
    batch = EditCLCollator(larger, model.config)([{"source": "A zyzzyva left.", "target": "A zyzzyva.", "mode": None}])
    assert torch.autograd.grad(model(**batch).loss, table)[0][len(tokenizer)].any()


def test_the_old_tokenizer_is_not_saved_over_the_new_one(tiny, tokenizer, tmp_path, caplog):
    tiny("warm").save_pretrained(tmp_path)
    model, larger = AutoModel.from_pretrained(tmp_path), copy.deepcopy(tokenizer)
    model.resize_token_embeddings(pad_to_multiple_of=8)
    assert len(model.find_tokenizer()) == len(tokenizer)
    larger.add_tokens(["zyzzyva"])
    model.resize_token_embeddings(len(larger))
    assert "use_tokenizer" in caplog.text
    new = torch.tensor([[len(tokenizer)]])
    assert model.default_word_ids(new, torch.ones_like(new)).item() == 0  # A word, where a special token would be lost.
    larger.save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    assert len(pipeline("text-editing", model=str(tmp_path)).tokenizer) == len(larger)


def test_new_embeddings_replace_the_old_everywhere(model, tmp_path):
    old = model.get_input_embeddings()
    with pytest.raises(ValueError, match="wide, not 3"):
        model.set_input_embeddings(nn.Embedding(old.num_embeddings, 3))
    model.set_input_embeddings(new := nn.Embedding(old.num_embeddings + 5, old.embedding_dim))
    assert model.get_input_embeddings() is new and not any(weight is old.weight for weight in model.parameters())
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path).state_dict(), model.state_dict())


@pytest.mark.parametrize("tied", [True, False])
def test_an_output_layer_over_the_vocabulary_follows(tiny, tied):
    model = tiny("warm")
    table = model.get_input_embeddings()
    model.extra = nn.ModuleDict({"lm_head": nn.Linear(table.embedding_dim, table.num_embeddings, bias=False)})
    if tied:
        model.extra.lm_head.weight = table.weight
    before = model.extra.lm_head.weight.clone()
    model.resize_token_embeddings(400)
    head = model.extra.lm_head
    assert head.out_features == len(head.weight) == 400 and (head.weight is table.weight) == tied
    assert torch.equal(head.weight[: len(before)], before)
