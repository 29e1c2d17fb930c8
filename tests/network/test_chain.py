"""The dynamic programmes, against listing every path."""

import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from editcl_hf.network.chain import NEVER, best_paths, edge_marginals, edge_scores, forward_scores, mean_path_score


@settings(max_examples=40)
@given(seed=st.integers(0, 999), end=st.integers(1, 6), padding=st.integers(0, 2))
def test_against_every_path(seed, end, padding):
    torch.manual_seed(seed)
    slots = end + 1 + padding
    seams, delete, survive = 3 * torch.randn(slots, slots), torch.randn(slots), torch.randn(slots)
    scores = {}
    for count in range(end):
        for inner in itertools.combinations(range(1, end), count):
            path = (0, *inner, end)
            own = sum(survive[i] if i in path else delete[i] for i in range(1, end + 1))
            scores[path] = float(own + sum(seams[edge] for edge in itertools.pairwise(path)))
    total = torch.tensor(list(scores.values())).logsumexp(0)

    edges = edge_scores(seams[None], delete[None], survive[None], torch.arange(slots)[None] <= end)
    assert forward_scores(edges)[0, end].item() == pytest.approx(total.item(), abs=1e-4)
    editable = (torch.arange(slots) > 0) & (torch.arange(slots) < end)
    assert mean_path_score(edges, editable[None]).item() == pytest.approx(sum(scores.values()) / len(scores), abs=1e-4)

    expected = torch.zeros(slots, slots)
    for path, score in scores.items():
        for edge in itertools.pairwise(path):
            expected[edge] += (score - total).exp()
    marginals = edge_marginals(edges, torch.tensor([end]))
    torch.testing.assert_close(marginals[0].exp(), expected, atol=1e-4, rtol=0)

    paths, best = best_paths(edges, torch.tensor([end]))
    for count in range(end):
        winner = max((path for path in scores if len(path) == count + 2), key=scores.get)
        assert paths[0, count, : count + 2].tolist() == list(winner[::-1])
        assert best[0, count].item() == pytest.approx(scores[winner], abs=1e-4)
    assert (best[0, end:] < NEVER / 2).all()
