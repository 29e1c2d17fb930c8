"""From rows of text to the tensors that `EditCLForTextEditing.forward` takes."""

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ..configuration_editcl import EditCLConfig
from ..network.heads import IGNORE
from ..network.model import EditCLNetwork
from ..network.state import State
from ..network.vocabulary import Vocabulary, pad
from ..text.alignment import beside_draft
from ..text.slots import Slot
from ..text.words import split_words
from .arguments import preset_roll_in
from .learner import distinct_sources
from .presets import TRAINING_PRESETS
from .replay import with_capitals_to_write
from .roll_in import Demonstration, Learner, Pair

RollInPolicy = Callable[[Sequence[Pair], random.Random, Learner | None], list[Demonstration]]


def _clean(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """The row as it would be if its text needed no edit."""
    return {**row, "source" if row.get("draft") is None else "draft": row["target"]}


class EditCLCollator:
    """Makes the roll-in and the oracle's labels for a list of rows, each with a `source` and a `target`.

    ```python
    batch = EditCLCollator(tokenizer, model.config)([{"source": "a b c d e", "target": "c a t"}])
    model(**batch).loss.backward()
    ```

    Without noise, and with letters for token ids, that batch is:

        input_ids           [[a, b, c, d, e, </s>]]         each distinct source once
        word_ids            [[0, 1, 2, 3, 4, -1]]           the slot of each token
        state_pieces        [[BOS, a, b, c, d, e, EOS]]     each distinct decoder input once, [states, slots, pieces]
        state_origins       [[0, 1, 2, 3, 4, 5, 0]]
        state_sources       [0]                             the source of each state
        reposition_states   [0]                             the state of each pair
        reposition_labels   [[-100, 0, 0, 3, 1, 0, -100]]
        gaps                [[0, 0, 3], [0, 3, 4], [0, 4, 6]]   state, left slot, right slot
        placeholder_labels  [0, 0, 1]
        token_labels        [t]

    In the paper preset the placeholder and token heads have states of their own: `c a` and `c a PLACEHOLDER`.
    Pass `model` if the roll-in needs the model's own choices.
    """

    def __init__(
        self,
        tokenizer: Any,
        config: EditCLConfig,
        roll_in: RollInPolicy | None = None,
        model: EditCLNetwork | None = None,
        seed: int = 0,
    ) -> None:
        self.vocabulary = Vocabulary(tokenizer, config.whole_words, config.ignore_case)
        self.config, self.roll_in = config, roll_in or preset_roll_in(config.preset)
        self.preset = TRAINING_PRESETS[config.preset]
        self.learner = None if model is None else self.preset.learner(model, self.vocabulary)
        self.rng = random.Random(seed)
        self._tokens: Sequence[str] | None = None
        self._names: list[str] = []
        self._ids: dict[tuple, tuple[int, ...]] = {}

    def read(self, row: Mapping[str, Any]) -> Pair:
        """A row as slots. The draft's and the target's origins are not yet those in the source."""
        source, target = (self.vocabulary.slots(split_words(row[side])) for side in ("source", "target"))
        start = source if row.get("draft") is None else self.vocabulary.slots(split_words(row["draft"]))
        if start is not source and self.config.reads_draft:
            source, start = beside_draft(source, start, self.vocabulary, self.config.max_source_tokens)
        return Pair(source, start, with_capitals_to_write(target, row, self.config), self._control_ids(row))

    def _control_ids(self, row: Mapping[str, Any]) -> tuple[int, ...]:
        """Remembered until a control is declared, since a corpus has few combinations."""
        tokens = self.config.control_tokens
        if tokens is not self._tokens:
            self._tokens, self._names, self._ids = tokens, list(self.config.controls), {}
        values = tuple(map(row.get, self._names))
        if values not in self._ids:
            controls = dict(zip(self._names, values, strict=True))
            if "mode" in controls:
                controls["mode"] = controls["mode"] or self.config.modes[0]
            self._ids[values] = tuple(self.config.control_ids(controls))
        return self._ids[values]

    def pair(self, row: Mapping[str, Any]) -> Pair:
        pair = self.read(row)
        return self.preset.trace_origins(pair, pair.start if self.config.reads_draft else pair.source)

    def __call__(self, rows: Sequence[Mapping[str, Any]], seed: int | None = None) -> dict[str, torch.Tensor]:
        rng = self.rng if seed is None else random.Random(seed)
        share = getattr(self.roll_in, "clean_share", 0)
        pairs = [self.pair(_clean(row) if share and rng.random() < share else row) for row in rows]
        return self.tensors(pairs, self.roll_in(pairs, rng, self.learner))

    def tensors(self, pairs: Sequence[Pair], demonstrations: Sequence[Demonstration]) -> dict[str, torch.Tensor]:
        inputs, sources = distinct_sources(pairs, self.vocabulary)
        known: dict[tuple, int] = {}
        states: list[tuple[int, Sequence[Slot]]] = []

        def add_state(source: int, slots: Sequence[Slot]) -> int:
            number = known.setdefault((source, *slots), len(states))
            if number == len(states):
                states.append((source, slots))
            return number

        rows, labels, gaps, tokens = [], [], [], []
        counts: list[int] = []
        for pair, source, (state, state_labels, insertion) in zip(pairs, sources, demonstrations, strict=True):
            rows.append(add_state(source, state))
            labels.append([IGNORE, *state_labels])
            fills = [self._fill(pair.target, gap) for gap in insertion.gaps]
            counts += map(len, fills)
            read = self.preset.insertion_inputs(pair.target, insertion, fills)
            number = add_state(source, read.state)
            if read.masked is not None:
                states.append((source, read.masked))
            tokens += read.tokens
            gaps += [(number, left, right) for left, right in itertools.pairwise(read.kept)]

        batch = State.from_slots([slots for _, slots in states])
        return inputs | {
            "state_pieces": batch.pieces,
            "state_origins": batch.origins,
            "state_sources": torch.tensor([source for source, _ in states]),
            "reposition_states": torch.tensor(rows),
            "reposition_labels": pad(labels, IGNORE, batch.origins.shape[1]),
            "gaps": torch.tensor(gaps),
            "placeholder_labels": torch.tensor(counts),
            "token_labels": torch.tensor(tokens, dtype=torch.long),
        }

    def _fill(self, target: Sequence[Slot], gap: Sequence[int]) -> list[int]:
        """As many whole slots of a gap as one iteration can insert."""
        pieces: list[int] = []
        for position in gap:
            if len(pieces) + len(target[position].pieces) > self.config.max_placeholders:
                return pieces or list(target[position].pieces[: self.config.max_placeholders])
            pieces += target[position].pieces
        return pieces
