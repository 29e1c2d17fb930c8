"""What one decoder pass of the warm preset says of every seam."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from ..network.chain import edge_marginals
from ..network.heads import chain_edges
from ..network.layers import Decoded, Memory
from ..network.model import EditCLNetwork
from ..network.state import State


class Reading(NamedTuple):
    state: State
    decoded: Decoded
    pointers: Tensor  # [batch, slots, slots]: what a slot receives if it survives.
    marginals: Tensor  # [batch, slots, slots]: the log-probability of each seam.
    transitions: Tensor  # The same, given that its left slot survives.
    counts: Tensor  # [batch, slots, slots, counts]: the log-probability of each number of tokens in each gap.
    deletion: Tensor  # [batch, slots]: the probability that a slot is deleted.


def read(network: EditCLNetwork, state: State, memory: Memory) -> Reading:
    decoded = network.decode(state, memory)
    logits = network.warm_heads.reposition_logits(*decoded, state)
    seams, gaps, features = network.warm_heads.seams(decoded.hidden, state)
    counts = network.warm_heads.placeholder(features).float().log_softmax(1)
    counts = counts.new_zeros(*seams.shape, counts.shape[1]).index_put_(gaps.unbind(1), counts)
    marginals = edge_marginals(chain_edges(logits, seams, state), state.ends)
    pointers = F.pad(logits[..., 1:].softmax(2), (1, 0))
    deletion = (1 - marginals.exp().sum(1)).clamp(min=0) * state.editable
    return Reading(state, decoded, pointers, marginals, marginals.log_softmax(2), counts, deletion)
