"""The decoding loop: edit every row again and again, until it is settled or an iteration changes nothing."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.utils import ModelOutput

from ..network.chain import NEVER
from ..network.layers import Memory
from ..network.model import EditCLNetwork
from ..network.state import State, concatenate, fingerprints
from ..text.decoding import Decoding
from ..text.kinds import Kind
from .argmax_search import argmax_step
from .chain_search import chain_step
from .goals import Goals
from .guards import Guards
from .step import Step

# After the first iteration the chain search only repairs, so a further deletion must be plainly needed.
_REPAIR: dict[str, Any] = {"deletion_bias": -0.5, "insertion_bias": 0.0, "consensus": 0.0, "usual_ratio": None}


class Iteration(NamedTuple):
    """The rows that one iteration changed, after its reposition and after its insertions."""

    rows: Tensor
    repositioned: State
    filled: State


@dataclass
class EditCLGenerateOutput(ModelOutput):
    """Each has a row for each candidate of each input."""

    sequences: Tensor | None = None  # Token ids, without special tokens but for padding.
    state: State | None = None  # The same, with each slot's place in the starting text.
    iterations: Tensor | None = None  # How many iterations changed the text.
    scores: Tensor | None = None  # The search's score. Minus infinity where there were too few candidates.
    deletion_scores: Tensor | None = None  # For each slot of the starting text, how sure its deletion was.
    steps: tuple[Iteration, ...] | None = None


class _Active(NamedTuple):
    """The rows that are still being edited."""

    rows: Tensor  # Their places in the output.
    state: State
    memory: Memory
    first: Guards  # Those of the starting text.
    guards: Guards  # The same, at the slots of `state`.
    goals: Goals
    seen: Tensor  # [rows, iterations]: the fingerprint of each text that a row has had.

    def repeat(self, times: int) -> "_Active":
        """Each row this many times in turn, once for each of its candidates."""
        if times == 1:
            return self
        rows = torch.arange(len(self.rows) * times, device=self.rows.device)
        at = rows // times
        guards = self.guards.select(at)
        return _Active(
            rows, self.state.select(at), self.memory.select(at), guards, guards, self.goals.select(at), self.seen[at]
        )

    def advance(self, result: State, going: Tensor, token_traits: Tensor) -> "_Active":
        """The rows that are `going` on, with their results."""
        at = going.nonzero()[:, 0]
        state, first = result.select(at).trim(), self.first.select(at)
        seen = torch.cat([self.seen[at], _fingerprints(state)], 1)
        guards = first.follow(state, token_traits)
        return _Active(self.rows[at], state, self.memory.select(at), first, guards, self.goals.select(at), seen)


class _Record:
    """What the iterations have done, gathered for the output."""

    def __init__(self, active: _Active, first_step: Step, with_steps: bool) -> None:
        self.scores = first_step.scores.masked_fill(first_step.scores < NEVER / 2, -math.inf)
        self.iterations, self.deletion_scores = torch.zeros_like(active.rows), torch.zeros_like(active.state.scores)
        self.with_steps = with_steps
        self.steps: list[Iteration] = []
        self.finished: list[tuple[Tensor, State]] = []

    def note(self, active: _Active, step: Step, changed: Tensor, going: Tensor) -> None:
        rows, anchors = active.rows, active.state.anchors
        self.iterations[rows] += changed
        gone = step.deletion_probabilities * (~step.keep & (anchors >= 0) & changed[:, None])
        self.deletion_scores.index_put_((rows[:, None], anchors.clamp(min=0)), gone, accumulate=True)
        if self.with_steps and changed.any():
            repositioned = step.placed.keep(step.keep).select(changed)
            self.steps.append(Iteration(rows[changed], repositioned, step.result.select(changed)))
        for done, outcome in ((~changed, active.state), (changed & ~going, step.result)):
            if done.any():
                self.finished.append((rows[done], outcome.select(done)))

    def output(self, pad_token_id: int) -> EditCLGenerateOutput:
        rows, states = zip(*self.finished, strict=True)
        state = concatenate(states).select(torch.cat(rows).argsort()) if len(states) > 1 else states[0]
        sequences = state.tokens(pad_token_id)
        return EditCLGenerateOutput(
            sequences, state, self.iterations, self.scores, self.deletion_scores, tuple(self.steps)
        )


def iterate(
    network: EditCLNetwork,
    state: State,
    memory: Memory,
    guards: Guards,
    goals: Goals,
    settings: Decoding,
    candidates: int,
    with_steps: bool,
) -> EditCLGenerateOutput:
    """The first iteration gives each row its `candidates`, and each of those then goes on by itself."""
    search, later = (
        (chain_step, replace(settings, **_REPAIR)) if settings.search == "chain" else (argmax_step, settings)
    )
    step = search(network, state, memory, guards, goals, settings, candidates)
    rows = torch.arange(len(state.origins), device=state.origins.device)
    active = _Active(rows, state, memory, guards, guards, goals, _fingerprints(state)).repeat(candidates)
    record = _Record(active, step, with_steps)
    for left in reversed(range(settings.max_iterations)):
        changed = _changed(active, step, network.token_traits)
        going = (changed if step.settled is None else changed & ~step.settled) & (left > 0)
        record.note(active, step, changed, going)
        if not going.any():
            break
        active = active.advance(step.result, going, network.token_traits)
        step = search(network, active.state, active.memory, active.guards, active.goals, later, 1)
    return record.output(network.config.pad_token_id or 0)


def _fingerprints(state: State) -> Tensor:
    return fingerprints(state.pieces.flatten(1))[:, None]


def _changed(active: _Active, step: Step, token_traits: Tensor) -> Tensor:
    """A text that was seen before is a fixed point or a cycle. A text with words never loses them all."""
    changed = ~(_fingerprints(step.result) == active.seen).any(1)
    if step.settled is None:
        worded = (active.first.follow(step.result, token_traits).kinds == Kind.WORD).any(1)
        changed &= worded | ~(active.guards.kinds == Kind.WORD).any(1)
    return changed
