import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from editcl_hf.metrics import fluency
from editcl_hf.metrics.measure import Line


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language_model")
    tokenizer = Tokenizer(models.WordLevel({"a": 0, "b": 1, "c": 2, "<end>": 3}, unk_token="c"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"vocab_size": 4, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 2}
    GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=3, eos_token_id=3, initializer_range=1.0)).save_pretrained(folder)
    return str(folder)


def loss_alone(folder, text):
    ids = torch.tensor([[3, *map("abc".index, text.split())]])
    return GPT2LMHeadModel.from_pretrained(folder)(ids, labels=ids).loss.item() * len(text.split())


def test_gap_is_the_difference_of_losses_per_token(folder):
    measure = fluency.fluency_gap(folder)
    lines = [Line("", "a b c a b", ("b", "c c")), Line("", "c", ("a a b",)), Line("", "", ("b",))]
    outputs = loss_alone(folder, "a b c a b") + loss_alone(folder, "c")
    references = 2 * loss_alone(folder, "b") + loss_alone(folder, "a a b")
    [gap] = measure.summarize(np.mean(measure.statistics(lines), axis=0))
    assert gap == pytest.approx(outputs / 6 - references / 5, abs=1e-5)


def test_text_longer_than_the_context_is_scored_in_full(folder):
    whole, first, rest = fluency.FluencyScorer(folder).losses(["a b " * 4 + "c a", "a b " * 4, "c a"])
    assert whole == pytest.approx((first[0] + rest[0], 10))


def test_each_text_is_scored_once_and_the_oldest_is_forgotten(folder, monkeypatch):
    monkeypatch.setattr(fluency, "CACHED_LINES", 3)
    scorer, rows = fluency.FluencyScorer(folder), []
    scorer.model.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))
    for texts in (["a", "b", "a"], ["b", "a"], ["c", "a b"]):
        scorer.losses(texts)
    assert rows == [2, 2]
    assert list(scorer.known) == ["a", "c", "a b"]
