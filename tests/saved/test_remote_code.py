import json
import os
import subprocess
import sys

from editcl_hf import TextEditingPipeline

TEXT = "Ana really left the harbour yesterday."
SCRIPT = f"""
import json, sys
sys.modules.update(editcl_hf=None, pysbd=None)
from transformers import pipeline
editor = pipeline("text-editing", model="model", trust_remote_code=True, device="cpu")
ids = editor.model.generate(**editor.tokenizer([{TEXT!r}], return_tensors="pt"), mode="compress")
results = [editor({TEXT!r}, mode=mode) for mode in sorted(editor.model.config.modes)]
results.append(editor({TEXT!r}, mode="compress", max_words=5, suggest=True, drop_sentences=True))
try:
    editor({TEXT!r}, document=True)
except ValueError as error:
    print(json.dumps([results, editor.tokenizer.decode(ids[0]).strip(), str(error)]))
"""


def test_a_model_with_a_scorer_edits_where_the_package_is_absent(make_trainer, tiny_scorer, pairs, tokenizer, tmp_path):
    start = TextEditingPipeline(model=tiny_scorer(), tokenizer=tokenizer, device="cpu")
    trainer = make_trainer(tiny_scorer(), pairs.add_column("mode", ["headline"] * len(pairs)), "model")
    trainer.train()
    trainer.save_model()
    headline = TextEditingPipeline(model=trainer.model.eval(), tokenizer=tokenizer, device="cpu")(TEXT, mode="headline")
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    results, generated, refusal = json.loads(run.stdout)
    assert "install and import editcl_hf" in refusal
    assert results.pop() == start(TEXT, max_words=5, suggest=True, drop_sentences=True)
    assert results == [start(TEXT), headline, start(TEXT, mode="simplify")]
    assert generated == results[0]["edited_text"] != TEXT
