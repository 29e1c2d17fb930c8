"""The pretrained writer, and the encoder that reads drafts."""

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForSeq2SeqLM, BertConfig, T5Config, T5ForConditionalGeneration, pipeline

from editcl_hf import EditCLCollator, EditCLForTextEditing
from editcl_hf.imitation.noise import Noise
from editcl_hf.imitation.oracle import contiguous_oracle
from editcl_hf.imitation.roll_in import RollIn
from editcl_hf.network.state import State
from editcl_hf.network.t5_decoder import begin, extend
from editcl_hf.network.writer import write_gaps, writer_loss

SIZES = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "decoder_layers": 1, "dropout": 0.0}
NO_NOISE = RollIn(Noise(0, 0, 0), contiguous_oracle)


def make_backbone(folder, tokenizer, **settings):
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2, "dropout_rate": 0.0}
    model = T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), **sizes, **settings))
    if settings:
        model.lm_head = torch.nn.Linear(32, len(tokenizer), bias=False)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory, tokenizer):
    return make_backbone(tmp_path_factory.mktemp("t5"), tokenizer)


@pytest.fixture
def writer(backbone, tokenizer):
    torch.manual_seed(0)
    return EditCLForTextEditing.from_backbone(backbone, tokenizer, writer_layers=2, **SIZES).eval()


@torch.no_grad()
def test_the_decoder_gives_what_transformers_does_whole_or_a_token_at_a_time(writer, backbone):
    theirs, decoder = AutoModelForSeq2SeqLM.from_pretrained(backbone).decoder, writer.writer.decoder
    states, mask = torch.randn(3, 6, 32), torch.arange(6) < torch.tensor([[6], [2], [4]])
    rows, ids = torch.tensor([2, 0, 2]), torch.randint(5, 50, (3, 5))
    wanted = theirs(input_ids=ids, encoder_hidden_states=states[rows], encoder_attention_mask=mask[rows])[0]
    embedded, real = writer.get_input_embeddings()(ids), torch.arange(5) < torch.tensor([[5], [3], [1]])
    torch.testing.assert_close(
        extend(decoder, embedded[real], real, begin(decoder, states, mask, rows))[0], wanted[real]
    )

    _, past = extend(decoder, embedded[:, :4].flatten(0, 1), ids[:, :4] > 0, begin(decoder, states, mask, rows))
    last, _ = extend(decoder, embedded[1:, 4], ids[1:, 4:] > 0, past.select(torch.tensor([False, True, True])))
    torch.testing.assert_close(last, wanted[1:, 4])


@pytest.fixture(scope="module")
def trained(backbone, tokenizer, pairs):
    torch.manual_seed(0)
    model = EditCLForTextEditing.from_backbone(backbone, tokenizer, writer_layers=1, **SIZES).train()
    rows = [{"source": row["source"], "target": row["source"].replace("really", "was not")} for row in pairs]
    batch, optimizer = (
        EditCLCollator(tokenizer, model.config, NO_NOISE)(rows[::4]),
        torch.optim.Adam(model.parameters(), 5e-3),
    )
    for _ in range(40):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return model.eval(), rows[::4], batch


@pytest.mark.parametrize("search", ["chain", "argmax"])
def test_a_writer_learns_its_words_and_when_to_stop_and_is_saved_whole(trained, tmp_path, search):
    model, rows, _ = trained
    model.save_pretrained(tmp_path)
    editor = pipeline("text-editing", model=str(tmp_path), guards=False, search=search, max_iterations=1)
    assert [out["edited_text"] for out in editor([row["source"] for row in rows])] == [row["target"] for row in rows]


@torch.no_grad()
def test_writing_gives_a_fill_the_probability_that_the_loss_does(trained):
    model, _, batch = trained
    memory = model.encode(*(batch[name] for name in ("input_ids", "attention_mask", "word_ids", "control_ids")))
    state, gaps = (
        State.of(batch["state_pieces"], batch["state_origins"]),
        batch["gaps"][batch["placeholder_labels"] > 0],
    )
    decoded = model.decode(state, memory)
    tokens, log_probs = write_gaps(model, decoded, state, memory, gaps)
    loss = writer_loss(model, decoded, state, memory, gaps, (tokens >= 0).sum(1), tokens[tokens >= 0]).loss
    torch.testing.assert_close(loss, -log_probs.sum(), atol=1e-4, rtol=1e-3)


def test_every_weight_takes_part_in_a_step_with_nothing_to_write(writer, tokenizer):
    output = writer.train()(**EditCLCollator(tokenizer, writer.config, NO_NOISE)([{"source": "a b", "target": "a"}]))
    output.loss.backward()
    assert output.head_losses[2] == 0
    assert [name for name, weight in writer.named_parameters() if weight.grad is None] == []


def test_a_backbone_with_its_own_output_table_keeps_it(tmp_path, tokenizer):
    backbone = make_backbone(tmp_path / "t5", tokenizer, tie_word_embeddings=False)
    EditCLForTextEditing.from_backbone(backbone, tokenizer, writer_layers=1, **SIZES).save_pretrained(tmp_path / "ours")
    model, theirs = (
        EditCLForTextEditing.from_pretrained(tmp_path / "ours"),
        AutoModelForSeq2SeqLM.from_pretrained(backbone),
    )
    assert torch.equal(model.writer.lm_head.weight, theirs.lm_head.weight)
    assert not torch.equal(model.writer.lm_head.weight, model.get_input_embeddings().weight)


def test_a_writer_that_the_backbone_lacks_is_refused(tiny, backbone, tokenizer):
    with pytest.raises(ValueError, match="from 0 to the backbone's 2, not 3"):
        EditCLForTextEditing.from_backbone(backbone, tokenizer, writer_layers=3)
    bert = BertConfig(vocab_size=len(tokenizer), hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    with pytest.raises(ValueError, match="decoder of a T5 backbone, and this one is bert"):
        tiny("warm", backbone=bert, writer_layers=1)
    with pytest.raises(ValueError, match="writer_layers needs"):
        tiny("paper", writer_layers=1)


def test_the_encoder_reads_a_draft_after_its_source_in_training_and_in_editing(tiny, tokenizer, make_trainer):
    rows = [
        {"source": s, "draft": "Ana really left.", "target": t}
        for s, t in (("a", "Ana left."), ("b", "Ana really left."))
    ]
    model = tiny("warm", reads_draft=True)
    pair = EditCLCollator(tokenizer, model.config).pair(rows[0])
    assert [slot.key for slot in pair.source] == ["a", "|", "ana", "really", "left", "."]
    assert ([slot.origin for slot in pair.start], [slot.origin for slot in pair.target]) == ([3, 4, 5, 6], [3, 5, 6])
    make_trainer(
        model, Dataset.from_list(rows * 4), max_steps=50, learning_rate=2e-3, clean_share=0, finished_share=0
    ).train()
    editor = pipeline("text-editing", model=model.eval(), tokenizer=tokenizer)
    results = editor([{"text": row["source"], "draft": row["draft"]} for row in rows])
    assert [result["edited_text"] for result in results] == [row["target"] for row in rows]
    long = EditCLCollator(tokenizer, model.config).pair(rows[0] | {"source": "a " * 158})
    assert sum(len(slot.pieces) for slot in long.source) == model.config.max_source_tokens
    assert long.source[-4:] == long.start
