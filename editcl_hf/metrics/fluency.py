"""The fluency gap: how much more a language model is surprised by the outputs than by the references."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from .measure import CACHED_LINES, Line, Measure, divide

LANGUAGE_MODEL = "openai-community/gpt2"
BATCH_TOKENS = 1024


class FluencyScorer:
    """A causal language model, loaded at its first use, that remembers the latest texts it has scored."""

    def __init__(self, name: str = LANGUAGE_MODEL) -> None:
        self.name = name
        self.known: dict[str, tuple[float, int]] = {}

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self.name)

    @cached_property
    def model(self) -> Any:
        from transformers import AutoModelForCausalLM

        return AutoModelForCausalLM.from_pretrained(self.name).eval()

    def losses(self, texts: Sequence[str]) -> list[tuple[float, int]]:
        """Each text's summed loss in nats after one end-of-text token, and its number of tokens."""
        found = {text: self.known.pop(text, None) for text in dict.fromkeys(texts)}
        new = [text for text, loss in found.items() if loss is None]
        self.known |= {text: loss for text, loss in found.items() if loss is not None}
        self.known |= self._score(new) if new else {}
        losses = [self.known[text] for text in texts]
        for text in list(self.known)[:-CACHED_LINES]:
            del self.known[text]
        return losses

    def _score(self, texts: list[str]) -> dict[str, tuple[float, int]]:
        import torch
        from tqdm.auto import tqdm

        tokens = dict(zip(texts, self.tokenizer(texts, add_special_tokens=False, verbose=False).input_ids, strict=True))
        # A text longer than the model's context is scored in pieces.
        size, start = self.model.config.max_position_embeddings, self.tokenizer.eos_token_id
        pieces = [(text, ids[i : i + size]) for text, ids in tokens.items() for i in range(0, len(ids), size)]
        totals = dict.fromkeys(texts, 0.0)
        for batch in tqdm(list(by_length(pieces)), desc="Scoring fluency", disable=None, delay=2, leave=False):
            labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for _, ids in batch], True, -100)
            inputs = torch.nn.functional.pad(labels[:, :-1].clamp(min=0), (1, 0), value=start)
            with torch.inference_mode():  # padding is on the right, where no causal position sees it
                logits = self.model(inputs, attention_mask=torch.ones_like(inputs), use_cache=False).logits
                loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
            for (text, _), total in zip(batch, loss.view_as(labels).sum(dim=1).tolist(), strict=True):
                totals[text] += total
        return {text: (totals[text], len(tokens[text])) for text in texts}

    def statistics(self, lines: Sequence[Line]) -> list[tuple[float, ...]]:
        losses = self.losses([text for line in lines for text in (line.output, line.references[0])])
        return [(*output, *reference) for output, reference in zip(losses[::2], losses[1::2], strict=True)]


def by_length(pieces: list[tuple[str, list[int]]]) -> Iterator[list[tuple[str, list[int]]]]:
    pieces, start = sorted(pieces, key=lambda piece: -len(piece[1])), 0
    while start < len(pieces):
        rows = max(1, BATCH_TOKENS // len(pieces[start][1]))
        yield pieces[start : start + rows]
        start += rows


def fluency_gap(name: str = LANGUAGE_MODEL) -> Measure:
    return Measure(
        f"{name}: nats per token above the first references",
        FluencyScorer(name).statistics,
        lambda means: [divide(*means[:2]) - divide(*means[2:])],
    )
