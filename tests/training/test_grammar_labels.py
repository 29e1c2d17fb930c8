import re

import pytest
from datasets import Dataset
from grammar_rules import Token, label
from label_grammar import write_labels

from editcl_hf import EditCLCollator
from editcl_hf.data import add_grammar_labels
from editcl_hf.words_editcl import split_words

# Each token is text/head/role/tag, with heads counted from 0.
PARSES = [
    "The/2/det/DT old/2/amod/JJ ferry/3/nsubj/NN left/3/ROOT/VBD the/5/det/DT port/3/dobj/NN at/3/prep/IN "
    "noon/6/pobj/NN ./3/punct/.",
    "Ana/1/nsubj/NNP said/1/ROOT/VBD that/4/mark/IN it/4/nsubj/PRP rained/1/ccomp/VBD ./1/punct/.",
    "Although/2/mark/IN it/2/nsubj/PRP rained/5/advcl/VBD ,/5/punct/, we/5/nsubj/PRP swam/5/ROOT/VBD and/5/cc/CC "
    "sang/5/conj/VBD ./5/punct/.",
    "Ships/7/nsubj/NNS ,/0/punct/, which/4/nsubjpass/WDT were/4/auxpass/VBD built/0/relcl/VBN here/4/advmod/RB "
    ",/0/punct/, sank/7/ROOT/VBD ./7/punct/.",
    "Ana/2/poss/NNP 's/0/case/POS dog/3/nsubj/NN ran/3/ROOT/VBD ./3/punct/. It/6/nsubj/PRP won/6/ROOT/VBD ./6/punct/.",
]


def read(parse):
    text, tokens = "", []
    for word, head, role, tag in (token.split("/") for token in parse.split()):
        text += " " * bool(text and word[0].isalpha())
        tokens.append(Token(len(text), int(head), role, tag))
        text += word
    return text, tokens


TOKENS = dict(map(read, PARSES))


def harm(marked):
    text = re.sub(r"[][]", "", marked)
    start, end = marked.index("["), marked.index("]") - 1
    gone = [slot for slot, word in enumerate(split_words(text), 1) if start <= word.start < end]
    return label(text, TOKENS[text])[1][gone[0] - 1, gone[-1] + 1]


@pytest.mark.parametrize(
    "marked",
    [
        "The [old] ferry left the port at noon.",
        "The old ferry left the port [at noon].",
        "[Ana said that] it rained.",
        "Ana said [that] it rained.",
        "[Although it rained,] we swam and sang.",
        "Although it rained, we swam [and sang].",
        "Although it rained, we [swam and] sang.",
        "Ships[, which were built here,] sank.",
        "Ships, [which were] built here, sank.",
        "Ana's dog ran. [It won.]",
    ],
)
def test_harmless_deletions(marked):
    assert harm(marked) <= 0.2


@pytest.mark.parametrize(
    "marked",
    [
        "[The] old ferry left the port at noon.",
        "[The old ferry] left the port at noon.",
        "The old [ferry] left the port at noon.",
        "The old ferry [left] the port at noon.",
        "The old ferry left the port at [noon].",
        "[Ana said] that it rained.",
        "[Although] it rained, we swam and sang.",
        "Although it rained[, we swam and sang].",
        "Although it rained, we swam and [sang].",
        "Although it rained, we swam [and] sang.",
        "Ships[, which were built here], sank.",
        "Ships, [which] were built here, sank.",
        "Ana's dog ran[.] It won.",
    ],
)
def test_harmful_deletions(marked):
    assert harm(marked) >= 0.6


def test_written_labels_reach_the_model_word_by_word(tiny, tokenizer, tmp_path):
    write_labels(TOKENS.items(), "a parser: MIT", str(tmp_path / "labels"))
    text = "Ana's dog ran. It won."
    data = add_grammar_labels(Dataset.from_dict({"source": [text], "target": ["It won."]}), tmp_path / "labels")
    batch = EditCLCollator(tokenizer, tiny("warm", grammar_head=True).config)(list(data))
    assert batch["parent_labels"].tolist() == [[-100, 2, 3, 0, 3, 6, 0, 6, -100]]
    assert batch["harm_labels"][0].numpy() == pytest.approx(label(text, TOKENS[text])[1], abs=0.01)
    assert "model-labelled with a parser: MIT" in data.info.license
