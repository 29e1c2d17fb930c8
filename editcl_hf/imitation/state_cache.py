"""The encoder's states of marked sentences, kept on disk. It does not learn from marks, so they never change."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..network.scoring import EditCLScoringNetwork
from ..network.vocabulary import Vocabulary
from ..text.slots import Slot

BATCH_SIZE = 20


def _key(slots: Sequence[Slot]) -> bytes:
    return hashlib.sha256(repr([slot.pieces for slot in slots]).encode()).digest()[:16]


class StateCache:
    """A file for each encoder, so that runs can share a folder. A word takes two bytes for each of its states."""

    def __init__(self, folder: str, network: EditCLScoringNetwork) -> None:
        digest = hashlib.sha256(repr(list(network.config.scorer_shape.layers)).encode())
        for tensor in (network.get_input_embeddings().weight, *network.reader.parameters()):
            digest.update(tensor.detach().float().cpu().contiguous().numpy().data)
        self.file = Path(folder).expanduser() / f"{digest.hexdigest()[:16]}.sqlite"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self._open() as database:
            database.execute("create table if not exists states (key blob primary key, value blob)")

    def _open(self) -> closing[sqlite3.Connection]:
        """Afresh each time, since the data loader's workers cannot share a connection."""
        return closing(sqlite3.connect(self.file, timeout=600))

    def fill(
        self, network: EditCLScoringNetwork, vocabulary: Vocabulary, sources: Sequence[Sequence[Slot]], progress: bool
    ) -> None:
        with self._open() as database:
            known = {key for (key,) in database.execute("select key from states")}
            missing = [slots for key, slots in {_key(slots): slots for slots in sources}.items() if key not in known]
            missing.sort(key=lambda slots: sum(len(slot.pieces) for slot in slots))
            for at in tqdm(range(0, len(missing), BATCH_SIZE), "Encoding", delay=2, disable=not progress):
                batch = missing[at : at + BATCH_SIZE]
                inputs = {name: ids.to(network.device) for name, ids in vocabulary.encoder_inputs(batch).items()}
                states = network.word_states(**inputs).half().cpu().numpy()
                rows = [(_key(slots), own[: len(slots)].tobytes()) for slots, own in zip(batch, states, strict=True)]
                with database:
                    database.executemany("insert or ignore into states values (?, ?)", rows)

    def get(self, sources: Sequence[Sequence[Slot]]) -> Tensor | None:
        """`[batch, words, states]`, or None if any sentence is missing."""
        with self._open() as database:
            rows = [database.execute("select value from states where key = ?", (_key(s),)).fetchone() for s in sources]
        if None in rows:
            return None
        states = [
            torch.frombuffer(bytearray(value), dtype=torch.float16).view(len(slots), -1)
            for (value,), slots in zip(rows, sources, strict=True)
        ]
        return torch.nn.utils.rnn.pad_sequence(states, batch_first=True)
