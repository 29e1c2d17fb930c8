import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from editcl_hf.data import train_bpe


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bpe")
    train_bpe(iter(["the cat sat on the mat", "the cat and The dog"] * 5), merges=10).save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


def test_the_vocabulary_has_specials_bytes_and_merges(tokenizer):
    assert len(tokenizer) == 4 + 256 + 10
    assert [tokenizer.bos_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id] == [
        0,
        1,
        2,
        3,
    ]


def test_the_first_word_is_tokenised_like_the_others(tokenizer):
    encoding = tokenizer("cat the cat", return_offsets_mapping=True)
    assert encoding.tokens() == ["<s>", "Ġcat", "Ġthe", "Ġcat", "</s>"]
    assert encoding["offset_mapping"][1:-1] == [(0, 3), (4, 7), (8, 11)]


@given(st.text().map(str.strip))
def test_any_text_survives(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)) == text
