"""`editcl train`: train or fine-tune a model."""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, EvalPrediction, set_seed

import editcl_hf

from ..data import add_grades, load_data, mix_corpora, train_bpe
from ..imitation.arguments import EditCLTrainingArguments
from ..imitation.checkpoints import refuse_used_folder
from ..imitation.trainer import EditCLTrainer
from ..metrics import score
from ..metrics.scoring import check_metrics
from ..modeling_editcl import EditCLForTextEditing
from .loading import check_model
from .recipe import DataArguments, ModelArguments, parse_json, parse_stages

RESULTS = "train_results.json"


def main(argv: Sequence[str]) -> None:
    keep_freed_memory()
    for model_args, data_args, args in parse_stages(argv):
        if args.resume_from_checkpoint == "last" and Path(args.output_dir, RESULTS).exists():
            print(f"{args.output_dir} is already trained", file=sys.stderr)
        else:
            train(model_args, data_args, args)


def keep_freed_memory() -> None:
    """By default glibc hands every large tensor back to the kernel, and the page faults cost a tenth of a CPU step."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        trim_threshold, mmap_threshold = -1, -3
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 28)


def train(model_args: ModelArguments, data_args: DataArguments, args: EditCLTrainingArguments, **hooks: Any) -> Any:
    """One stage, from the data to the saved model. `hooks` go to the Trainer, which is returned."""
    if not args.resume_from_checkpoint:
        refuse_used_folder(args.output_dir)
    metrics = check_metrics(data_args.metrics or ["sari_paper", "length_ratio"])
    dev_specs = data_args.specs(data_args.dev_data, args.control_columns)
    dev = [add_grades(load_data(spec, "dev")) for spec in dev_specs]
    pairs = mix_corpora(data_args.specs(data_args.train_data, args.control_columns), held_out=dev)
    # The first dev set's metrics keep their plain names, such as eval_loss. The others' carry their set's name.
    names = [spec.get("corpus") or Path(spec["path"]).stem for spec in dev_specs]

    def compute_metrics(found: EvalPrediction) -> dict[str, float]:
        return score(found.inputs, found.predictions, found.label_ids, metrics)

    set_seed(args.seed)
    model, tokenizer = build_model(model_args, pairs)
    trainer = EditCLTrainer(
        model,
        args,
        train_dataset=pairs,
        eval_dataset=dev[0] if dev else None,
        processing_class=tokenizer,
        compute_metrics=compute_metrics,
        **hooks,
    )
    results = trainer.train(args.resume_from_checkpoint == "last" or args.resume_from_checkpoint).metrics
    trainer.save_model()
    if model_args.int8 and trainer.is_world_process_zero():
        model.save_pretrained(args.output_dir, int8=True)
    for number, (name, dataset) in enumerate(zip(names, dev, strict=True)):
        results |= trainer.evaluate(dataset, metric_key_prefix=f"eval_{name}" if number else "eval")
    trainer.save_state()
    trainer.save_metrics("train", results, combined=False)
    return trainer


def build_model(args: ModelArguments, pairs: Any) -> tuple[EditCLForTextEditing, Any]:
    settings = parse_json(args.model_settings, "model_settings")
    for name in settings.keys() - editcl_hf.EditCLConfig.__annotations__.keys():
        raise ValueError(f"model_settings has {name!r}, which is not a field of EditCLConfig")
    if args.model_name_or_path:
        name = editcl_hf.DEFAULT_MODEL if args.model_name_or_path == "default" else args.model_name_or_path
        check_model(name := os.path.expanduser(name))
        return EditCLForTextEditing.from_pretrained(name, **settings), AutoTokenizer.from_pretrained(name)
    if args.preset == "warm":
        tokenizer = AutoTokenizer.from_pretrained(args.tokenizer_name or args.backbone)
        backbone_settings = parse_json(args.backbone_settings, "backbone_settings")
        return EditCLForTextEditing.from_backbone(args.backbone, tokenizer, backbone_settings, **settings), tokenizer
    if args.tokenizer_name:
        tokenizer = AutoTokenizer.from_pretrained(args.tokenizer_name)
    else:
        table = pairs.select_columns(["source", "target"]).to_dict()
        tokenizer = train_bpe([*table["source"], *table["target"]], args.bpe_merges)
    return EditCLForTextEditing.from_tokenizer(tokenizer, **settings), tokenizer
