"""t5-small, fine-tuned on a task's pairs for as long as EditCL took."""

import random
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, set_seed

from editcl_hf.data.schema import Row

MODEL = "google-t5/t5-small"
BATCH_SIZE, WINDOW = 16, 16  # This many batches are sorted by length together.
LEARNING_RATE, WARMUP = 7e-4, 0.05


def prompt(row: Mapping[str, Any]) -> str:
    return f"{row['source']} | {row['draft']}" if row.get("draft") else row["source"]


def draw_batches(rows: Sequence[Row], clean_share: float, rng: random.Random) -> list[list[Row]]:
    """One epoch. Like EditCL, it follows the rows' weights and sees some targets as inputs."""
    drawn = [row for row in rows for _ in range(int((row.get("weight") or 1) + rng.random()))]
    rng.shuffle(drawn)
    side = "draft" if rows[0].get("draft") else "source"
    drawn = [{**row, side: row["target"]} if rng.random() < clean_share else row for row in drawn]
    batches = []
    for at in range(0, len(drawn), BATCH_SIZE * WINDOW):
        window = sorted(drawn[at : at + BATCH_SIZE * WINDOW], key=lambda row: len(prompt(row)))
        batches += [window[i : i + BATCH_SIZE] for i in range(0, len(window), BATCH_SIZE)]
    rng.shuffle(batches)
    return batches


def train(rows: Sequence[Row], seconds: float, clean_share: float, folder: Path) -> int:
    """The learning rate follows the clock, so that it has decayed when the time is up. Returns the pairs seen."""
    set_seed(1)
    tokenizer, model = (
        AutoTokenizer.from_pretrained(MODEL),
        AutoModelForSeq2SeqLM.from_pretrained(MODEL, dropout_rate=0.0),
    )
    optimizer = torch.optim.AdamW(model.train().parameters(), betas=(0.9, 0.98), weight_decay=0, fused=True)
    rng, start, seen = random.Random(1), time.process_time(), 0
    batches: list[list[Row]] = []
    while (spent := (time.process_time() - start) / seconds) < 1:
        batches = batches or draw_batches(rows, clean_share, rng)
        batch = batches.pop()
        targets = [row["target"] for row in batch]
        inputs = tokenizer(list(map(prompt, batch)), text_target=targets, padding=True, return_tensors="pt")
        inputs["labels"][inputs["labels"] == tokenizer.pad_token_id] = -100
        model(**inputs).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(spent / WARMUP, 1 - spent)
        optimizer.step()
        optimizer.zero_grad()
        seen += len(batch)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return seen


class Rewriter:
    """Greedy decoding, in batches of like length."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer, self.model = (
            AutoTokenizer.from_pretrained(folder),
            AutoModelForSeq2SeqLM.from_pretrained(folder),
        )

    def __call__(self, rows: Sequence[Row]) -> list[str]:
        distinct, outputs = sorted(dict.fromkeys(map(prompt, rows)), key=len), []
        for at in range(0, len(distinct), 32):
            inputs = self.tokenizer(distinct[at : at + 32], padding=True, return_tensors="pt")
            ids = self.model.generate(**inputs, max_new_tokens=inputs.input_ids.shape[1] * 3 // 2 + 5)
            outputs += self.tokenizer.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        by_prompt = dict(zip(distinct, outputs, strict=True))
        return [by_prompt[prompt(row)].strip() for row in rows]
