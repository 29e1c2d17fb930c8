"""The autoregressive baseline, from Transformers' own classes, on the data and the settings of an EditCL recipe.

Under the paper preset it is a Transformer base trained from scratch. Under the warm one it is the whole backbone,
which must then be an encoder-decoder such as t5-small.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from systems import BATCH_SIZE
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BartConfig,
    DataCollatorForSeq2Seq,
    EarlyStoppingCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TrainerCallback,
    set_seed,
)

from editcl_hf import EditCLConfig, EditCLTrainingArguments
from editcl_hf.imitation.checkpoints import last_whole_checkpoint, list_contents
from editcl_hf.imitation.recipe import DataArguments, ModelArguments, parse_json
from editcl_hf.imitation.stages import paper_tokenizer
from editcl_hf.metrics.tuning import Settings
from editcl_hf.text.readability import GRADES, grade

SHARED_ARGUMENTS = """output_dir seed max_steps num_train_epochs learning_rate warmup_steps lr_scheduler_type adam_beta2
weight_decay gradient_accumulation_steps bf16 tf32 use_cpu eval_strategy eval_steps save_strategy save_steps
save_total_limit load_best_model_at_end per_device_eval_batch_size logging_steps disable_tqdm dataloader_num_workers
dataloader_persistent_workers"""


class MarkWhole(TrainerCallback):
    """Only a checkpoint with a list of its contents is resumed from."""

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        list_contents(Path(args.output_dir, f"checkpoint-{state.global_step}"))


def with_grades(source: str, source_grade: int | None, target_grade: int | None) -> str:
    return f"<source_{source_grade or grade(source)}><target_{target_grade}>{source}" if target_grade else source


def build(args: ModelArguments, pairs: Any) -> tuple[Any, Any]:
    tokenizer = AutoTokenizer.from_pretrained(args.backbone) if args.preset == "warm" else paper_tokenizer(args, pairs)
    tokenizer.add_tokens([f"<{side}_{number}>" for side in ("source", "target") for number in GRADES])
    if args.preset == "warm":
        model = AutoModelForSeq2SeqLM.from_pretrained(
            args.backbone, **parse_json(args.backbone_settings, "backbone_settings")
        )
        if len(tokenizer) > model.config.vocab_size:
            model.resize_token_embeddings(len(tokenizer))
        return model, tokenizer
    ours = EditCLConfig(**parse_json(args.model_settings, "model_settings"))
    sizes = {"ffn_dim": ours.intermediate_size, "attention_heads": ours.num_attention_heads}
    config = BartConfig(
        vocab_size=len(tokenizer),
        d_model=ours.hidden_size,
        encoder_layers=ours.encoder_layers,
        decoder_layers=ours.decoder_layers,
        dropout=ours.dropout,
        activation_function="relu",
        scale_embedding=True,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
    )
    return AutoModelForSeq2SeqLM.from_config(config), tokenizer


def train(model_args: ModelArguments, data_args: DataArguments, args: EditCLTrainingArguments) -> None:
    pairs, dev = data_args.load(None)
    set_seed(args.seed)
    model, tokenizer = build(model_args, pairs)

    def encode(row: Mapping[str, Any]) -> dict[str, list[int]]:
        source = with_grades(row["source"], row.get("source_grade"), row.get("target_grade"))
        labels = [*tokenizer.encode(row["target"], add_special_tokens=False), tokenizer.eos_token_id]
        return {"input_ids": tokenizer.encode(source), "labels": labels}

    encoded = [list(map(encode, dataset)) for dataset in (pairs, *(dataset for _, dataset in dev[:1]))]
    # The Trainer has no token budget, so a batch has as many pairs as the budget holds on average.
    mean_length = np.mean([max(map(len, pair.values())) for pair in encoded[0]])
    budget, given = args.max_tokens_per_batch, dataclasses.asdict(args)
    settings = Seq2SeqTrainingArguments(
        per_device_train_batch_size=max(1, round(budget / mean_length)) if budget else args.per_device_train_batch_size,
        label_smoothing_factor=0.1,
        prediction_loss_only=True,
        restore_callback_states_from_checkpoint=True,
        train_sampling_strategy="group_by_length",
        **{name: given[name] for name in SHARED_ARGUMENTS.split()},
    )
    trainer = Seq2SeqTrainer(
        model,
        settings,
        DataCollatorForSeq2Seq(tokenizer, model),
        *encoded,
        processing_class=tokenizer,
        callbacks=[MarkWhole()],
    )
    if args.early_stopping_patience:
        trainer.add_callback(EarlyStoppingCallback(args.early_stopping_patience))
    results = trainer.train(last_whole_checkpoint(args.output_dir)).metrics
    trainer.save_model()
    trainer.save_state()
    trainer.save_metrics("train", results, combined=False)


class Rewriter:
    """Beam search, of width 5 as in the paper. The other settings decide how much it copies and how much it writes."""

    start: Settings = {
        "encoder_no_repeat_ngram_size": 0,
        "length_penalty": 1.0,
        "encoder_repetition_penalty": 1.0,
        "num_beams": 5,
    }
    grid: dict[str, list[Any]] = {
        "encoder_no_repeat_ngram_size": [0, 4, 6, 9, 13, 20],
        "length_penalty": [-1.0, 0.0, 1.0, 2.0],
        "encoder_repetition_penalty": [0.3, 0.6, 1.0, 1.5],
        "num_beams": [1, 5],
    }
    leaps: Sequence[Settings] = ()

    def __init__(self, folder: str, device: Any) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(folder).to(device)

    def __call__(self, rows: Sequence[Mapping[str, Any]], settings: Settings) -> dict[str, Any]:
        sources = [with_grades(row["source"], None, row.get("target_grade")) for row in rows]
        distinct, outputs = sorted(set(sources), key=lambda text: (len(text), text)), []
        for at in range(0, len(distinct), BATCH_SIZE):
            inputs = self.tokenizer(distinct[at : at + BATCH_SIZE], padding=True, return_tensors="pt")
            ids, mask = inputs.input_ids.to(self.model.device), inputs.attention_mask.to(self.model.device)
            ids = self.model.generate(ids, attention_mask=mask, max_new_tokens=max(10, 2 * ids.shape[1]), **settings)
            outputs += [text.strip() for text in self.tokenizer.batch_decode(ids, skip_special_tokens=True)]
        by_source = dict(zip(distinct, outputs, strict=True))
        return {"outputs": [by_source[source] for source in sources]}
