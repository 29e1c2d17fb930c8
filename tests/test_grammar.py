import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from editcl_hf import EditCLCollator, EditCLConfig, EditCLTrainer, EditCLTrainingArguments
from editcl_hf.data import add_grammar_labels
from editcl_hf.grammar_editcl import EditCLGrammarHead, cut_arcs

# For "Ana really left market yesterday.": any deletion that takes the third word does harm.
PARENTS = [3, 3, 0, 3, 3, 3]
HARMS = np.array([[255 * (i < 3 < j) for j in range(8)] for i in range(8)], dtype=np.uint8)


@pytest.fixture
def labels(tmp_path):
    def write(sources, **changes):
        rows = [{"source": s, "parent_labels": PARENTS, "harm_labels": HARMS.tobytes()} | changes for s in sources]
        pq.write_table(pa.Table.from_pylist(rows, metadata={"terms": "A parser: MIT"}), tmp_path / "labels.parquet")
        return tmp_path / "labels.parquet"

    return write


@given(st.integers(2, 7), st.integers(0, 1000))
def test_cut_arcs_counts_the_arcs_that_cross_a_gap(slots, seed):
    torch.manual_seed(seed)
    parents, stakes = torch.rand(slots, slots).softmax(1), torch.rand(slots, 2)
    found = cut_arcs(parents[None], stakes[None])[0]
    for left, right in torch.triu_indices(slots, slots, 1).T.tolist():
        gone = (left < torch.arange(slots)) & (torch.arange(slots) < right)
        orphans, pruned = (stakes[~gone, 0] @ parents[~gone][:, gone]), (stakes[gone, 1] @ parents[gone][:, ~gone])
        torch.testing.assert_close(found[left, right], torch.stack([orphans.sum(), pruned.sum()]))


def test_padding_changes_no_harm():
    torch.manual_seed(0)
    head, hidden, mask = EditCLGrammarHead(16), torch.randn(1, 9, 16), torch.arange(9)[None] < 6
    torch.testing.assert_close(head.harms(hidden, mask)[:, :6, :6], head.harms(hidden[:, :6], mask[:, :6]))


def test_a_model_learns_the_labels_and_then_spares_what_they_protect(tiny, tokenizer, pairs, labels, tmp_path):
    """The pairs teach it to drop the verb, and the labels that this does harm."""
    data = pairs.map(lambda row: {"target": " ".join(np.delete(row["source"].split(), 2))})
    data = add_grammar_labels(data, labels(data["source"]))
    args = EditCLTrainingArguments(
        tmp_path / "run", max_steps=60, learning_rate=4e-3, save_strategy="no", disable_tqdm=True, logging_steps=20
    )
    trainer = EditCLTrainer(tiny("warm", grammar_head=True), args, train_dataset=data, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
    assert trainer.state.log_history[2]["grammar_loss"] < trainer.state.log_history[0]["grammar_loss"] / 5
    editor = pipeline("text-editing", model=str(tmp_path / "run"))
    assert "A parser: MIT" in editor.model.config.training_data
    text = "Ana really left market yesterday."
    assert editor(text)["edited_text"] == "Ana really market yesterday."
    assert "left" in editor(text, grammar_weight=40)["edited_text"]


def test_without_labels_the_head_takes_part_and_learns_nothing(tiny, tokenizer, pairs):
    model = tiny("warm", grammar_head=True).train()
    model(**EditCLCollator(tokenizer, model.config)(list(pairs))).loss.backward()
    assert all(weight.grad is not None and not weight.grad.any() for weight in model.grammar.parameters())


def test_sources_that_the_file_lacks_are_counted(pairs, labels, caplog):
    labelled = add_grammar_labels(pairs, labels(pairs["source"][2:]))
    assert [row["parent_labels"] for row in labelled][1:3] == [None, PARENTS]
    assert "2 of 32" in caplog.text


@pytest.mark.parametrize(
    "changes",
    [{"parent_labels": PARENTS[1:]}, {"parent_labels": [7] * 6}, {"harm_labels": b"\0"}, {"harm_labels": None}],
)
def test_labels_that_do_not_fit_their_source_are_refused(tiny, tokenizer, pairs, labels, changes):
    data = add_grammar_labels(pairs, labels(pairs["source"], **changes))
    with pytest.raises(ValueError, match="do not fit the 6 words of 'Ana really"):
        EditCLCollator(tokenizer, tiny("warm", grammar_head=True).config)(list(data))


def test_a_wrong_file_is_refused(pairs, labels, tmp_path):
    (tmp_path / "text").write_text("source,target\n")
    pairs.to_parquet(tmp_path / "pairs")
    for path, cause in [
        (tmp_path / "absent", "there are no grammar labels"),
        (tmp_path / "text", "not a Parquet file"),
        (tmp_path / "pairs", "no column 'parent_labels'"),
        (labels(["Another text."]), "none of the sources"),
    ]:
        with pytest.raises(ValueError, match=cause):
            add_grammar_labels(pairs, path)


def test_a_model_without_the_head_refuses_its_labels_and_its_weight(tiny, tokenizer, pairs, labels, tmp_path):
    model, data = tiny("warm"), add_grammar_labels(pairs, labels(pairs["source"]))
    with pytest.raises(ValueError, match="no grammar_head"):
        EditCLTrainer(model, EditCLTrainingArguments(tmp_path), train_dataset=data, processing_class=tokenizer)
    with pytest.raises(ValueError, match="has a grammar head"):
        model.config.decoding_for(grammar_weight=1)
    with pytest.raises(ValueError, match="needs the warm preset"):
        EditCLConfig(grammar_head=True)
