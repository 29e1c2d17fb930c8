"""A T5 encoder and the scorer as one ONNX graph, from a sentence's tokens to the logits of its edits.

It follows `network/scorer.py` step by step, and the export checks it against that. A run takes one sentence, so nothing
is padded or masked and no result can depend on a batch. Larger products would be hardly faster on a CPU.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..network.scorer import FURTHER_SPANS, Changes, EditCLScorer
from ..network.scoring import EditCLScoringNetwork
from ..text.phrasebook import FEATURES
from ..text.tokens import LONGEST_SWAP
from .graph_writing import FLOAT, INT64, Graph
from .quantization import quantize, quantize_lstms, quantize_table


def scorer_graph(onnx: Any, model: EditCLScoringNetwork, int8: bool) -> Any:
    """The `ModelProto`. `places` has the spans that it chose to review, then the swaps. `logits` has a row for each."""
    g = Graph(onnx)
    ids, word_ids = (g.input(name, INT64, "tokens") for name in ("ids", "word_ids"))
    swaps, tokens = g.input("swaps", INT64, "swaps", 2), g.input("swap_tokens", INT64, "swaps", LONGEST_SWAP)
    features = g.input("swap_features", FLOAT, "swaps", FEATURES)

    table = model.scorer_embeddings()(torch.arange(model.config.vocab_size)).numpy()
    stored = list(map(g.constant, quantize_table(table) if int8 else [table]))

    def embed(ids: str) -> str:
        rows, *scales = (g.Gather(part, g.Reshape(ids, [-1])) for part in stored)
        return g.Flatten(g.Mul(g.floats(rows), *scales)) if scales else rows

    count = g.Add(g.ReduceMax(word_ids, keepdims=0), 1)
    members = g.floats(g.Equal(g.Unsqueeze(g.Range(0, count, 1), [1]), word_ids))
    states = _layers(g, model.reader, model.config.scorer_shape.layers, embed(ids))
    hidden = _read(g, model.scorer, g.Div(g.MatMul(members, states), g.ReduceSum(members, [1])))
    spans, chances = _propose(g, model.scorer, hidden, count)
    places = g.Concat(spans, swaps, axis=0)
    written = _new_words(g, model.scorer, tokens, _at_one_scale(g, embed(g.Max(tokens, 0)), table.shape[1]))
    logits = _review(g, model.scorer, hidden, count, places, chances, written, features)

    proto = g.finish({"places": (places, INT64), "logits": (logits, FLOAT)})
    onnx.helper.set_model_props(proto, {"phrasebook": model.phrasebook.to_index()})
    if int8:
        quantize(onnx, proto)
        quantize_lstms(onnx, proto.graph)
    return proto


def check_scorer_graph(model: EditCLScoringNetwork, run: Callable[[dict[str, Tensor]], list[Tensor]]) -> None:
    """`run` is the float32 graph. It is given a long sentence of random tokens, two to a word, and two swaps."""
    generator, count = torch.Generator().manual_seed(0), min(150, model.config.max_source_tokens)
    ids = torch.randint(model.config.vocab_size, (count,), generator=generator)
    word_ids, features = torch.arange(count) // 2, torch.rand(2, FEATURES, generator=generator)
    tokens = F.pad(ids[:4].view(2, 2), (0, LONGEST_SWAP - 2), value=-1)
    swaps = {"swaps": torch.tensor([[0, 1], [1, 3]]), "swap_tokens": tokens, "swap_features": features}
    places, logits = run({"ids": ids, "word_ids": word_ids} | swaps)

    lengths, deletions = word_ids[-1:] + 1, (0, 0, len(places) - 2, 0)
    hidden = model.scorer.read(model.word_states(ids[None], torch.ones(1, count), word_ids[None]), lengths)
    changes = Changes(F.pad(places, (1, 0)), F.pad(tokens, deletions, value=-1), F.pad(features, deletions))
    expected = torch.stack(model.review(hidden, lengths, model.scorer.propose(hidden), changes), 1)
    expected[-2:, 2] = 0  # A swap is neither a trim nor a cut.
    if not torch.allclose(logits, expected, 1e-2, 1e-2):
        raise ValueError("this model's scorer gives other results in ONNX than in PyTorch: use the torch back end")


def _at_one_scale(g: Graph, rows: str, width: int) -> str:
    return g.LayerNormalization(rows, np.ones(width))


def _layers(g: Graph, encoder: Any, wanted: list[int], embedded: str) -> str:
    """`run_layers`, as `[tokens, states]`."""
    config = encoder.config

    def norm(rows: str, layer: Any) -> str:
        return g.RMSNormalization(rows, layer.weight, epsilon=config.layer_norm_epsilon)

    first, far = encoder.block[0].layer[0].SelfAttention, config.relative_attention_max_distance
    by_offset = first.compute_bias(2 * far + 1, 2 * far + 1)[:, :, far]
    positions = g.Range(0, g.Squeeze(g.Shape(embedded, end=1)), 1)
    offsets = g.Clip(g.Sub(positions, g.Unsqueeze(positions, [1])), -far, far)
    bias = g.Gather(by_offset, g.Add(offsets, far), axis=2)

    heads, layers = dict.fromkeys(("q_num_heads", "kv_num_heads"), config.num_heads), [g.Unsqueeze(embedded, [0])]
    for block in encoder.block[: max(wanted)]:
        (attending, feeding), hidden = block.layer, layers[-1]
        own, dense = attending.SelfAttention, feeding.DenseReluDense
        parts = g.columns(g.linear(norm(hidden, attending.layer_norm), own.q, own.k, own.v), 3)
        hidden = g.Add(hidden, g.linear(g.Attention(*parts, bias, scale=1.0, **heads), own.o))
        rows = norm(hidden, feeding.layer_norm)
        if config.is_gated_act:
            active = g.Mul(g.Gelu(g.linear(rows, dense.wi_0), approximate="tanh"), g.linear(rows, dense.wi_1))
        else:
            active = g.Relu(g.linear(rows, dense.wi))
        layers.append(g.Add(hidden, g.linear(active, dense.wo)))
    if max(wanted) == len(encoder.block):
        layers[-1] = norm(layers[-1], encoder.final_layer_norm)
    return g.Squeeze(g.join(*(_at_one_scale(g, layers[number], config.d_model) for number in wanted)), [0])


def _read(g: Graph, scorer: EditCLScorer, states: str) -> str:
    lower = _both_ways(g, scorer.layers[0], g.Pad(g.linear(states, scorer.words), [1, 0, 1, 0]))
    return g.Add(lower, _both_ways(g, scorer.layers[1], lower))


def _both_ways(g: Graph, layer: Any, rows: str) -> str:
    def stacked(name: str) -> Tensor:
        """ONNX has the gates in another order."""
        own = torch.stack([getattr(way, f"{name}_l0") for way in (layer.onward, layer.back)])
        return own.unflatten(1, (4, -1))[:, [0, 3, 1, 2]].flatten(1, 2)

    weights = stacked("weight_ih"), stacked("weight_hh"), torch.cat([stacked("bias_ih"), stacked("bias_hh")], 1)
    size = layer.onward.hidden_size
    return g.Flatten(g.LSTM(g.Unsqueeze(rows, [1]), *weights, direction="bidirectional", hidden_size=size))


def _propose(g: Graph, scorer: EditCLScorer, hidden: str, count: str) -> tuple[str, str]:
    """The likeliest spans, `[spans, 2]`, and their log-probabilities of being unmarked, a trim or a cut."""
    before, first, last, after, query, key = g.columns(g.linear(hidden, scorer.sides), 6)
    width, words = scorer.span.in_features, g.Range(0, count, 1)

    def at(rows: str, shift: int, flipped: bool = False) -> str:
        """A row for each word, from `shift` places to its right."""
        rows = g.Gather(rows, g.Add(words, 1 + shift))
        return g.Gather(rows, np.arange(width)[::-1].copy(), axis=1) if flipped else rows

    ends = g.NonZero(g.LessOrEqual(g.Unsqueeze(words, [1]), words))
    i, j, spans = g.Gather(ends, 0), g.Gather(ends, 1), g.Transpose(ends)
    left, right = g.Add(at(before, -1), at(first, 0)), g.Add(at(last, 0), at(after, 1))
    lengths = scorer.span_length(torch.arange(scorer.LONGEST_SPAN + 1))
    length = g.Gather(lengths, g.Min(g.Sub(j, i), scorer.LONGEST_SPAN))
    logits = g.linear(g.Relu(g.Sum(g.Gather(left, i), g.Gather(right, j), length)), scorer.span)
    query, key = g.Add(at(query, -1), at(query, 0, True)), g.Add(at(key, 1), at(key, 0, True))
    match = g.Div(g.GatherND(g.Gemm(query, key, transB=1), spans), width**0.5)
    prior = g.Mul(g.Unsqueeze(g.Sub(scorer.UNMARKED_PRIOR, match), [1]), [1.0, 0.0, 0.0])
    chances = g.LogSoftmax(g.Add(logits, prior))
    most = g.Min(g.Shape(i), g.Add(count, FURTHER_SPANS))
    _, best = g.TopK(g.Gather(chances, 0, axis=1), most, largest=0, outputs=2)
    return g.Add(g.Gather(spans, best), [0, 1]), g.Gather(chances, best)


def _new_words(g: Graph, scorer: EditCLScorer, tokens: str, embedded: str) -> str:
    vectors = g.Reshape(g.linear(embedded, scorer.token), [-1, LONGEST_SWAP, scorer.token.out_features])
    real = g.floats(g.GreaterOrEqual(tokens, 0))
    counts = g.Max(g.ReduceSum(real, [1]), 1.0)
    last = g.floats(g.Equal(counts, np.arange(1.0, LONGEST_SWAP + 1)))
    picked = (g.ReduceSum(g.Mul(vectors, g.Unsqueeze(shares, [2])), [1], keepdims=0) for shares in (last, real))
    parts = g.Gather(vectors, 0, axis=1), next(picked), g.Div(next(picked), counts)
    return g.linear(g.join(*parts), scorer.written)


def _review(
    g: Graph, scorer: EditCLScorer, hidden: str, count: str, places: str, chances: str, written: str, features: str
) -> str:
    """`Review` as `[changes, 3]`. `chances` are the deletions', which come first, and the last two the swaps'."""
    deletions, swaps = g.Shape(chances, end=1), g.Shape(features, end=1)

    def of_swaps(rows: str) -> str:
        """With zeros for the deletions."""
        return g.Pad(rows, g.join(deletions, [0, 0, 0]))

    def of_deletions(rows: str) -> str:
        return g.Pad(rows, g.join([0, 0], swaps, [0]))

    unmarked, trim, cut = g.columns(chances, 3)
    proposed = of_deletions(g.Sub(g.ReduceLogSumExp(g.join(trim, cut), [1]), unmarked))
    slight, features = of_deletions(g.Sub(trim, cut)), of_swaps(features)
    swap = g.Sub(1.0, of_deletions(g.Expand(1.0, g.Shape(trim))))
    first, end = (g.Gather(places, side, axis=1) for side in range(2))
    words, length = g.Unsqueeze(g.floats(g.Sub(end, first)), [1]), g.floats(count)

    place = g.linear(_surroundings(g, scorer.narrow, hidden, first, end, words, length), scorer.place)
    facts = g.join(features, swap, g.Div(words, length), g.Log(words), g.Div(proposed, 4.0), g.Tanh(slight))
    sizes = [scorer.facts.out_features, scorer.place.out_features - scorer.facts.out_features]
    place, written = (g.Split(rows, sizes, axis=1, outputs=2) for rows in (place, of_swaps(written)))
    added = g.Relu(g.Sum(place[0], written[0], g.linear(facts, scorer.facts)))
    mixed = g.Relu(g.linear(g.join(added, g.Mul(place[1], written[1])), scorer.mix))
    swap_marked, swap_safe, deletion_safe = g.columns(g.linear(mixed, scorer.verdict), 3)
    by_tally = g.columns(g.linear(features, scorer.tallies), 2)

    is_swap = g.Greater(swap, 0.0)
    marked = g.Where(is_swap, g.Add(swap_marked, by_tally[0]), proposed)
    return g.join(marked, g.Add(marked, g.Where(is_swap, g.Add(swap_safe, by_tally[1]), deletion_safe)), slight)


def _surroundings(g: Graph, narrow: nn.Linear, hidden: str, first: str, end: str, words: str, length: str) -> str:
    rows = g.linear(hidden, narrow)
    upto = g.CumSum(rows, 0)
    inside = g.Sub(g.Gather(upto, end), g.Gather(upto, first))
    outside = g.Sub(g.Gather(upto, -1), inside)
    ends = (g.Gather(rows, at) for at in (first, g.Add(first, 1), end, g.Add(end, 1)))
    return g.join(*ends, g.Div(inside, words), g.Div(outside, g.Sub(g.Add(length, 2.0), words)))
