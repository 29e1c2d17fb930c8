"""Training one stage of a recipe, from its data to its saved model."""

import ctypes
import gc
import os
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, set_seed
from transformers.utils import CONFIG_NAME

import editcl_hf

from ..data import train_bpe
from ..metrics.scoring import check_metrics
from ..modeling_editcl import EditCLForTextEditing
from ..saved.adapters import find_adapter
from ..saved.checks import check_model
from ..saved.storage import save_int8
from .arguments import EditCLTrainingArguments
from .checkpoints import refuse_used_folder
from .corpus import check_columns
from .finishing import DEFAULT_METRIC, NamedMetrics
from .recipe import DataArguments, ModelArguments, parse_json
from .trainer import EditCLTrainer

RESULTS = "train_results.json"


def suit_varying_shapes() -> None:
    """Process-wide settings for batches whose shapes never repeat."""
    # cuDNN's attention builds a plan for each shape, which here it could never reuse.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # A softmax over a vocabulary has gradients too small for a normal float, on which a CPU is many times slower.
    torch.set_flush_denormal(True)
    # By default glibc hands every large tensor back to the kernel, and the page faults cost a tenth of a CPU step.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        trim_threshold, mmap_threshold = -1, -3
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 28)


def train(model_args: ModelArguments, data_args: DataArguments, args: EditCLTrainingArguments) -> None:
    """One stage, from the data to the saved model."""
    if not args.resume_from_checkpoint:
        refuse_used_folder(args.output_dir)
    metrics = check_metrics(data_args.metrics or [DEFAULT_METRIC, "length_ratio"])
    pairs, dev = data_args.load(args.control_columns)
    set_seed(args.seed)
    model, tokenizer = build_model(model_args, pairs)
    trainer = EditCLTrainer(
        model,
        args,
        train_dataset=pairs,
        eval_dataset=dev[0][1] if dev else None,
        processing_class=tokenizer,
        compute_metrics=NamedMetrics(metrics),
    )
    gc.freeze()  # The roll-in makes many small objects, and each collection would walk all that is loaded.
    results = trainer.train(args.resume_from_checkpoint == "last" or args.resume_from_checkpoint).metrics
    # Saved now in case the evaluation fails. The card and the push wait for its results.
    trainer.save_model(_internal_call=True)
    # The first dev set's metrics keep their plain names, such as eval_loss. The others' carry their set's name.
    for number, (name, dataset) in enumerate(dev):
        results |= trainer.evaluate(dataset, metric_key_prefix=f"eval_{name}" if number else "eval")
    trainer.create_model_card()
    if args.push_to_hub:
        trainer.push_to_hub(commit_message="Model save", revision=args.hub_revision)
    # Under an adapter, only that was saved.
    if model_args.int8 and trainer.is_world_process_zero() and Path(args.output_dir, CONFIG_NAME).exists():
        save_int8(model, args.output_dir)
    trainer.save_state()
    trainer.save_metrics("train", results, combined=False)


def build_model(args: ModelArguments, pairs: Any) -> tuple[EditCLForTextEditing, Any]:
    settings = parse_json(args.model_settings, "model_settings")
    for name in settings.keys() - editcl_hf.EditCLConfig.__annotations__.keys():
        raise ValueError(f"model_settings has {name!r}, which is not a field of EditCLConfig")
    if args.model_name_or_path:
        name = editcl_hf.DEFAULT_MODEL if args.model_name_or_path == "default" else args.model_name_or_path
        check_model(name := os.path.expanduser(name))
        if find_adapter(name, {}):
            raise ValueError(f"{name} holds an adapter: train it in Python, or first merge it into its base")
        return EditCLForTextEditing.from_pretrained(name, **settings), AutoTokenizer.from_pretrained(name)
    if args.preset == "warm":
        tokenizer = AutoTokenizer.from_pretrained(args.tokenizer_name or args.backbone)
        backbone_settings = parse_json(args.backbone_settings, "backbone_settings")
        return EditCLForTextEditing.from_backbone(args.backbone, tokenizer, backbone_settings, **settings), tokenizer
    tokenizer = paper_tokenizer(args, pairs)
    return EditCLForTextEditing.from_tokenizer(tokenizer, **settings), tokenizer


def paper_tokenizer(args: ModelArguments, pairs: Any) -> Any:
    if args.tokenizer_name:
        return AutoTokenizer.from_pretrained(args.tokenizer_name)
    check_columns(pairs, "training")
    table = pairs.select_columns(["source", "target"]).to_dict()
    return train_bpe([*table["source"], *table["target"]], args.bpe_merges)
