"""What test_hub.py runs against the stand-in. The Hub's client reads its address as it is imported."""

import json
import re
from pathlib import Path

from datasets import load_from_disk
from huggingface_hub import model_info, upload_file
from transformers import AutoModelForSeq2SeqLM, pipeline

from editcl_hf import EditCLTrainer, EditCLTrainingArguments
from editcl_hf.cli import main
from editcl_hf.runtime.backends import load_backend

pairs, text = load_from_disk("pairs"), "Ana really left harbour yesterday."
settings = {"max_steps": 4, "save_steps": 2, "per_device_train_batch_size": 8, "disable_tqdm": True, "use_cpu": True}
args = EditCLTrainingArguments("run", push_to_hub=True, hub_model_id="me/trainer", **settings)
trainer = EditCLTrainer("model", args, train_dataset=pairs, eval_dataset=pairs)
trainer.train()
trainer.evaluate()
trainer.push_to_hub(tags="mine")

AutoModelForSeq2SeqLM.from_pretrained("run").push_to_hub("me/model", tags=["more"])
editor = pipeline("text-editing", model="run")
editor.push_to_hub("me/pipeline", int8=True)
editor.model.save_pretrained("saved", push_to_hub=True)
assert main(["export", "--model", "me/model", "--output", "exported", "--precision", "fp32"]) == 0
for file in Path("exported/onnx").iterdir():
    upload_file(path_or_fileobj=file, path_in_repo=f"onnx/{file.name}", repo_id="me/model")

outputs = {
    name: pipeline("text-editing", model=name)(text)["edited_text"] for name in ("run", "me/trainer", "me/saved")
}
fast = pipeline("text-editing", model="me/model", backend="onnx", device="cpu")
outputs[f"onnx {fast.onnx.precision}"] = fast(text)["edited_text"]
Path("outputs.json").write_text(json.dumps(outputs))

# A model stays with the commit that it came from, whatever the branch holds by the time it needs more files.
commit = model_info("me/model").sha
loaded = [AutoModelForSeq2SeqLM.from_pretrained("me/model")]
for name in ("tokenizer.json", "onnx/export.json"):
    upload_file(path_or_fileobj=b"{}", path_in_repo=name, repo_id="me/model")
loaded.append(AutoModelForSeq2SeqLM.from_pretrained("me/model", revision=commit))
for model in loaded:
    assert model.find_tokenizer().get_vocab() == editor.tokenizer.get_vocab()
assert load_backend(loaded[1], "onnx").precision == "fp32"

editor.model.markers.weight.data += 1
editor.push_to_hub("me/changed")
editor.push_to_hub("me/own-card")
upload_file(path_or_fileobj=b"---\ntags: []\n---\nMy words.", path_in_repo="README.md", repo_id="me/own-card")
editor.model.config.training_data = ["Mine: research use"]
editor.push_to_hub("me/research")
upload_file(path_or_fileobj=b"My terms.", path_in_repo="LICENSE", repo_id="me/own-card")
editor.push_to_hub("me/own-card", int8=True)

manual = (Path(__file__).parents[2] / "docs/hub.md").read_text(encoding="utf-8")
exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
