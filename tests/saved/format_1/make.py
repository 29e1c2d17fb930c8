"""Wrote the files in this folder, with the code of release 110824b. They stand for what its users saved: keep them.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python make.py

The copies of the release's code that each folder had are left out, since the package does not read them.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import T5Config, pipeline

from editcl_hf import EditCLConfig, EditCLForTextEditing, EditCLTrainer, EditCLTrainingArguments
from editcl_hf.data import train_bpe
from editcl_hf.imitation.checkpoints import list_contents

PAIRS = [
    {"source": f"{name} really {verb} {place} yesterday.", "target": f"{name} yesterday {verb} {article} {place}."}
    for name in ("Ana", "Ben", "Cleo", "Dev")
    for place in ("harbour", "market", "school", "garden")
    for verb, article in (("left", "the"), ("found", "one"))
]
INPUTS = [
    *(pair["source"] for pair in PAIRS[::7]),
    "Ben really left garden.",
    "Dev yesterday found one school.",
    {"text": "Ana really left market yesterday.", "protect": "really"},
    {"text": "Ana really left market yesterday.", "draft": "Ana left market yesterday."},
]
SIZES = {"hidden_size": 32, "num_attention_heads": 2, "decoder_layers": 1, "max_source_tokens": 32, "dropout": 0.0}
SETTINGS = {"per_device_train_batch_size": 16, "learning_rate": 5e-3, "disable_tqdm": True, "use_cpu": True}
LEARNING = {"max_steps": 300, "save_strategy": "no", "warmup_steps": 20, "curriculum_steps": 0, "finished_share": 0.25}
RESUMING = {"max_steps": 6, "save_steps": 3, "logging_steps": 1, "curriculum_steps": 5}


def new_model(preset: str, tokenizer: Any, **settings: Any) -> Any:
    torch.manual_seed(0)
    sizes = SIZES | {"max_placeholders": 7} | settings
    if preset == "paper":
        return EditCLForTextEditing.from_tokenizer(tokenizer, encoder_layers=1, **sizes)
    width = sizes["hidden_size"]
    backbone = T5Config(vocab_size=len(tokenizer), d_model=width, d_kv=8, d_ff=32, num_layers=1, num_heads=2)
    return EditCLForTextEditing.from_tokenizer(tokenizer, EditCLConfig.warm(backbone, **sizes))


def train(model: Any, folder: str, **settings: Any) -> EditCLTrainer:
    args = EditCLTrainingArguments(folder, **SETTINGS | settings)
    trainer = EditCLTrainer(model, args, train_dataset=Dataset.from_list(PAIRS), processing_class=model.own_tokenizer)
    trainer.train()
    return trainer


def main() -> None:
    tokenizer = train_bpe([text for pair in PAIRS for text in pair.values()], merges=100)
    edits = []
    # The warm model's feed-forward block is just wide enough to be stored as int8.
    for preset, inner, searches in (("warm", 192, ["chain", "argmax"]), ("paper", 64, ["argmax"])):
        model = new_model(preset, tokenizer, intermediate_size=inner)
        train(model, preset, **LEARNING, drop_probability=0, shuffle_probability=0)
        model.save_pretrained(preset, int8=preset == "warm")
        editor = pipeline("text-editing", model=preset, device="cpu")
        for search in searches:
            for wishes in ({}, {"ratio": 0.6}):
                options = {"search": search, "guards": False, "mend": False} | wishes
                edits.append({"model": preset, "options": options, "results": editor(INPUTS, **options)})

    trainer = train(new_model("warm", tokenizer, hidden_size=8, intermediate_size=8), "run", **RESUMING)
    shutil.rmtree("run/checkpoint-6")
    for file in Path().glob("*/**/*.py"):
        file.unlink()
    list_contents(Path("run/checkpoint-3"))
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    run = {"pairs": PAIRS, "arguments": SETTINGS | RESUMING, "losses": losses}
    Path("outputs.json").write_text(json.dumps({"inputs": INPUTS, "edits": edits, "run": run}) + "\n")


if __name__ == "__main__":
    main()
