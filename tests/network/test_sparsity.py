import copy

import pytest
import torch
from transformers import T5Config
from transformers.models.t5.modeling_t5 import T5DenseActDense

from editcl_hf import EditCLCollator
from editcl_hf.network.sparsity import EditCLSparseFeedForward


@pytest.mark.parametrize(
    ("tokens", "offset", "sparse"), [(70, 2.0, True), (70, 99, True), (70, 0, False), (9, 2.0, False)]
)
def test_outputs_and_gradients_are_those_of_the_dense_block(tokens, offset, sparse):
    torch.manual_seed(0)
    dense = T5DenseActDense(T5Config(d_model=16, d_ff=64, dropout_rate=0.0))
    dense.wi.weight.data[:, 0] = -0.5 * offset  # With a first input of 1, a bias that switches most units off.
    ours, dense_calls = EditCLSparseFeedForward(copy.deepcopy(dense)), []
    ours.wo.register_forward_hook(lambda *_: dense_calls.append(1))
    hidden = torch.randn(2, tokens, 16).index_fill(2, torch.tensor([0]), 1).requires_grad_()
    weights = torch.randn_like(hidden)

    def run(block):
        output = block(hidden)
        return output, torch.autograd.grad((output * weights).sum(), [hidden, block.wi.weight, block.wo.weight])

    torch.testing.assert_close(run(ours), run(dense), rtol=1e-4, atol=1e-5)
    assert sparse == (not dense_calls)


def test_the_bundled_encoder_uses_it(editor):
    assert sum(isinstance(module, EditCLSparseFeedForward) for module in editor.model.modules()) == 6


def test_activation_checkpointing_gives_the_same_gradient(editor, pairs):
    model = copy.deepcopy(editor.model).cpu().train()
    batch, gradients = EditCLCollator(editor.tokenizer, model.config)(list(pairs)), []
    for _ in range(2):
        torch.manual_seed(0)
        block = model.encoder.block[3].layer[1].DenseReluDense
        gradients.append(torch.autograd.grad(model(**batch).loss, [block.wi.weight, block.wo.weight]))
        model.gradient_checkpointing_enable({"use_reentrant": False})
    torch.testing.assert_close(*gradients)
